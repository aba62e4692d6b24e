"""Conditional probabilities, from which every other quantity follows."""

from collections import defaultdict
from collections.abc import Iterable

from sympy import Add, Expr, Mul, S

from symbayes.errors import SymbayesError
from symbayes.exact.evaluate import Value
from symbayes.exact.simplify import neat
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.infer.factors import Factors
from symbayes.infer.graph import Graph
from symbayes.infer.regions import stretches
from symbayes.infer.sweep import State, Sweep, Unknown
from symbayes.infer.updating import Update
from symbayes.model.facts import Fact, Facts
from symbayes.model.network import Network


class Engine:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.evaluator = network.evaluator
        self.graph = Graph(network)
        self.factors = Factors(network)
        self._sweeps: dict[object, Sweep] = {}
        self._masses: dict[Sweep, Expr] = {}
        self._updates: dict[object, Update] = {}

    def sweep(self, facts: Iterable[Fact], fixed: Facts = (), keep: tuple[n.Random, ...] = ()) -> Sweep:
        weighed = tuple(fact for fact in dict.fromkeys(facts) if fact not in fixed)
        key = frozenset(weighed), frozenset(fixed), keep
        if key not in self._sweeps:
            self._sweeps[key] = Sweep(self.network, self.graph, self.factors, weighed, fixed, keep)
        return self._sweeps[key]

    def update(self, unknown: Unknown) -> Update:
        key = unknown.name, unknown.prior.form, unknown.prior.formulas, unknown.likelihoods
        if key not in self._updates:
            self._updates[key] = Update(unknown.name, unknown.prior, unknown.likelihoods, self.evaluator)
        return self._updates[key]

    def region(self, unknown: Unknown) -> list[tuple[Expr, Expr]]:
        support = self.update(unknown).prior.support
        return stretches(build.all_of(unknown.events), unknown.name, support, self.evaluator)

    def _is_possible(self, state: State) -> bool:
        return not any(
            self.update(u).is_impossible or (u.events and not self.region(u)) for u in state.unknowns
        )

    def possible(self, facts: Facts) -> bool:
        """Whether the facts have a probability or density above 0. Nothing is pruned, and nothing integrated."""
        return any(map(self._is_possible, self.sweep(facts).terms))

    def require_possible(self, facts: Facts, new: Facts) -> None:
        """Refuse conditions of probability 0, naming the first of the `new` ones that makes them so."""
        if self.possible(facts):
            return
        accepted = tuple(fact for fact in facts if fact not in new)
        for fact in new:
            if not self.possible((*accepted, fact)):
                others = "together with the other conditions" if self.possible((fact,)) else "in this model"
                raise SymbayesError(
                    f"{notation(fact.event)} is impossible {others}: it has probability 0, "
                    "so nothing can be conditioned on it; check the value and the distributions"
                )
            accepted += (fact,)

    def _integral(self, state: State) -> Expr:
        if not self._is_possible(state):
            return S.Zero
        updates = [(self.update(unknown), unknown) for unknown in state.unknowns]
        chances = (update.posterior.chance_within(self.region(u)) for update, u in updates if u.events)
        return Mul(*(update.evidence for update, _ in updates), *chances)

    def _mass(self, sweep: Sweep) -> Expr:
        if sweep not in self._masses:
            self._masses[sweep] = neat(Add(*(w * self._integral(state) for state, w in sweep.terms.items())))
        return self._masses[sweep]

    def probability(self, event: Facts, given: Facts) -> Expr:
        """P(event | given), or a density. A summary in the event leaves its unknown constant as a symbol."""
        given, fixed = self.graph.relevant((fact.vertex for fact in event), given)
        before, after = self.sweep(given, fixed), self.sweep(given + event, fixed)
        if (chance := self._chance_of_range(before, after)) is not None:
            return chance
        constants = (
            constant for sample, constant in after.constants.items() if sample not in before.constants
        )
        return neat(self._mass(after) / self._mass(before)) * Mul(*constants)

    def _chance_of_range(self, before: Sweep, after: Sweep) -> Expr | None:
        """The evidence, which may be huge, cancels where the event only narrows the range of one unknown."""
        if len(before.terms) != 1 or len(after.terms) != 1:
            return None
        ((was, weight),), ((now, new_weight),) = before.terms.items(), after.terms.items()
        if weight != new_weight or len(was.unknowns) != 1 or len(now.unknowns) != 1 or was.unknowns[0].events:
            return None
        (unknown,) = now.unknowns
        if not unknown.events or self.update(unknown) is not self.update(was.unknowns[0]):
            return None
        return neat(self.update(unknown).posterior.chance_within(self.region(unknown)))

    def joint(self, names: tuple[n.Random, ...], given: Facts) -> dict[tuple[Value, ...], Expr]:
        """The probability of each possible combination of finite variables, none of which is given."""
        given, fixed = self.graph.relevant(names, given)
        total = self._mass(self.sweep(given, fixed))
        parts: dict[tuple[Value, ...], list[Expr]] = defaultdict(list)
        for state, weight in self.sweep(given, fixed, names).terms.items():
            values = dict(state.values)
            parts[tuple(values[name] for name in names)].append(weight * self._integral(state))
        chances = {values: neat(Add(*terms)) / total for values, terms in parts.items()}
        return {
            values: chance if chance.is_number else neat(chance)
            for values, chance in chances.items()
            if chance != 0
        }
