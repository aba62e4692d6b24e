"""Means, variances, standard deviations and modes."""

from sympy import sqrt

from symbayes.exact.simplify import neat
from symbayes.explain.answers.distributions import derive_components, derive_values, law_of, shown_value
from symbayes.explain.finite.reasoner import Reasoner
from symbayes.explain.narrator import Query, Working, arithmetic, events
from symbayes.explain.numbers import digits_for_centre
from symbayes.explain.steps import Chain, chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import Distribution, Finite, Mixture
from symbayes.infer.fitted import Fitted
from symbayes.model.facts import Facts
from symbayes.model.laws import Parametric

OPERATORS = {"mean": "E", "variance": "Var", "sd": "SD", "median": "median", "mode": "mode"}
_MOST_TERMS = 12
# A moment in symbols, and as a number to put in.
Pair = tuple[n.Node, n.Node]


def derive_moment(
    reasoner: Reasoner, kind: str, subject: n.Node, given: Facts, distribution: Distribution
) -> Chain:
    page, symbol = reasoner.page, n.Call(OPERATORS[kind], (subject,), events(given))
    value = neat(sqrt(distribution.summary("variance"))) if kind == "sd" else distribution.summary(kind)
    if not page.first_time(kind, subject, frozenset(given)):
        working = Working("known")
    elif isinstance(distribution, Fitted):
        law = law_of(page, subject, given, distribution)
        rule = moment_rule(kind, law)
        sides = [rule, None if isinstance(rule, n.Named) else page.numbers.put_in(rule)]
        working = Working("family_moment", sides, {"moment": kind, "family": law.family})
    elif isinstance(distribution, Finite) and len(distribution.probabilities) == 1:
        working = Working("one_value", [], {"subject": subject, "given": events(given)})
    elif kind == "sd":
        variance = _need(reasoner, "variance", subject, given, distribution)
        working = Working("root_of_variance", [n.Call("sqrt", (side,)) for side in variance])
    else:
        mean = _need(reasoner, "mean", subject, given, distribution) if kind == "variance" else None
        if isinstance(distribution, Finite):
            working = Working(
                "finite_moment", _over_values(reasoner, subject, given, distribution, mean), {"moment": kind}
            )
        else:
            working = Working(
                "mixture_moment", _over_cases(reasoner, subject, given, distribution, mean), {"moment": kind}
            )
    is_centre = kind in ("mean", "mode")
    return page.conclude(
        working,
        symbol,
        value,
        at_least=digits_for_centre(distribution) if isinstance(distribution, Fitted) and is_centre else 0,
    )


def _need(reasoner: Reasoner, kind: str, subject: n.Node, given: Facts, distribution: Distribution) -> Pair:
    page = reasoner.page
    if (kind, subject, frozenset(given)) not in page.memory:
        derive_moment(reasoner, kind, subject, given, distribution)
    number = page.numbers.operand(distribution.summary(kind), probability=False)
    return n.Call(OPERATORS[kind], (subject,), events(given)), number


def moment_rule(kind: str, law: Parametric) -> n.Node:
    if kind != "sd":
        return law.fill(getattr(law.form, kind))
    variance = law.fill(law.form.variance)
    is_square = isinstance(variance, n.Power) and variance.exponent == build.TWO
    return variance.base if isinstance(variance, n.Power) and is_square else n.Call("sqrt", (variance,))


def _distance(value: n.Node, centre: n.Node) -> n.Node:
    return n.Power(build.minus(value, centre), build.TWO)


def _over_values(
    reasoner: Reasoner, subject: n.Node, given: Facts, finite: Finite, mean: Pair | None
) -> list[n.Node | None]:
    page, queries = reasoner.page, derive_values(reasoner, subject, given, finite)
    general = numbers = None
    if isinstance(name := build.meaning_of(subject), n.Random):
        term = _distance(name, mean[0]) if mean else name
        general = n.Big("sum", build.times([term, page.density_symbol(name, given)]), name)
    if len(queries) <= _MOST_TERMS:
        shown = [page.numbers.exactly(value) for value in queries]
        terms = [_distance(value, mean[1]) for value in shown] if mean else shown
        numbers = build.plus(
            arithmetic([term, reasoner.need(query)])
            for term, query in zip(terms, queries.values(), strict=True)
        )
    return [general, numbers]


def _over_cases(
    reasoner: Reasoner, subject: n.Node, given: Facts, mixture: Mixture, mean: Pair | None
) -> list[n.Node]:
    page, symbols, numbers = reasoner.page, [], []
    derive_components(page, subject, given, mixture)
    for case, _, part in mixture.components:
        chance, weight = page.reduced(Query(case, given)), reasoner.need(Query(case, given))
        inside = page.engine.graph.relevant(n.variables_in(subject), given + case).facts
        own = list(_need(reasoner, "mean", subject, inside, part))
        if mean:
            within = _need(reasoner, "variance", subject, inside, part)
            own = [
                n.Sum((spread, _distance(centre, overall)))
                for spread, centre, overall in zip(within, own, mean, strict=True)
            ]
        symbols.append(build.times([own[0], page.symbol(chance)]))
        numbers.append(arithmetic([own[1], weight]))
    return [build.plus(symbols), build.plus(numbers)]


def derive_finite_mode(reasoner: Reasoner, subject: n.Node, given: Facts, finite: Finite) -> list[Chain]:
    page = reasoner.page
    queries, winners = derive_values(reasoner, subject, given, finite), finite.modes()
    best = [
        page.result(page.symbol(queries[w]), finite.probabilities[w], probability=True)
        for w in winners[:3]
        if queries[w].event
    ]
    shown = [shown_value(page, subject, winner) for winner in winners[:_MOST_TERMS]]
    page.say("finite_mode", subject=subject, winners=shown, count=len(winners), chains=best)
    return [chain(n.Call("mode", (subject,), events(given)), shown[0])] if len(winners) == 1 else best
