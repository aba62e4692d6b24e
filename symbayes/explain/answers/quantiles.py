"""Medians, quantiles and equal-tailed intervals."""

from typing import NamedTuple

from sympy import Add, Expr, S

from symbayes.exact import digits
from symbayes.exact.special import NO_CLOSED_FORM, normal_quantile
from symbayes.explain.answers.distributions import conditions_of, derive_values, law_of, shown_value
from symbayes.explain.answers.moments import moment_rule
from symbayes.explain.finite.reasoner import Reasoner
from symbayes.explain.narrator import Narrator, events
from symbayes.explain.steps import Chain, chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import Finite
from symbayes.infer.fitted import Fitted
from symbayes.infer.quantities import Quantity
from symbayes.model.facts import Facts
from symbayes.model.laws import Parametric


class _End(NamedTuple):
    level: Expr
    value: Expr
    symbol: n.Named


def _level(page: Narrator, level: Expr, *, percent: bool = False) -> n.Node:
    return page.numbers.exact_decimal(level, percent=percent, most=12) or page.numbers.write(level)


def derive_quantiles(reasoner: Reasoner, asked: Quantity) -> list[Chain]:
    page, subject, distribution = reasoner.page, asked.subject, asked.distribution
    assert distribution is not None
    given, level = conditions_of(page, asked), page.evaluator.number(asked.level) if asked.level else S.Half
    ends = []
    for each in [(1 - level) / 2, (1 + level) / 2] if asked.kind == "interval" else [level]:
        value = distribution.quantile(each)
        symbol = page.letters.indexed("u" if page.letters.is_taken("q") else "q", _level(page, each))
        ends.append(_End(each, value, n.Named(symbol, page.numbers.write(value))))
    at_least = _digits_to_tell_apart(ends)
    results = [page.result(end.symbol, end.value, at_least=at_least) for end in ends]
    wanted = [results[asked.part == "high"]] if asked.part else results
    if not page.first_time("quantiles", subject, frozenset(given), tuple(end.level for end in ends)):
        page.say("known", chains=wanted)
        return wanted
    about = {
        "quantity": asked.kind,
        "symbols": [end.symbol for end in ends],
        "tail": _level(page, ends[0].level, percent=True),
    }
    if isinstance(distribution, Finite):
        derive_values(reasoner, subject, given, distribution)
        reached = [
            line for end in ends for line in _cumulative(page, subject, given, distribution, end.value)
        ]
        page.say("finite_quantiles", reached=reached, chains=results, **about)
    elif isinstance(distribution, Fitted):
        law = law_of(page, subject, given, distribution)
        if law.family.name == "Normal" and ends[0].level != S.Half:
            _from_normal_table(page, law, ends, at_least, about)
        else:
            name = n.variables_in(subject)[0]
            areas = [
                n.Big("integral", page.density_symbol(name, given), name, law.support[0], end.symbol)
                for end in ends
            ]
            equations = [chain(area, _level(page, end.level)) for area, end in zip(areas, ends, strict=True)]
            is_numerical = any(end.value.has(*NO_CLOSED_FORM) for end in ends)
            page.say("quantiles", equations=equations, chains=results, is_numerical=is_numerical, **about)
    if asked.kind == "interval" and all(end.value.is_number for end in ends):
        spoken = [chain(end.symbol, page.numbers.decimal(end.value, at_least=at_least)) for end in ends]
        page.say(
            "interval_meaning",
            subject=subject,
            level=asked.level,
            ends=spoken,
            is_discrete=isinstance(distribution, Finite),
        )
    return wanted


def _cumulative(page: Narrator, subject: n.Node, given: Facts, finite: Finite, end: Expr) -> list[Chain]:
    """The cumulative probability just before a discrete quantile, and at it."""
    lines = []
    for sign in ("<", "<="):
        total = Add(*(chance for value, chance in finite.numbers if page.evaluator.compare(value, sign, end)))
        symbol = n.Probability(
            (n.Compare((subject, shown_value(page, subject, end)), (sign,)),), events(given)
        )
        lines.append(page.result(symbol, total, probability=True))
    return lines


def _from_normal_table(
    page: Narrator, law: Parametric, ends: list[_End], at_least: int, about: dict[str, object]
) -> None:
    upper = max(ends[-1].level, 1 - ends[-1].level)
    inverse = n.Call("NormalQuantile", (_level(page, upper),))
    z, score = (
        n.Named(page.letters.fresh("z w", "score"), inverse),
        page.numbers.rounded(normal_quantile(upper), 6),
    )
    mean, sd = law.arguments["mean"], moment_rule("sd", law)

    def number(formula: n.Node, least: int) -> n.Node:
        value = page.evaluator.number(formula)
        return page.numbers.decimal(value, at_least=least) if value.is_number else page.numbers.write(value)

    lines = []
    for end in ends:
        rule, numbers = (
            build.add([centre, n.Negative(distance) if end.level < S.Half else distance])
            for centre, distance in (
                (mean, build.times([z, sd])),
                (number(mean, max(6, at_least + 2)), build.multiply([score, number(sd, 6)], spaced=True)),
            )
        )
        sides = [end.symbol, rule, numbers]
        lines.append(
            page.concluded(sides, end.value, at_least=at_least)[0] if end.value.is_number else chain(*sides)
        )
    page.say("normal_quantiles", score=chain(z, inverse, score), chains=lines, **about)


def _digits_to_tell_apart(ends: list[_End]) -> int:
    """Enough significant digits to give the width of an interval to three."""
    low, high = ends[0].value, ends[-1].value
    if not (low.is_number and high.is_number) or low == high or high == 0:
        return 0
    return min(digits.magnitude(high) - digits.magnitude(high - low) + 3, 15)
