"""Conditional probabilities, from which every other quantity follows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sympy import Add, Expr, Mul, S

from symbayes import limits
from symbayes.errors import SymbayesError
from symbayes.exact.evaluate import Value
from symbayes.exact.simplify import neat, ratio
from symbayes.exact.special import digits_in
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
        """Whether the facts have a probability or density above 0. Nothing is pruned or integrated."""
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

    def _integrated(self, sweep: Sweep) -> Iterator[tuple[State, Expr]]:
        integrals = sum(bool(state.unknowns) for state in sweep.terms)
        if integrals > limits.INTEGRALS:
            raise limits.past_limit("this sum of integrals", limits.INTEGRALS, "terms")
        for state, weight in sweep.terms.items():
            term = weight * self._integral(state)
            if integrals > 1 and digits_in(term) * integrals > 5 * limits.DIGITS:
                raise limits.past_limit("this sum of integrals", 5 * limits.DIGITS, "digits in all")
            yield state, term

    def _mass(self, sweep: Sweep) -> Expr:
        if sweep not in self._masses:
            self._masses[sweep] = neat(Add(*(term for _, term in self._integrated(sweep))))
        return self._masses[sweep]

    def probability(self, event: Facts, given: Facts) -> Expr:
        """P(event | given), or a density. A summary in the event leaves its unknown constant as a symbol."""
        given, fixed = self.graph.relevant((fact.vertex for fact in event), given)
        before, after = self.sweep(given, fixed), self.sweep(given + event, fixed)
        if (chance := self._chance_of_range(before, after)) is not None:
            return chance
        if self._mass(before) == 0:
            raise SymbayesError("the conditions have probability 0 together; check them")
        constants = (
            constant for sample, constant in after.constants.items() if sample not in before.constants
        )
        return neat(ratio(self._mass(after), self._mass(before))) * Mul(*constants)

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

    def weights(
        self, names: tuple[n.Random, ...], event: Facts, given: Facts
    ) -> dict[tuple[Value, ...], Expr]:
        """P(names = values, event | given) for each combination of finite variables that has any.

        A constant that a summary leaves unknown is left out.
        """
        given, fixed = self.graph.relevant([*names, *(fact.vertex for fact in event)], given)
        total = self._mass(self.sweep(given, fixed))
        parts: dict[tuple[Value, ...], list[Expr]] = defaultdict(list)
        for state, term in self._integrated(self.sweep(given + event, fixed, names)):
            values = dict(state.values)
            parts[tuple(values[name] for name in names)].append(term)
        chances = {values: ratio(neat(Add(*terms)), total) for values, terms in parts.items()}
        return {values: p if p.is_number else neat(p) for values, p in chances.items() if p != 0}

    def joint(self, names: tuple[n.Random, ...], given: Facts) -> dict[tuple[Value, ...], Expr]:
        return self.weights(names, (), given)
