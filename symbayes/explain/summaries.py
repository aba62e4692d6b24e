"""Answers about a variable: its distribution, a parameter, a moment, a quantile or an interval."""

from dataclasses import replace

from sympy import Add, Expr, S

from symbayes.exact import digits
from symbayes.exact.evaluate import Value
from symbayes.exact.special import NO_CLOSED_FORM, normal_quantile
from symbayes.exact.simplify import neat
from symbayes.explain.numbers import is_short
from symbayes.explain.integrals import cumulative
from symbayes.explain.narrator import Query, TooLong, Working, arithmetic, events, follows
from symbayes.explain.reasoning import Reasoner
from symbayes.explain.steps import Chain, chain
from symbayes.explain.tables import abridged
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import Distribution, Finite, Mixture, switches_of
from symbayes.infer.fitted import Fitted
from symbayes.infer.quantities import Interval, Quantity, Ties
from symbayes.model.facts import Facts, facts_of, fixing
from symbayes.model.laws import Parametric

_OPERATORS = {"mean": "E", "variance": "Var", "sd": "SD", "median": "median", "mode": "mode"}
_MOST_TERMS = 12
Results = list[Chain | n.Node]


class Summaries:
    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._page = reasoner.page
        self._conjugate = reasoner.conjugate
        self.found: set[object] = set()

    def _given(self, asked: Quantity) -> Facts:
        return self._page.engine.graph.relevant(n.variables_in(asked.subject), asked.given).facts

    def derive(self, asked: Quantity) -> Results:
        subject, given, distribution = asked.subject, self._given(asked), asked.distribution
        if asked.kind == "quasi_sample":
            assert isinstance(subject, n.Random)
            return [self._conjugate.state_worth(subject, asked.given)]
        assert distribution is not None
        if asked.kind in ("posterior", "prior"):
            return self._distribution(asked, given, distribution)
        if asked.kind in ("median", "quantile", "interval"):
            return self._quantiles(asked, given, distribution)
        if asked.kind == "mode" and isinstance(distribution, Finite):
            return self._finite_mode(asked, given, distribution)
        return [self._moment(asked.kind, subject, given, distribution, again=True)]

    def bare_results(self, asked: Quantity) -> list[Chain]:
        """The answer with no working."""
        page, value, given = self._page, asked.value, self._given(asked)
        if isinstance(value, Finite):
            rows = list(value.probabilities.items())[:_MOST_TERMS]
            symbols = [
                n.Probability((build.equals(asked.subject, self._shown(asked.subject, v)),), events(given))
                for v, _ in rows
            ]
            return [
                page.result(symbol, chance, probability=True)
                for symbol, (_, chance) in zip(symbols, rows, strict=True)
            ]
        if isinstance(value, Mixture):
            return [
                page.result(page.symbol(Query(case, given)), weight, probability=True)
                for case, weight, _ in value.components
            ]
        if isinstance(value, Fitted):
            return [
                chain(
                    follows(
                        asked.subject,
                        given,
                        Parametric(
                            value.family,
                            value.form,
                            {word: page.numbers.exactly(v) for word, v in value.parameters.items()},
                        ),
                    )
                )
            ]
        if isinstance(value, Interval):
            return [
                page.result(self.symbol(replace(asked, part=part, value=end)), end)
                for part, end in value._asdict().items()
            ]
        if isinstance(value, Ties):
            return [
                chain(
                    self.symbol(asked),
                    n.ListOf(tuple(self._shown(asked.subject, winner) for winner in value.winners)),
                )
            ]
        return [page.result(self.symbol(asked), value)]

    def law(self, subject: n.Node, given: Facts, fitted: Fitted) -> Parametric:
        name = build.meaning_of(subject)
        assert isinstance(name, n.Random)
        if not fitted.family.continuous:
            law = self._page.law(name, given)
            assert isinstance(law, Parametric)
            return law
        return self._conjugate.law(name, self._with_certainties(name, given))

    def _with_certainties(self, name: n.Random, given: Facts) -> Facts:
        """The conditions, with each switch added that they leave only one value for."""
        engine = self._page.engine
        if switches := switches_of(name, given, engine):
            (values,) = engine.joint(switches, given)
            case = tuple(fixing(engine.network, *pair) for pair in zip(switches, values, strict=True))
            return self._with_certainties(name, given + case)
        return given

    def _distribution(self, asked: Quantity, given: Facts, distribution: Distribution) -> Results:
        page, subject, start = self._page, asked.subject, len(self._page.steps)
        if isinstance(distribution, Fitted):
            law = self.law(subject, given, distribution)
            line = follows(subject, given, law.changed(build.put_in))
            if asked.part not in ("", "family"):
                return [self._parameter(asked, law, is_marked=law in self._conjugate.shown.values())]
            if len(page.steps) == start:
                page.say(
                    "named", law=line, family=law.family, is_derived=law in self._conjugate.shown.values()
                )
            return [line]
        if isinstance(distribution, Mixture):
            parts = []
            for case, weight, component in distribution.components:
                self._reasoner.need(Query(case, given))
                weighs = page.result(page.symbol(Query(case, given)), weight, probability=True)
                parts.append((weighs, self._component(subject, given + case, component)))
            page.say("mixture", subject=subject, parts=parts)
            return [weighs for weighs, _ in parts]
        return self._table(subject, given, distribution)

    def _component(self, subject: n.Node, given: Facts, distribution: Distribution) -> n.Node:
        if isinstance(distribution, Fitted):
            return follows(
                subject, given, self.law(subject, given, distribution).changed(self._page.numbers.put_in)
            )
        if isinstance(distribution, Finite) and len(distribution.probabilities) == 1:
            return build.equals(subject, self._shown(subject, next(iter(distribution.probabilities))))
        raise TooLong

    def _parameter(self, asked: Quantity, law: Parametric, *, is_marked: bool) -> Chain:
        page, word = self._page, asked.part
        assert isinstance(asked.value, Expr)
        rule = law.spelt(word)
        if word in law.arguments and isinstance(rule, n.Named):
            symbol, sides = rule, []
        else:
            letters = next(p.letters for form in law.family.forms for p in form.parameters if p.name == word)
            letter = page.letters.fresh(letters, (asked.subject, word, "spelling"))
            symbol = n.Named(
                page.letters.with_mark(letter) if is_marked else letter, page.numbers.write(asked.value)
            )
            sides = [rule, page.numbers.put_in(rule)]
        about = {"word": word, "is_converted": word not in law.arguments, "is_derived": is_marked}
        return page.conclude(Working("parameter", sides, about), symbol, asked.value)

    def _shown(self, subject: n.Node, value: Value) -> n.Node:
        name = build.meaning_of(subject)
        if isinstance(name, n.Random) and self._page.network[name].is_proposition:
            return n.TRUE if value == 1 else n.FALSE
        return (
            self._page.network.shown(name, value)
            if isinstance(name, n.Random)
            else self._page.numbers.exactly(value)
        )

    def _queries(self, subject: n.Node, given: Facts, distribution: Finite) -> dict[Value, Query]:
        """The probability of each value, with its derivation on the page."""
        page, name = self._page, build.meaning_of(subject)

        def taking(value: Value) -> Facts:
            if isinstance(name, n.Random):
                return (fixing(page.network, name, value),)
            return facts_of((build.equals(subject, page.numbers.exactly(value)),), page.network)

        queries = {value: page.reduced(Query(taking(value), given)) for value in distribution.probabilities}
        self._reasoner.need_rows(list(queries.values()))
        return queries

    def _table(self, subject: n.Node, given: Facts, distribution: Finite) -> Results:
        page, queries = self._page, self._queries(subject, given, distribution)
        values, chances = list(queries), distribution.probabilities
        is_numeric = all(chance.is_number for chance in chances.values())
        likeliest = [values.index(distribution.modes()[0])] if is_numeric else []
        places = abridged(len(values), likeliest)
        shown = [values[place] for place in places if place is not None]
        decimals = page.numbers.column([chances[value] for value in shown], spoken=True)
        has_exact = (
            is_numeric
            and all(is_short(chances[value], 12) for value in shown)
            and decimals != [page.numbers.write(chances[v]) for v in shown]
        )
        cells = iter(
            (
                self._shown(subject, value),
                chain(
                    page.symbol(queries[value]),
                    page.numbers.write(chances[value]) if has_exact else None,
                    decimal,
                ),
            )
            for value, decimal in zip(shown, decimals, strict=True)
        )
        rows = [None if place is None else next(cells) for place in places]
        heading = n.Probability(
            (n.AnyValue(subject) if isinstance(subject, n.Random) else subject,), events(given), density=True
        )
        page.say("distribution", subject=subject, heading=heading, rows=rows, has_exact=has_exact)
        largest = sorted(shown, key=lambda value: -digits.approximate(chances[value]) if is_numeric else 0)[
            :3
        ]
        return [
            page.result(page.symbol(queries[value]), chances[value], probability=True)
            for value in shown
            if value in largest
        ]

    def symbol(self, asked: Quantity) -> n.Node:
        """For a quantity that is one number."""
        if asked.kind in _OPERATORS:
            return n.Call(_OPERATORS[asked.kind], (asked.subject,), events(self._given(asked)))
        word = n.Label(asked.part or asked.kind.replace("_", " "))
        return word if isinstance(asked.value, str) else n.Named(word, self._page.numbers.write(asked.value))

    def _moment(
        self, kind: str, subject: n.Node, given: Facts, distribution: Distribution, *, again: bool = False
    ) -> Chain:
        page, symbol = self._page, n.Call(_OPERATORS[kind], (subject,), events(given))
        value = (
            distribution.summary(kind) if kind != "sd" else neat(distribution.summary("variance") ** S.Half)
        )
        key = kind, subject, frozenset(given)
        if key in self.found:
            return page.conclude(Working("known"), symbol, value) if again else page.result(symbol, value)
        self.found.add(key)

        def earlier(
            other: str, facts: Facts = given, part: Distribution = distribution
        ) -> tuple[n.Node, n.Node]:
            found = self._moment(other, subject, facts, part)
            return found.sides[0], page.numbers.operand(part.summary(other), probability=False)

        if isinstance(distribution, Fitted):
            working = self._family_moment(kind, self.law(subject, given, distribution))
        elif isinstance(distribution, Finite) and len(distribution.probabilities) == 1:
            working = Working("one_value", [], {"subject": subject, "given": events(given)})
        elif kind == "sd":
            working = Working("root_of_variance", [n.Call("sqrt", (side,)) for side in earlier("variance")])
        elif isinstance(distribution, Finite):
            working = self._finite_moment(
                subject, given, distribution, earlier("mean") if kind == "variance" else None
            )
        else:
            mean = earlier("mean") if kind == "variance" else None
            terms: list[list[n.Node]] = [[], []]
            for case, _, part in distribution.components:
                weights = page.symbol(Query(case, given)), self._reasoner.need(Query(case, given))
                own = earlier("mean", given + case, part)
                if mean:
                    spread = earlier("variance", given + case, part)
                    own = tuple(
                        n.Sum((v, n.Power(build.minus(m, whole), build.TWO)))
                        for v, m, whole in zip(spread, own, mean, strict=True)
                    )  # type: ignore[assignment]
                terms[0].append(build.times([own[0], weights[0]]))
                terms[1].append(arithmetic([own[1], weights[1]]))
            working = Working("mixture_moment", [build.plus(side) for side in terms], {"moment": kind})
        return page.conclude(working, symbol, value)

    def _family_moment(self, kind: str, law: Parametric) -> Working:
        rule = law.fill(getattr(law.form, "variance" if kind == "sd" else kind))
        if kind == "sd":
            is_square = isinstance(rule, n.Power) and rule.exponent == build.TWO
            rule = rule.base if isinstance(rule, n.Power) and is_square else n.Call("sqrt", (rule,))
        is_bare = isinstance(rule, n.Named)
        return Working(
            "family_moment",
            [rule, None if is_bare else self._page.numbers.put_in(rule)],
            {"moment": kind, "family": law.family},
        )

    def _finite_moment(
        self, subject: n.Node, given: Facts, distribution: Finite, mean: tuple[n.Node, n.Node] | None
    ) -> Working:
        queries = self._queries(subject, given, distribution)

        def term(value: n.Node, centre: n.Node | None) -> n.Node:
            return n.Power(build.minus(value, centre), build.TWO) if centre else value

        general = numbers = None
        if isinstance(name := build.meaning_of(subject), n.Random):
            general = n.Big(
                "sum",
                build.times([term(name, mean and mean[0]), self._page.density_symbol(name, given)]),
                name,
            )
        if len(queries) <= _MOST_TERMS:
            shown = {value: self._page.numbers.exactly(value) for value in queries}
            numbers = build.plus(
                arithmetic([term(shown[value], mean and mean[1]), self._reasoner.need(q)])
                for value, q in queries.items()
            )
        return Working("finite_moment", [general, numbers], {"moment": "variance" if mean else "mean"})

    def _finite_mode(self, asked: Quantity, given: Facts, distribution: Finite) -> Results:
        page, queries = self._page, self._queries(asked.subject, given, distribution)
        winners = asked.value.winners if isinstance(asked.value, Ties) else (asked.value,)
        best = [
            page.result(page.symbol(queries[w]), distribution.probabilities[w], probability=True)
            for w in winners[:3]
        ]
        shown = [self._shown(asked.subject, winner) for winner in winners]
        page.say(
            "finite_mode", subject=asked.subject, winners=shown[:_MOST_TERMS], count=len(shown), chains=best
        )
        return [chain(self.symbol(asked), shown[0])] if len(shown) == 1 else list(best)

    def _quantiles(self, asked: Quantity, given: Facts, distribution: Distribution) -> Results:
        page = self._page
        level = page.evaluator.number(asked.level) if asked.level else S.Half
        levels = [(1 - level) / 2, (1 + level) / 2] if asked.kind == "interval" else [level]
        ends = [distribution.quantile(each) for each in levels]
        shown = [page.numbers.exact_decimal(each, most=12) or page.numbers.write(each) for each in levels]
        letter = page.letters.fresh("q u", "quantile")
        assert isinstance(letter, n.Name)
        symbols = [
            n.Named(n.Name(letter.text, index), page.numbers.write(end))
            for index, end in zip(shown, ends, strict=True)
        ]
        at_least = _digits_to_tell_apart(ends)
        about = {
            "subject": asked.subject,
            "level": asked.level,
            "quantity": asked.kind,
            "symbols": symbols,
            "levels": shown,
        }
        key = "quantiles", asked.subject, frozenset(given), tuple(levels)
        results: Results = [
            page.result(symbol, end, at_least=at_least) for symbol, end in zip(symbols, ends, strict=True)
        ]
        if key in self.found:
            page.say("known", chains=[results[asked.part == "high"]] if asked.part else results)
        elif isinstance(distribution, Fitted):
            self._continuous_quantiles(
                self.law(asked.subject, given, distribution), symbols, ends, levels, shown, about
            )
        elif isinstance(distribution, Finite):
            self._queries(asked.subject, given, distribution)
            reached = [self._cumulative(asked.subject, given, distribution, end) for end in ends]
            page.say("finite_quantiles", reached=reached, chains=results, **about)
        if asked.kind == "interval" and key not in self.found and all(end.is_number for end in ends):
            spoken = [
                chain(symbol, page.numbers.decimal(end, at_least=at_least))
                for symbol, end in zip(symbols, ends, strict=True)
            ]
            page.say("interval_meaning", ends=spoken, is_discrete=isinstance(distribution, Finite), **about)
        self.found.add(key)
        return [results[asked.part == "high"]] if asked.part else results

    def _cumulative(self, subject: n.Node, given: Facts, distribution: Finite, end: Expr) -> list[Chain]:
        """The cumulative probability just before a discrete quantile, and at it."""
        page, lines = self._page, []
        for sign in ("<", "<="):
            total = Add(
                *(
                    chance
                    for value, chance in distribution.numbers
                    if page.evaluator.compare(value, sign, end)
                )
            )
            symbol = n.Probability((n.Compare((subject, self._shown(subject, end)), (sign,)),), events(given))
            lines.append(
                chain(
                    symbol,
                    page.numbers.decimal(total, probability=True)
                    if total.is_number
                    else page.numbers.write(total),
                )
            )
        return lines

    def _continuous_quantiles(
        self,
        law: Parametric,
        symbols: list[n.Named],
        ends: list[Expr],
        levels: list[Expr],
        shown: list[n.Node],
        about: dict[str, object],
    ) -> None:
        page, at_least = self._page, _digits_to_tell_apart(ends)
        if law.family.name == "Normal" and levels != [S.Half]:
            upper = max(levels[-1], 1 - levels[-1])
            inverse = n.Call(
                "NormalQuantile", (page.numbers.exact_decimal(upper, most=12) or page.numbers.write(upper),)
            )
            z, rounded = (
                n.Named(page.letters.fresh("z w", "score"), inverse),
                page.numbers.rounded(normal_quantile(upper), 6),
            )
            mean, sd = law.arguments["mean"], self._family_moment("sd", law).sides[0]
            assert sd is not None
            lines = []
            for symbol, end, level in zip(symbols, ends, levels, strict=True):
                join = build.minus if level < S.Half else lambda a, b: n.Sum((a, b))
                centre = page.evaluator.number(mean)
                precise = page.numbers.operand(centre, probability=False, at_least=at_least + 2)
                numbers = join(precise, build.times([rounded, page.numbers.put_in(sd)], spaced=True))
                rule = join(mean, build.times([z, sd]))
                lines.append(
                    page.concluded([symbol, rule, numbers], end, at_least=at_least)[0]
                    if end.is_number
                    else chain(symbol, rule, numbers)
                )
            page.say("normal_quantiles", score=chain(z, inverse, rounded), chains=lines, **about)
            return
        in_numbers = law.changed(build.put_in)
        equations = [
            chain(build.tidy(cumulative(in_numbers, symbol)), level)
            for symbol, level in zip(symbols, shown, strict=True)
        ]
        results = [
            page.result(symbol, end, at_least=at_least) for symbol, end in zip(symbols, ends, strict=True)
        ]
        is_numerical = any(end.has(*NO_CLOSED_FORM) for end in ends)
        page.say(
            "quantiles",
            family=law.family,
            equations=equations,
            chains=results,
            is_numerical=is_numerical,
            **about,
        )


def _digits_to_tell_apart(ends: list[Expr]) -> int:
    """Enough significant digits to give the width of an interval to three."""
    if len(ends) < 2 or not all(end.is_number for end in ends) or ends[0] == ends[1] or ends[1] == 0:
        return 0
    return digits.magnitude(ends[1]) - digits.magnitude(ends[1] - ends[0]) + 3
