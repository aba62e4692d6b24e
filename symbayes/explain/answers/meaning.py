"""The closing sentence on what a probability or a ratio means."""

from contextlib import suppress

from sympy import Expr

from symbayes.errors import SymbayesError
from symbayes.exact import digits
from symbayes.explain.finite.reasoner import Reasoner
from symbayes.explain.finite.structure import without
from symbayes.explain.narrator import Narrator, Query, events, subjects
from symbayes.explain.steps import chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.quantities import Quantity
from symbayes.model.facts import SUPPOSED, Facts


def interpret_ratio(page: Narrator, asked: Quantity, symbol: n.Node, value: Expr) -> None:
    favoured = digits.sign(value - 1)
    winner, loser = asked.typed
    if favoured < 0:
        winner, loser, symbol, value = loser, winner, n.Quotient(build.ONE, symbol), 1 / value
    factor = chain(symbol, page.numbers.decimal(value, briefly=True))
    page.say(
        "ratio_meaning",
        is_odds=asked.kind == "odds",
        is_even=favoured == 0,
        winner=winner,
        loser=loser,
        factor=factor,
    )


def earlier_states(given: Facts) -> list[Facts]:
    """What was known before each observation or supposition, latest first."""
    batches = sorted({fact.batch for fact in given}, reverse=True)
    return [tuple(fact for fact in given if fact.batch < batch) for batch in batches]


def interpret_chance(reasoner: Reasoner, asked: Quantity, symbol: n.Node, value: Expr) -> None:
    """Once for each variable and each state of knowledge: the other values' turn would only repeat it."""
    page, (event,) = reasoner.page, asked.events
    given = page.reduced(Query(event, asked.given)).given
    if not page.first_time("meaning", frozenset(subjects(event)), frozenset(given)):
        return
    about = {"event": asked.typed[0], "now": chain(symbol, page.numbers.spoken(value))}
    # The change that matters is from the last value on the page, or else from the prior.
    states = [Query(event, state) for state in earlier_states(given)]
    before = next((q for q in states if not q.given or reasoner.is_known(page.reduced(q))), None)
    with suppress(SymbayesError):
        if before and (was := page.value(before)).is_number:
            new = without(given, before.given)
            page.say(
                "chance_meaning",
                was=chain(page.symbol(before), page.numbers.spoken(was)),
                change=digits.sign(value - was),
                given=events(new) if any(fact.batch == SUPPOSED for fact in new) else (),
                is_further=bool(before.given),
                is_overall=not before.given and len(states) > 1,
                **about,
            )
            return
    if page.conventions.decimals:
        page.say("chance_meaning", was=None, **about)
