"""Events that can happen in several ways: as something asked for, and as a condition."""

import sympy
from sympy import Integer, S

from symbayes.explain.finite.reasoner import Reasoner
from symbayes.explain.finite.structure import Structure, without
from symbayes.explain.narrator import Query, TooLongError, Working, arithmetic, events
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.infer.distributions import is_range
from symbayes.infer.regions import thresholds
from symbayes.model.facts import Equals, Facts, Holds, facts_of, fixing

_MOST_WAYS = 12


def _ways(reasoner: Reasoner, shape: Structure, fact: Holds) -> tuple[list[Facts] | None, list[Facts] | None]:
    """The cases in which the event holds, and those in which it fails. None stands for infinitely many."""
    page, names = reasoner.page, shape.anchors(fact)

    def holds(case: Facts) -> bool:
        return page.evaluator.truth(
            fact.event, shape.values | {f.variable: f.value for f in case if isinstance(f, Equals)}
        )

    if len(names) > 1 or page.network.values(names[0]) is not None:
        cases = reasoner.cases(names)
        return [case for case in cases if holds(case)], [case for case in cases if not holds(case)]
    last = int(sympy.floor(max(thresholds(fact.event, names[0], shape.values, page.evaluator), default=0)))
    cases = [(fixing(page.network, names[0], Integer(value)),) for value in range(max(last, 0) + 2)]
    beyond = cases.pop()
    if holds(beyond):
        return None, [case for case in cases if not holds(case)]
    return [case for case in cases if holds(case)], None


def sum_of_ways(reasoner: Reasoner, query: Query, fact: Holds) -> Working:
    page, (event, given) = reasoner.page, query
    rest, shape = without(event, (fact,)), Structure(page, query)
    meaning = build.meaning_of(fact.event)
    if not rest and len(shape.anchors(fact)) > 1:
        if isinstance(meaning, n.Not):
            other = Query(facts_of((meaning.operand,), page.network), given)
            return Working(
                "complement",
                [build.minus(build.ONE, page.symbol(other)), build.minus(build.ONE, reasoner.need(other))],
            )
        if isinstance(meaning, n.Logic) and meaning.connective == "or" and len(meaning.operands) == 2:
            return _either(reasoner, meaning.operands, given)
    ways, others = _ways(reasoner, shape, fact)
    is_shorter = others is not None and (ways is None or len(ways) > max(3, 2 * len(others)))
    # 1 minus rounded numbers would lose the digits of a small probability.
    is_safe = (
        ways is None or page.evaluator.assumptions.holds(20 * page.value(query), ">", S.One) is not False
    )
    by_complement = not rest and is_shorter and is_safe
    chosen = others if by_complement else ways
    if chosen is None:
        raise TooLongError
    terms = [Query(case + rest, given) for case in chosen]
    if len(terms) <= 4 * _MOST_WAYS:
        terms = [term for term in terms if page.value(term) != 0]
    if not terms:
        return Working("certain" if by_complement else "impossible")
    if len(terms) <= _MOST_WAYS:
        sides = [
            build.plus(map(page.symbol, terms)),
            build.plus(page.numbers.alike([reasoner.need(term) for term in terms])),
        ]
    elif len(names := fact.variables) == 1:
        reasoner.need_rows([page.reduced(term) for term in terms[: _MOST_WAYS + 1]])
        running = n.Probability((n.AnyValue(names[0]), *events(rest)), events(given), density=True)
        sides = [
            n.Big(
                "sum",
                running,
                names[0],
                condition=build.opposite(meaning) if by_complement else meaning,
            )
        ]
    else:
        raise TooLongError
    if by_complement:
        sides = [build.minus(build.ONE, side) for side in sides]
    return Working(
        "ways",
        sides,
        {
            "event": fact.event,
            "by_complement": by_complement,
            "count": len(terms),
            "is_conditional": bool(given or rest),
        },
    )


def _either(reasoner: Reasoner, operands: tuple[n.Node, ...], given: Facts) -> Working:
    page = reasoner.page
    queries = [Query(facts_of(part, page.network), given) for part in (operands[:1], operands[1:], operands)]
    sides = [
        n.Sum((first, second, n.Negative(both)))
        for first, second, both in (map(page.symbol, queries), map(reasoner.need, queries))
    ]
    return Working("either", sides)


def given_composite(reasoner: Reasoner, query: Query, condition: Holds) -> Working:
    """P(event | composite hypothesis): a weighted average over the hypothesis's own values."""
    page, event = reasoner.page, query.event
    context = without(query.given, (condition,))
    shape, whole = Structure(page, Query((condition,), context)), Query((condition,), context)
    ways = None
    if not is_range(condition, context, page.engine):
        ways = _ways(reasoner, shape, condition)[0]
    elif not any(is_range(fact, context, page.engine) for fact in event):
        return _turned_round(reasoner, event, condition, context)
    possible = [way for way in ways or () if page.value(Query(way, context)) != 0]
    joint = Query((*event, condition), context)
    overlaps = set(shape.anchors(condition)) & set(n.variables_in(*events(event)))
    if overlaps or not 0 < len(possible) <= _MOST_WAYS:
        numbers = n.Quotient(reasoner.need(joint), reasoner.need(whole))
        simple = Structure(page, joint).simplified()
        is_implied = simple is not None and simple.event == event
        symbols = n.Quotient(page.symbol(Query(event, context) if is_implied else joint), page.symbol(whole))
        return Working("definition", [symbols, numbers], {"implied": condition.event if is_implied else None})
    pairs = [
        (page.reduced(Query(event, way + context)), page.reduced(Query(way, context))) for way in possible
    ]
    reasoner.need_rows([likelihood for likelihood, _ in pairs])
    symbols = n.Quotient(
        build.plus(page.weighed(page.symbol(first), page.symbol(second)) for first, second in pairs),
        build.plus(page.symbol(prior) for _, prior in pairs),
    )
    if len(pairs) > 2 and len(names := condition.variables) == 1:
        prior = page.density_symbol(names[0], context)
        product = page.weighed(page.likelihood_symbol(event, names[0], context), prior)
        symbols = n.Quotient(
            *(
                n.Big("sum", body, names[0], condition=build.meaning_of(condition.event))
                for body in (product, prior)
            )
        )
    numbers = n.Quotient(
        build.plus(
            arithmetic(page.in_order([reasoner.need(first), reasoner.need(second)]))
            for first, second in pairs
        ),
        build.plus(reasoner.need(prior) for _, prior in pairs),
    )
    return Working("composite", [symbols, numbers], {"event": condition.event})


def _turned_round(reasoner: Reasoner, event: Facts, condition: Holds, context: Facts) -> Working:
    page = reasoner.page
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
        n.Quotient(arithmetic([reasoner.need(after), reasoner.need(whole)]), reasoner.need(before)),
    ]
    return Working("bayes", sides, {"in_turn": False})
