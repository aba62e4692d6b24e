"""The joint probability of some facts, as a finite sum of weighted kernels.

Variables are taken causes first. A finite one is summed out as soon as nothing later needs it;
a continuous one collects its likelihoods, to be integrated out by recognition.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import sympy
from sympy import Add, Expr, Integer, S

from symbayes import limits
from symbayes.errors import listing, unavailable
from symbayes.exact.evaluate import Value
from symbayes.exact.special import check_size
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.infer.factors import Factors
from symbayes.infer.graph import Graph
from symbayes.infer.regions import thresholds
from symbayes.model.facts import Equals, Facts, Holds, Vertex, pinned, shown_values
from symbayes.model.laws import Law, Parametric, Tabulated
from symbayes.model.network import Network
from symbayes.model.samples import Sample


class Unknown(NamedTuple):
    """A continuous variable that is still to be integrated out, where `events` hold."""

    name: n.Random
    prior: Parametric
    likelihoods: tuple[n.Node, ...] = ()
    events: tuple[n.Node, ...] = ()


class State(NamedTuple):
    values: tuple[tuple[n.Random, Value], ...] = ()
    unknowns: tuple[Unknown, ...] = ()


Weighted = Iterator[tuple[State, Expr]]


class Sweep:
    """`fixed` facts give values and no weight. The variables to `keep` are not summed out."""

    def __init__(
        self,
        network: Network,
        graph: Graph,
        factors: Factors,
        facts: Facts,
        fixed: Facts,
        keep: tuple[n.Random, ...],
    ) -> None:
        self._network, self._graph, self._factors = network, graph, factors
        self._evaluator = network.evaluator
        self._pinned = pinned(facts + fixed)
        self._shown = shown_values(facts + fixed)
        self._facts = {fact.vertex: fact for fact in facts}
        self._keep = keep
        self._order = graph.with_ancestors([*self._facts, *keep], known=[fact.vertex for fact in fixed])
        self._priors: dict[object, Parametric] = {}
        # The constant that each summary leaves unknown.
        self.constants: dict[Sample, Expr] = {}
        contradictory = any(
            self._pinned[f.variable] != f.value for f in facts + fixed if isinstance(f, Equals)
        )
        self.terms = {} if contradictory else self._run()

    def _run(self) -> dict[State, Expr]:
        last_use = {parent: place for place, v in enumerate(self._order) for parent in self._graph.parents(v)}
        terms = {State(): S.One}
        for place, vertex in enumerate(self._order):
            merged: dict[State, list[Expr]] = defaultdict(list)
            work = 0
            for state, weight in terms.items():
                for after, factor in self._visit(vertex, state):
                    work += 1
                    if work > limits.COMBINATIONS:
                        raise limits.past_limit(
                            "the sum over hidden variables", limits.COMBINATIONS, "combinations"
                        )
                    if factor != 0:
                        live = tuple(
                            v for v in after.values if last_use.get(v[0], 0) > place or v[0] in self._keep
                        )
                        merged[State(live, after.unknowns)].append(check_size(weight * factor))
            terms = {state: total for state, parts in merged.items() if (total := Add(*parts)) != 0}
        return terms

    def _visit(self, vertex: Vertex, state: State) -> Weighted:
        values = self._pinned | dict(state.values)
        fact = self._facts.get(vertex)
        if isinstance(fact, Holds):
            yield self._event(fact, state, values)
        elif fact is not None:
            unknown, known = self._factors.of(fact, values)
            if isinstance(fact, Sample) and known != build.ZERO:
                constant = self._factors.unknown_constant(fact, unknown, values)
                if (first := self.constants.setdefault(fact, constant)) != constant:
                    raise self._factors.insufficient(
                        fact, unknown if first == 1 else self._factors.unknown[first][1]
                    )
            yield self._weigh(known, state, values)
        elif isinstance(vertex, n.Random):
            yield from self._hidden(vertex, state, values)

    def _specialised(self, formula: n.Node, values: dict[n.Node, Value]) -> n.Node:
        names = [name for name in n.variables_in(formula) if name in values]
        shown: dict[n.Name, n.Node] = {
            x: self._shown.get(x) or self._network.shown(x, values[x]) for x in names
        }
        return self._evaluator.specialise(formula, shown) if shown else formula

    def _sole_unknown(
        self, formula: n.Node, state: State, values: dict[n.Node, Value]
    ) -> tuple[n.Node, int | None]:
        """The formula, and the place of the continuous unknown that it involves, if any."""
        if not state.unknowns or all(name in values for name in n.variables_in(formula)):
            return formula, None
        formula = self._specialised(formula, values)
        names = n.variables_in(formula)
        if len(names) > 1:
            what = f"a formula in several continuous unknowns ({listing(map(notation, names), 'and')})"
            raise unavailable(
                what, instead="give all but one of them a value, or ask for a density at one value"
            )
        return formula, next((place for place, u in enumerate(state.unknowns) if u.name in names), None)

    def _weigh(self, density: n.Node, state: State, values: dict[n.Node, Value]) -> tuple[State, Expr]:
        density, place = self._sole_unknown(density, state, values)
        if place is None:
            return state, self._evaluator.number(density, values)
        unknown = state.unknowns[place]
        if n.find(density, n.Compare):
            raise unavailable(f"a choice that depends on the continuous {notation(unknown.name)}")
        return _with_unknown(
            state, place, unknown._replace(likelihoods=(*unknown.likelihoods, density))
        ), S.One

    def _event(self, fact: Holds, state: State, values: dict[n.Node, Value]) -> tuple[State, Expr]:
        event, place = self._sole_unknown(fact.event, state, values)
        if place is None:
            return state, self._evaluator.number(event, values)
        unknown = state.unknowns[place]
        return _with_unknown(state, place, unknown._replace(events=(*unknown.events, event))), S.One

    def _hidden(self, name: n.Random, state: State, values: dict[n.Node, Value]) -> Weighted:
        law = self._factors.law(name, values)
        if isinstance(law, Parametric) and law.is_continuous:
            yield State(state.values, (*state.unknowns, Unknown(name, self._prior(name, law, values)))), S.One
            return
        own_events = [
            f.event for f in self._facts.values() if isinstance(f, Holds) and f.variables == (name,)
        ]

        def admitted(value: Value) -> bool:
            return all(self._evaluator.truth(event, {name: value}) for event in own_events)

        def taking(value: Value, recorded: Value) -> tuple[State, Expr]:
            density = self._factors.density(name, value, law, values)
            after = State((*state.values, (name, recorded)), state.unknowns)
            return self._weigh(density, after, values | {name: value})

        listed, beyond = self._values_to_list(name, law, values)
        yield from (taking(value, value) for value in listed if admitted(value))
        if beyond is not None and admitted(beyond):
            # One value stands for all those past the last threshold, with 1 minus the weight of the others.
            yield State((*state.values, (name, beyond)), state.unknowns), S.One
            for value in listed:
                after, factor = taking(value, beyond)
                yield after, -factor

    def _prior(self, name: n.Random, law: Parametric, values: dict[n.Node, Value]) -> Parametric:
        key = (law, *(values.get(parent) for parent in self._graph.parents(name)))
        if key not in self._priors:
            prior = law.changed(lambda argument: self._specialised(argument, values))
            if parents := n.variables_in(*prior.formulas):
                what = (
                    f"a continuous {notation(name)} with an unknown continuous parent {notation(parents[0])}"
                )
                raise unavailable(what, instead="give one of them a value")
            self._priors[key] = prior
        return self._priors[key]

    def _values_to_list(
        self, name: n.Random, law: Law, values: dict[n.Node, Value]
    ) -> tuple[list[Value], Value | None]:
        """The values to go through, and one that stands for all the rest if there are more."""
        if isinstance(law, Tabulated):
            return list(law.rows), None
        low, high = self._factors.support(law, values)
        children = [vertex for vertex in self._order if name in self._graph.parents(vertex)]
        events = [
            c.event for c in children if isinstance(c, Holds) and set(c.variables) - {name} <= set(values)
        ]
        last = high
        if self._network.values(name) is None and len(events) == len(children) and name not in self._keep:
            cuts = thresholds(build.all_of(events), name, values, self._evaluator) if events else []
            last = sympy.Min(high, sympy.floor(sympy.Max(low - 1, *cuts)))
        if not last.is_Integer:
            raise unavailable(f"a sum over all the values of {notation(name)}, which are not finitely many,")
        if last - low >= limits.VALUES:
            raise limits.past_limit(f"the sum over the values of {notation(name)}", limits.VALUES, "values")
        return [Integer(value) for value in range(int(low), last.p + 1)], None if last == high else last + 1


def _with_unknown(state: State, place: int, unknown: Unknown) -> State:
    return State(state.values, (*state.unknowns[:place], unknown, *state.unknowns[place + 1 :]))
