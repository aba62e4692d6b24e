"""Events that can happen in several ways: as something asked for, and as a condition."""

from typing import Protocol

import sympy
from sympy import Integer

from symbayes.explain.narrator import Narrator, Query, TooLong, Working, arithmetic, events
from symbayes.explain.structure import Structure, without
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import is_range
from symbayes.infer.regions import thresholds
from symbayes.model.facts import Equals, Facts, Holds, facts_of, fixing

_MOST_WAYS = 12


class Deriver(Protocol):
    page: Narrator

    def need(self, query: Query) -> n.Node: ...

    def need_rows(self, queries: list[Query]) -> None: ...

    def cases(self, names: tuple[n.Random, ...]) -> list[Facts]: ...


def _ways(deriver: Deriver, shape: Structure, fact: Holds) -> tuple[list[Facts] | None, list[Facts] | None]:
    """The cases in which the event holds, and those in which it fails. None stands for infinitely many."""
    page, names = deriver.page, shape.anchors(fact)

    def holds(case: Facts) -> bool:
        return page.evaluator.truth(
            fact.event, shape.values | {f.variable: f.value for f in case if isinstance(f, Equals)}
        )

    if len(names) > 1 or page.network.values(names[0]) is not None:
        cases = deriver.cases(names)
        return [case for case in cases if holds(case)], [case for case in cases if not holds(case)]
    last = int(sympy.floor(max(thresholds(fact.event, names[0], shape.values, page.evaluator), default=0)))
    *cases, beyond = [(fixing(page.network, names[0], Integer(value)),) for value in range(max(last, 0) + 2)]
    if holds(beyond):
        return None, [case for case in cases if not holds(case)]
    return [case for case in cases if holds(case)], None


def sum_of_ways(deriver: Deriver, query: Query, fact: Holds) -> Working:
    page, (event, given) = deriver.page, query
    rest, shape = without(event, (fact,)), Structure(page, query)
    meaning = build.meaning_of(fact.event)
    if not rest and len(shape.anchors(fact)) > 1:
        if isinstance(meaning, n.Not):
            other = Query(facts_of((meaning.operand,), page.network), given)
            return Working(
                "complement",
                [build.minus(build.ONE, page.symbol(other)), build.minus(build.ONE, deriver.need(other))],
            )
        if isinstance(meaning, n.Logic) and meaning.connective == "or" and len(meaning.operands) == 2:
            return _either(deriver, meaning.operands, given)
    ways, others = _ways(deriver, shape, fact)
    by_complement = not rest and others is not None and (ways is None or len(ways) > max(3, 2 * len(others)))
    chosen = others if by_complement else ways
    if chosen is None:
        raise TooLong
    terms = [Query(case + rest, given) for case in chosen if page.value(Query(case + rest, given)) != 0]
    if not terms:
        return Working("certain" if by_complement else "impossible")
    if len(terms) <= _MOST_WAYS:
        sides = [build.plus(map(page.symbol, terms)), build.plus(map(deriver.need, terms))]
    elif len(names := shape.anchors(fact)) == 1:
        deriver.need_rows([page.reduced(term) for term in terms])
        running = n.Probability((n.AnyValue(names[0]), *events(rest)), events(given), density=True)
        sides = [
            n.Big(
                "sum",
                running,
                names[0],
                condition=build.opposite(fact.event) if by_complement else fact.event,
            )
        ]
    else:
        raise TooLong
    if by_complement:
        sides = [build.minus(build.ONE, side) for side in sides]
    return Working("ways", sides, {"event": fact.event, "by_complement": by_complement, "count": len(terms)})


def _either(deriver: Deriver, operands: tuple[n.Node, ...], given: Facts) -> Working:
    page = deriver.page
    queries = [Query(facts_of(part, page.network), given) for part in (operands[:1], operands[1:], operands)]
    sides = [
        n.Sum((first, second, n.Negative(both)))
        for first, second, both in (map(page.symbol, queries), map(deriver.need, queries))
    ]
    return Working("either", sides)


def given_composite(deriver: Deriver, query: Query, condition: Holds) -> Working:
    """P(event | composite hypothesis): a weighted average over the hypothesis's own values."""
    page, event = deriver.page, query.event
    context = without(query.given, (condition,))
    shape, whole = Structure(page, Query((condition,), context)), Query((condition,), context)
    ways = None
    if not is_range(condition, context, page.engine):
        ways = _ways(deriver, shape, condition)[0]
    elif not any(is_range(fact, context, page.engine) for fact in event):
        return _turned_round(deriver, event, condition, context)
    possible = [way for way in ways or () if page.value(Query(way, context)) != 0]
    joint = Query((*event, condition), context)
    overlaps = set(shape.anchors(condition)) & set(n.variables_in(*events(event)))
    if overlaps or not 0 < len(possible) <= _MOST_WAYS:
        numbers = n.Quotient(deriver.need(joint), deriver.need(whole))
        return Working("definition", [n.Quotient(page.symbol(joint), page.symbol(whole)), numbers])
    pairs = [
        (page.reduced(Query(event, way + context)), page.reduced(Query(way, context))) for way in possible
    ]
    deriver.need_rows([likelihood for likelihood, _ in pairs])
    symbols = n.Quotient(
        build.plus(
            page.weighed(page.symbol(first), page.symbol(second), spaced=False) for first, second in pairs
        ),
        build.plus(page.symbol(prior) for _, prior in pairs),
    )
    if len(pairs) > 3 and len(names := shape.anchors(condition)) == 1:
        prior = page.density_symbol(names[0], context)
        product = page.weighed(page.likelihood_symbol(event, names[0], context), prior, spaced=False)
        symbols = n.Quotient(
            *(n.Big("sum", body, names[0], condition=condition.event) for body in (product, prior))
        )
    numbers = n.Quotient(
        build.plus(
            arithmetic(page.in_order([deriver.need(first), deriver.need(second)])) for first, second in pairs
        ),
        build.plus(deriver.need(prior) for _, prior in pairs),
    )
    return Working("composite", [symbols, numbers], {"event": condition.event})


def _turned_round(deriver: Deriver, event: Facts, condition: Holds, context: Facts) -> Working:
    page = deriver.page
    after, whole, before = (
        Query((condition,), context + event),
        Query(event, context),
        Query((condition,), context),
    )
    if page.value(whole) == 0:
        return Working("impossible")
    symbols = n.Quotient(build.times([page.symbol(after), page.symbol(whole)]), page.symbol(before))
    sides = [
        symbols,
        n.Quotient(arithmetic([deriver.need(after), deriver.need(whole)]), deriver.need(before)),
    ]
    return Working("bayes", sides, {"in_turn": False})
