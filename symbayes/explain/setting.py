"""The opening of a solution: the model in words, tables and a graph; and each observation."""

from symbayes.exact.evaluate import Value
from symbayes.exact.simplify import neat
from symbayes.explain.graphs import drawing_of
from symbayes.explain.narrator import Narrator, Query, definition, follows, support_of
from symbayes.explain.steps import Chain, chain
from symbayes.explain.tables import MOST_ROWS, abridged
from symbayes.families.family import formula
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.model.distributions import variance_from
from symbayes.model.facts import Facts, fixing, pinned
from symbayes.model.laws import Law, Parametric, Tabulated
from symbayes.model.network import Case, Variable
from symbayes.model.samples import Sample
from symbayes.model.scope import Scope

_MOST_CASES = 16
_MOST_LISTED = 15


def state_model(page: Narrator, scope: Scope) -> None:
    lets = [scope.let(n.Name(name)) for name in scope.lets]
    constants = [let for let in lets if not n.variables_in(let)]
    if constants:
        page.say("constants", chains=[_constant(page, let) for let in constants])
    if drawing := drawing_of(page.network, always=page.conventions.name == "logic"):
        page.say("graph", drawing=drawing)
    for variable in page.network.declared:
        _state_variable(page, variable)
    if derived := [let for let in lets if let not in constants]:
        page.say("derived", names=[(let, let.meaning, scope.is_event(let)) for let in derived])


def _constant(page: Narrator, let: n.Named) -> Chain:
    if isinstance(let.meaning, n.ListOf):
        return chain(let, _shortened(let.meaning.items))
    value = page.evaluator.value(let)
    if build.is_literal(let.meaning) or isinstance(value, str) or not value.is_number:
        return chain(let, let.meaning)
    return chain(let, let.meaning, page.numbers.operand(value, probability=False))


def _shortened(items: tuple[n.Node, ...]) -> n.ListOf:
    return n.ListOf(build.shortened(items, _MOST_LISTED))


def _is_table(law: Law) -> bool:
    """Whether it is best stated entry by entry."""
    return isinstance(law, Tabulated) or law.family.name == "Bernoulli"


def _cases_to_show(page: Narrator, variable: Variable) -> list[Case]:
    """The declared cases; but a choice made with `if` reads better as cases too."""
    (case, *others), network = variable.cases, page.network
    choices = [call for node in case.law.formulas for call in n.find(node, n.Call) if call.function == "if"]
    deciding = n.variables_in(*(choice.arguments[0] for choice in choices))
    sizes = [len(network.values(name) or range(99)) for name in deciding]
    if others or not deciding or len(sizes) > 3 or max(sizes) > 4 or variable.uses_index:
        return list(variable.cases)
    cases = []
    for values in network.combinations(deciding):
        shown: dict[n.Name, n.Node] = {name: network.shown(name, values[name]) for name in deciding}
        condition = tuple(network.statement(name, values[name]) for name in deciding)
        law = case.law.changed(lambda node, shown=shown: page.evaluator.specialise(node, shown))  # type: ignore[misc]
        cases.append(Case(condition, law, case.at))
    return cases


def _state_variable(page: Narrator, variable: Variable) -> None:
    cases, name = _cases_to_show(page, variable), variable.name
    about = {
        "name": name,
        "parents": variable.parents,
        "is_prior": not variable.parents and any(name in other.parents for other in page.network.declared),
        "is_sequence": name.index is not None,
    }
    if all(_is_table(case.law) for case in cases) and not variable.has_density:
        _state_table(page, variable, cases, about)
    elif (
        len(cases) > 1
        and not variable.has_density
        and all(isinstance(case.law, Parametric) for case in cases)
    ):
        lines = [_follows(name, case) for case in cases]
        page.say("cases", lines=lines, **about)
    else:
        for case in cases:
            if isinstance(case.law, Parametric):
                _state_law(page, name, case.condition, case.law, about)
            elif case.law.shape == "point":
                (row,) = case.law.rows.values()
                page.say("point_mass", condition=case.condition, event=build.equals(name, row.value), **about)
            else:
                _state_table(page, variable, [case], about)


def _follows(name: n.Random, case: Case) -> n.Node:
    assert isinstance(case.law, Parametric)
    line = follows(name, (), case.law)
    return n.Follows(name, case.condition, line.family, line.arguments, line.names)


def _running_parents(condition: tuple[n.Node, ...], *formulas: n.Node) -> tuple[n.Node, ...]:
    """The conditions of an entry: its case, and any other parent at its running value."""
    settled = [e.operands[0] if isinstance(e, n.Compare) and e.signs == ("=",) else e for e in condition]
    return (
        *(n.AnyValue(parent) for parent in n.variables_in(*formulas) if parent not in settled),
        *condition,
    )


def _state_law(
    page: Narrator, name: n.Random, condition: tuple[n.Node, ...], law: Parametric, about: dict[str, object]
) -> None:
    lettered = page.letters.lettered(name, law)
    symbol = n.Probability((n.AnyValue(name),), _running_parents(condition, *law.formulas), density=True)
    density = chain(symbol, build.tidy(lettered.density(name)), where=support_of(name, lettered))
    shown = law.moments or lettered.arguments
    parameters = [(word, definition(node)) for word, node in shown.items()]
    page.say(
        "law",
        condition=condition,
        family=law.family,
        variant=law.form.variant,
        parameters=parameters,
        chains=[density],
        **about,
    )
    if law.moments:
        _solve_moments(page, law, lettered)


def _solve_moments(page: Narrator, law: Parametric, lettered: Parametric) -> None:
    assert law.moments
    targets = {"mean": law.moments["mean"], "variance": variance_from(law.moments)}
    equations = [
        chain(lettered.fill(getattr(law.form, word)), build.tidy(target)) for word, target in targets.items()
    ]
    solutions = []
    for word, letter in lettered.arguments.items():
        value = neat(page.evaluator.number(letter))
        solutions.append(
            page.concluded([letter, build.tidy(formula(law.form.from_moments[word], targets))], value)[0]
        )
    page.say("from_moments", equations=equations, chains=solutions)


def _entry(page: Narrator, variable: Variable, case: Case, value: Value) -> Chain:
    law, name = case.law, variable.name
    typed = law.probability(value) if isinstance(law, Tabulated) else law.arguments["p"]
    symbol = n.Probability(
        (page.network.statement(name, value),), _running_parents(case.condition, *law.formulas)
    )
    if n.variables_in(typed) or any(n.find(typed, n.Counter)):
        return chain(symbol, typed)
    return chain(symbol, typed, page.numbers.entry(typed, page.evaluator.number(typed)))


def _state_table(page: Narrator, variable: Variable, cases: list[Case], about: dict[str, object]) -> None:
    network, name = page.network, variable.name
    all_bernoulli = all(isinstance(case.law, Parametric) for case in cases)
    listed = list(cases[0].law.rows) if variable.has_density and isinstance(cases[0].law, Tabulated) else None
    values = listed or list(network.values(name) or variable.listed)
    if variable.is_proposition or all_bernoulli:
        values = [value for value in values if value == 1]
    if len(cases) > 1 and all(len(n.variables_in(*case.condition)) == len(case.condition) for case in cases):
        cases = _in_truth_table_order(page, variable, cases)
    first = cases[0].law
    if len(cases) == 1 and isinstance(first, Tabulated) and first.shape == "equal" and len(values) > 3:
        share = chain(
            n.Probability((n.AnyValue(name),), cases[0].condition, True), first.probability(values[0])
        )
        shown = _shortened(tuple(network.shown(name, value) for value in values))
        page.say(
            "equally_likely",
            values=shown.items,
            count=len(values),
            chains=[share],
            condition=cases[0].condition,
            **about,
        )
        return
    places = abridged(len(values), [], MOST_ROWS)
    rows = [
        (
            case.condition,
            [None if place is None else _entry(page, variable, case, values[place]) for place in places],
        )
        for case in cases[: _MOST_CASES * 4]
    ]
    page.say(
        "entries",
        values=[None if place is None else network.shown(name, values[place]) for place in places],
        outcomes=[None if place is None else network.statement(name, values[place]) for place in places],
        rows=rows,
        omitted=len(cases) - len(rows),
        deciding=n.variables_in(*(event for case in cases for event in case.condition)),
        cells=[_case_cells(page, cases, case) for case in cases[: len(rows)]],
        heading=n.Probability(
            (n.AnyValue(name),),
            cases[0].condition if len(cases) == 1 else tuple(map(n.AnyValue, variable.parents)),
            density=not variable.is_proposition,
        ),
        is_boolean=len(values) == 1 and (variable.is_proposition or all_bernoulli),
        **about,
    )


def _settled_values(page: Narrator, case: Case) -> Facts | None:
    """The case as one value for each variable in it, if it is that simple."""
    names = n.variables_in(*case.condition)
    if len(names) != len(case.condition) or any(name.index == n.RUNNING for name in names):
        return None
    facts = []
    for name, event in zip(names, case.condition, strict=True):
        if n.variables_in(event) != (name,) or any(n.find(event, n.Counter)):
            return None
        meeting = [
            value for value in page.network.values(name) or () if page.evaluator.truth(event, {name: value})
        ]
        if len(meeting) != 1:
            return None
        facts.append(fixing(page.network, name, meeting[0]))
    return tuple(facts)


def _in_truth_table_order(page: Narrator, variable: Variable, cases: list[Case]) -> list[Case]:
    deciding = n.variables_in(*(event for case in cases for event in case.condition))

    def place(case: Case) -> list[int]:
        values = pinned(_settled_values(page, case) or ())
        return [
            list(page.network.values(name) or ()).index(values[name]) if name in values else 0
            for name in deciding
        ]

    return sorted(cases, key=place)


def _case_cells(page: Narrator, cases: list[Case], case: Case) -> list[n.Node] | None:
    """The case as one cell for each parent, for a truth table."""
    deciding = n.variables_in(*(event for each in cases for event in each.condition))
    values = pinned(_settled_values(page, case) or ())
    if set(values) != set(deciding):
        return None
    return [
        (n.TRUE if values[name] == 1 else n.FALSE)
        if page.network[name].is_proposition
        else page.network.shown(name, values[name])
        for name in deciding
    ]


def state_observations(page: Narrator, facts: Facts, *, again: bool) -> None:
    if others := tuple(fact for fact in facts if not isinstance(fact, Sample)):
        page.say("observed", events=page.symbol(Query(others)).event, again=again)
    for sample in (fact for fact in facts if isinstance(fact, Sample)):
        statistics = page.engine.factors.statistics(sample)
        given = [
            (
                kind,
                definition(statistics.sum_of(term) if kind == "sum" else statistics.mean)
                if term == sample.member and kind != "sd"
                else value,
            )
            if kind == "sd" or term == sample.member
            else ("formula", chain(_summary_symbol(page, sample, kind, term), value))
            for kind, term, value in sample.summary
        ]
        page.say(
            "sample",
            members=sample.event,
            count=definition(sample.count),
            items=_shortened(sample.items).items if sample.items else (),
            given=given,
            chains=_derived_statistics(page, sample),
            again=again or bool(others),
        )


def _summary_symbol(page: Narrator, sample: Sample, kind: str, term: n.Node) -> n.Node:
    total = page.engine.factors.statistics(sample).big("sum", term)
    return total if kind == "sum" else n.Product((n.Quotient(build.ONE, sample.count), total))


def _derived_statistics(page: Narrator, sample: Sample) -> list[Chain]:
    """The statistics that the likelihood uses and that were not given, each with its working."""
    statistics, member = page.engine.factors.statistics(sample), sample.member
    laws = [case.law for case in page.network[n.Random(sample.sequence, n.RUNNING)].cases]
    joints = [statistics.joint(law) for law in laws if isinstance(law, Parametric)]
    used = dict.fromkeys(named for joint in joints for named in n.find(joint, n.Named, shown=True))
    typed = {(kind, term): value for kind, term, value in sample.summary}
    chains = []
    for named in sorted(used, key=lambda named: named != statistics.mean):
        symbol, working = named.symbol, None
        if named.meaning == symbol or named.meaning in typed.values() and named.meaning.at:
            continue
        if symbol == statistics.mean_symbol:
            total = statistics.sum_of(member)
            working = n.Quotient(total, sample.count)
            if sample.items and len(sample.items) <= 12:
                chains.append(
                    chain(
                        named, n.Quotient(build.plus(sample.items), build.put_in(sample.count)), named.meaning
                    )
                )
                continue
        elif not isinstance(symbol, n.Big) or symbol.operator != "sum":
            continue
        elif sample.items and len(sample.items) <= (12 if symbol.body == member else 6):
            working = build.plus(
                build.put_in(build.substitute(symbol.body, {member: item})) for item in sample.items
            )
        elif symbol.body == member and ("mean", member) in typed:
            working = build.times([sample.count, statistics.mean])
        elif named == statistics.spread and ("sd", member) in typed:
            working = build.times(
                [build.minus(sample.count, build.ONE), n.Power(typed["sd", member], build.TWO)]
            )
        elif named == statistics.spread:
            squares = statistics.sum_of(n.Power(member, build.TWO))
            working = build.minus(squares, build.times([sample.count, n.Power(statistics.mean, build.TWO)]))
        chains.append(chain(named, working, working and build.put_in(working), named.meaning))
    return chains
