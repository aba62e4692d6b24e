"""A finite variable's table, entry by entry."""

from sympy import S

from symbayes.exact.evaluate import Value
from symbayes.explain.laws import bernoulli_chance
from symbayes.explain.narrator import Narrator
from symbayes.explain.steps import Chain, chain
from symbayes.explain.tables import MOST_LISTED, abridged
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.model.laws import Law, Parametric, Tabulated
from symbayes.model.network import Case, Variable

_MOST_CASES = 32


def running_parents(condition: tuple[n.Node, ...], law: Law) -> tuple[n.Node, ...]:
    """The conditions of an entry: its case, and any other parent at its running value."""
    settled = [e.operands[0] if isinstance(e, n.Compare) and e.signs == ("=",) else e for e in condition]
    return (
        *(n.AnyValue(parent) for parent in n.variables_in(*law.formulas) if parent not in settled),
        *condition,
    )


def entry(page: Narrator, name: n.Random, case: Case, value: Value) -> Chain:
    law = case.law
    typed = law.probability(value) if isinstance(law, Tabulated) else bernoulli_chance(law, value)
    symbol = n.Probability((page.network.statement(name, value),), running_parents(case.condition, law))
    if n.variables_in(typed) or n.find(typed, n.Counter):
        return chain(symbol, typed)
    return chain(symbol, typed, page.numbers.entry(typed, page.evaluator.number(typed)))


def state_table(page: Narrator, variable: Variable, cases: list[Case], about: dict[str, object]) -> None:
    network, name, (first, *others) = page.network, variable.name, cases
    is_boolean = variable.is_proposition or all(isinstance(case.law, Parametric) for case in cases)
    tables = [case.law for case in cases if isinstance(case.law, Tabulated)]
    values = [S.One] if is_boolean else list(dict.fromkeys(value for table in tables for value in table.rows))
    if len(tables) < len(cases) and not is_boolean:
        values = list(dict.fromkeys([*values, S.Zero, S.One]))
    shape = tables[0].shape if tables and not others else "table"
    condition = first.condition if not others else tuple(map(n.AnyValue, variable.parents))
    heading = n.Probability(
        (n.AnyValue(name),),
        condition if others else running_parents(condition, first.law),
        not variable.is_proposition,
    )
    if shape == "point":
        page.say("point_mass", condition=condition, event=network.statement(name, values[0]), **about)
    elif shape == "equal" and len(values) > 3:
        shown = build.shortened(tuple(network.shown(name, value) for value in values), MOST_LISTED)
        share = chain(heading, tables[0].probability(values[0]))
        page.say(
            "equally_likely", values=shown, count=len(values), chains=[share], condition=condition, **about
        )
    else:
        deciding = n.variables_in(*(event for case in cases for event in case.condition))
        settled = {case.condition: _settled_values(page, case, deciding) for case in cases}
        if is_regular := all(settled.values()):
            cases = sorted(cases, key=lambda case: [place for place, _ in settled[case.condition]])
        printed = [None if place is None else values[place] for place in abridged(len(values), [])]
        page.say(
            "entries",
            values=[None if value is None else network.shown(name, value) for value in printed],
            outcomes=[None if value is None else network.statement(name, value) for value in printed],
            rows=[
                (case.condition, [None if v is None else entry(page, name, case, v) for v in printed])
                for case in cases[:_MOST_CASES]
            ],
            cells=[[cell for _, cell in settled[case.condition]] for case in cases] if is_regular else None,
            omitted=max(0, len(cases) - _MOST_CASES),
            deciding=list(deciding),
            heading=heading,
            is_boolean=is_boolean,
            **about,
        )


def _settled_values(page: Narrator, case: Case, deciding: tuple[n.Random, ...]) -> list[tuple[int, n.Node]]:
    """For a case that fixes each parent, the place and the look of each parent's value. Else nothing."""
    event_on = {n.variables_in(event): event for event in case.condition}
    if len(case.condition) != len(deciding) or set(event_on) != {(name,) for name in deciding}:
        return []
    cells = []
    for name in deciding:
        event, values = event_on[name,], page.network.values(name) or ()
        if n.find(build.substitute(event, {name: build.ONE}), n.Counter):
            return []
        meeting = [
            (place, value) for place, value in enumerate(values) if page.evaluator.truth(event, {name: value})
        ]
        if len(meeting) != 1:
            return []
        cells.append((meeting[0][0], page.network.worded(name, meeting[0][1])))
    return cells
