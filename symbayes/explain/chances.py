"""Answers about events: probabilities, likelihoods, odds and Bayes factors."""

from contextlib import suppress

from sympy import Expr

from symbayes.errors import SymbayesError
from symbayes.exact import digits
from symbayes.exact.simplify import neat
from symbayes.explain.narrator import Query, Working, arithmetic, events, subjects
from symbayes.explain.reasoning import Reasoner
from symbayes.explain.steps import Chain, chain
from symbayes.explain.structure import Structure, without
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import is_range
from symbayes.infer.quantities import Quantity
from symbayes.model.facts import SUPPOSED, Facts, Holds, is_density


class Chances:
    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._page = reasoner.page

    def query(self, asked: Quantity, which: int = 0) -> Query:
        if asked.data:
            return Query(asked.data, asked.events[which] + asked.given)
        return Query(asked.events[which], asked.given)

    def symbol(self, asked: Quantity) -> n.Node:
        """The quantity in the user's own terms."""

        def typed(which: int) -> n.Node:
            plain = self._page.symbol(self.query(asked, which))
            own = build.conjuncts(*asked.typed[which : which + 1])
            if asked.data:
                return n.Probability(plain.event, (*own, *events(asked.given)), plain.density)
            return n.Probability(own, plain.given, plain.density and asked.kind == "density")

        return n.Quotient(typed(0), typed(1)) if len(asked.events) == 2 else typed(0)

    def is_probability(self, asked: Quantity) -> bool:
        return len(asked.events) == 1 and (asked.kind == "P" or self._page.is_probability(self.query(asked)))

    def derive(self, asked: Quantity, *, interpret: bool) -> Chain:
        assert isinstance(asked.value, Expr)
        page, symbol = self._page, self.symbol(asked)
        working = {"odds": self._odds, "bayes_factor": self._bayes_factor}.get(asked.kind, self._probability)(
            asked
        )
        result = page.conclude(working, symbol, asked.value, probability=self.is_probability(asked))
        if len(asked.events) == 1:
            self._reasoner.known.add(page.reduced(self.query(asked)).key)
        if interpret and asked.value.is_number:
            self._interpret(asked, symbol, asked.value)
        return result

    def _probability(self, asked: Quantity) -> Working:
        page, query = self._page, self.query(asked)
        if asked.kind == "P" and any(
            is_density(f, page.network) and f not in query.given for f in query.event
        ):
            return Working("single_value")
        if not query.event:
            return Working("certain")
        reduced = page.reduced(query)
        if reduced != query:
            line = chain(page.symbol(query), page.symbol(reduced))
            dropped = subjects(without(query.given, reduced.given))
            page.say(
                "irrelevant",
                dropped=dropped,
                kept=subjects(reduced.given),
                names=subjects(query.event),
                chains=[line],
            )
        working = self._reasoner.working(reduced)
        return working._replace(
            sides=[
                None if _reads_alike(self.symbol(asked), page.symbol(reduced)) else page.symbol(reduced),
                *working.sides,
            ]
        )

    def _ratio(self, first: Query, second: Query) -> tuple[n.Node, n.Node]:
        page = self._page
        symbols = n.Quotient(page.symbol(page.reduced(first)), page.symbol(page.reduced(second)))
        return symbols, n.Quotient(self._reasoner.need(first), self._reasoner.need(second))

    def _odds(self, asked: Quantity) -> Working:
        page = self._page
        first, second = (page.reduced(Query(event, asked.given)) for event in asked.events)
        given = tuple(fact for fact in asked.given if fact in first.given + second.given)
        shape = Structure(page, Query(first.event + second.event, given))
        is_simple = not any(
            isinstance(fact, Holds) or is_density(fact, page.network) for fact in shape.query.event
        )
        data = tuple(
            fact for fact in given if any(fact in shape.downstream(each, given) for each in shape.query.event)
        )
        if not (data and is_simple) or asked.value == 0:
            return Working("odds", self._ratio(first, second))
        context = without(given, data)
        prior_symbols, prior_numbers = self._ratio(Query(first.event, context), Query(second.event, context))
        ratio_symbols, ratio_numbers = self._ratio(
            Query(data, first.event + context), Query(data, second.event + context)
        )
        prior_odds = neat(page.value(Query(first.event, context)) / page.value(Query(second.event, context)))
        factors = [
            page.numbers.operand(value, probability=False)
            for value in (neat(asked.value / prior_odds), prior_odds)
        ]
        sides = [
            page.weighed(ratio_symbols, prior_symbols),
            page.weighed(ratio_numbers, prior_numbers),
            arithmetic(page.in_order(factors)),
        ]
        return Working("odds_form", sides)

    def _bayes_factor(self, asked: Quantity) -> Working:
        page, context = self._page, asked.given
        has_point = any(is_density(fact, page.network) for event in asked.events for fact in event)
        if has_point or not any(self._is_broad(event, context) for event in asked.events):
            return Working("bayes_factor", self._ratio(self.query(asked, 0), self.query(asked, 1)))
        after = self._ratio(*(Query(event, context + asked.data) for event in asked.events))
        before = self._ratio(*(Query(event, context) for event in asked.events))
        return Working(
            "odds_ratio", [n.Quotient(top, bottom) for top, bottom in zip(after, before, strict=True)]
        )

    def _is_broad(self, event: Facts, context: Facts) -> bool:
        """Whether a hypothesis spans too many values to average its likelihood in one line."""
        page = self._page
        for fact in event:
            if is_range(fact, context, page.engine):
                return True
            if (
                isinstance(fact, Holds)
                and sum(len(page.network.values(name) or range(99)) for name in fact.variables) > 6
            ):
                return True
        return False

    def _interpret(self, asked: Quantity, symbol: n.Node, value: Expr) -> None:
        page = self._page
        if len(asked.events) == 2 and value != 0:
            favoured = digits.sign(value - 1)
            factor = chain(
                symbol if favoured >= 0 else n.Quotient(build.ONE, symbol),
                page.numbers.decimal(value if favoured >= 0 else 1 / value),
            )
            winner, loser = asked.typed if favoured >= 0 else asked.typed[::-1]
            page.say(
                "ratio_meaning",
                is_odds=asked.kind == "odds",
                is_even=favoured == 0,
                winner=winner,
                loser=loser,
                factor=factor,
            )
        elif asked.kind == "P" and asked.events[0] and value not in (0, 1):
            before = None
            if page.reduced(self.query(asked)).given:
                with suppress(SymbayesError):
                    before = page.value(Query(asked.events[0]))
            now = chain(symbol, page.numbers.spoken(value))
            if before is not None and before.is_number:
                was = chain(page.symbol(Query(asked.events[0])), page.numbers.spoken(before))
                change = digits.sign(value - before)
                is_observed = all(fact.batch != SUPPOSED for fact in asked.given)
                page.say(
                    "chance_meaning",
                    event=asked.typed[0],
                    was=was,
                    now=now,
                    change=change,
                    given=() if is_observed else events(asked.given),
                )
            elif page.conventions.name == "logic":
                page.say("chance_meaning", event=asked.typed[0], was=None, now=now, change=0, given=())

    def compare_with_alpha(self, first: Quantity, second: Quantity) -> tuple[n.Node, n.Node] | None:
        """Two posteriors under the same evidence, each as α times a number. α is never worked out."""
        page, given = self._page, first.given
        if first.kind != "P" or second.kind != "P" or given != second.given or not given:
            return None
        for asked in (first, second):
            shape = Structure(page, self.query(asked))
            if (
                any(isinstance(f, Holds) for f in asked.events[0])
                or shape.sinks
                or asked.value == 0
                or not page.is_probability(Query(given))
            ):
                return None
        alpha = n.Named(
            page.letters.fresh("alpha kappa", "normaliser"), n.Quotient(build.ONE, page.symbol(Query(given)))
        )
        lines, products = [], []
        for asked in (first, second):
            factors = [Query(given, asked.events[0]), Query(asked.events[0])]
            numbers = [self._reasoner.need(factor) for factor in factors]
            products.append(
                build.times([page.numbers.operand(page.value(factors[0]) * page.value(factors[1])), alpha])
            )
            symbols = build.times([alpha, *map(page.symbol, factors)])
            lines.append(
                chain(self.symbol(asked), symbols, build.times([alpha, *numbers], spaced=True), products[-1])
            )
        page.say("alpha", alpha=chain(alpha, alpha.meaning), chains=lines)
        return products[0], products[1]


def _reads_alike(typed: n.Node, plain: n.Probability) -> bool:
    assert isinstance(typed, n.Probability)
    return (
        typed.event == plain.event
        and set(typed.given) >= set(plain.given)
        and len(typed.given) == len(plain.given)
    )
