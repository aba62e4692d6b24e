"""The distribution of a variable under some conditions, and its summaries."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy
from sympy import Add, Expr, S

from symbayes.errors import SymbayesError, unavailable
from symbayes.exact.evaluate import Evaluator, Value
from symbayes.exact.simplify import neat
from symbayes.exact.writing import Writer
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.infer.engine import Engine
from symbayes.infer.fitted import Fitted
from symbayes.infer.updating import Update
from symbayes.model.facts import Facts, Holds, fixing, pinned
from symbayes.model.laws import Parametric, Tabulated


@dataclass(frozen=True)
class Finite:
    probabilities: Mapping[Value, Expr]
    evaluator: Evaluator
    name: str = "Finite"

    def __str__(self) -> str:
        write = Writer(self.evaluator.assumptions)
        if self.name != "Finite":
            return f"{self.name}({notation(write(*self.parameters.values()))})"
        rows = (f"{notation(write(value))}: {notation(write(p))}" for value, p in self.probabilities.items())
        return "{" + ", ".join(rows) + "}"

    @property
    def parameters(self) -> Mapping[str, Value]:
        if self.name == "Point":
            return {"value": next(iter(self.probabilities))}
        return {"p": self.probabilities.get(S.One, S.Zero)} if self.name == "Bernoulli" else {}

    def parameter(self, name: str) -> Value:
        if name not in self.parameters:
            raise SymbayesError(f"this distribution is a table and has no {name}; ask for P(x = value)")
        return self.parameters[name]

    @property
    def numbers(self) -> list[tuple[Expr, Expr]]:
        for value in self.probabilities:
            if isinstance(value, str):
                raise SymbayesError(
                    f"this needs numbers, but {value} is a label; ask for its mode or posterior"
                )
        return list(self.probabilities.items())

    def summary(self, kind: str) -> Expr:
        mean = _sum_of_products([(value, chance) for value, chance in self.numbers])
        if kind == "mean":
            return mean
        return neat(_sum_of_products([(value**2, chance) for value, chance in self.numbers]) - mean**2)

    def modes(self) -> tuple[Value, ...]:
        best: list[Value] = []
        for value, chance in self.probabilities.items():
            if not best or self.evaluator.compare(chance, ">", self.probabilities[best[0]]):
                best = [value]
            elif self.evaluator.compare(chance, "=", self.probabilities[best[0]]):
                best.append(value)
        return tuple(best)

    def quantile(self, level: Expr) -> Expr:
        *rows, (greatest, _) = sorted(self.numbers, key=lambda row: row[0])
        reached = S.Zero
        for value, chance in rows:
            reached += chance
            if self.evaluator.compare(reached, ">=", level):
                return value
        return greatest


def _sum_of_products(pairs: list[tuple[Expr, Expr]]) -> Expr:
    """Σ value · probability, over the probabilities' common denominator."""
    over: dict[Expr, list[Expr]] = defaultdict(list)
    for value, chance in pairs:
        factors = sympy.Mul.make_args(chance)
        below = sympy.Mul(*(f for f in factors if f.is_Pow and f.base.is_Add and f.exp == -1))
        over[below].append(value * (chance / below))
    return neat(Add(*(Add(*terms) * below for below, terms in over.items())))


class Component(NamedTuple):
    case: Facts
    weight: Expr
    distribution: "Distribution"


@dataclass(frozen=True)
class Mixture:
    components: tuple[Component, ...]
    name = "Mixture"

    @property
    def parameters(self) -> Mapping[str, Value]:
        return {}

    def parameter(self, name: str) -> Value:
        case = notation(build.all_of(fact.event for fact in self.components[-1].case))
        raise SymbayesError(f"a mixture has no {name}; ask about one part, as in posterior(... | {case})")

    def summary(self, kind: str) -> Expr:
        means = [(part.distribution.summary("mean"), part.weight) for part in self.components]
        if kind == "mean":
            return _sum_of_products(means)
        if kind != "variance":
            raise unavailable(f"the {kind} of a mixture", instead="condition on one of its cases")
        squares = [
            (p.distribution.summary(kind) + m**2, w) for p, (m, w) in zip(self.components, means, strict=True)
        ]
        return neat(_sum_of_products(squares) - _sum_of_products(means) ** 2)

    def quantile(self, level: Expr) -> Expr:
        raise unavailable("a quantile of a mixture", instead="condition on one of its cases")


Distribution = Fitted | Finite | Mixture


def distribution_of(subject: n.Node, given: Facts, engine: Engine) -> Distribution:
    """The distribution of a variable, or of a formula in finite variables."""
    network, values = engine.network, pinned(given)
    name = build.meaning_of(subject)
    hidden = tuple(variable for variable in n.variables_in(subject) if variable not in values)
    if not hidden:
        return Finite({engine.evaluator.value(subject, values): S.One}, engine.evaluator, "Point")
    if not isinstance(name, n.Random):
        if any(network.values(variable) is None for variable in hidden):
            raise unavailable("the distribution of a formula in continuous or unbounded variables")
        return _finite(subject, hidden, given, engine)
    relevant = engine.graph.relevant([name], given).facts
    if not network[name].has_density:
        return _discrete(name, relevant, engine)
    if switches := switches_of(name, relevant, engine):
        return _mixture(name, switches, relevant, engine)
    if isinstance(engine.factors.law(name, values), Tabulated):
        return _finite(name, hidden, relevant, engine)
    return update_of(name, relevant, engine).posterior


def switches_of(name: n.Random, given: Facts, engine: Engine) -> tuple[n.Random, ...]:
    """The hidden finite variables that decide which kernel a continuous or unbounded variable has."""
    graph, values = engine.graph, pinned(given)
    vertices = graph.with_ancestors([name, *(fact.vertex for fact in given)])
    touching = [vertex for vertex in vertices if vertex == name or name in graph.parents(vertex)]
    around = (other for vertex in touching for other in (*graph.parents(vertex), vertex) if other != name)
    hidden = (other for other in around if isinstance(other, n.Random) and other not in values)
    return tuple(other for other in dict.fromkeys(hidden) if engine.network.values(other) is not None)


def update_of(name: n.Random, given: Facts, engine: Engine) -> Update:
    """The one prior and likelihood of a continuous variable whose switches are all given."""
    facts, fixed = engine.graph.relevant([name], given)
    is_reached = any(name in engine.graph.ancestors(fact.vertex) for fact in facts)
    sweep = engine.sweep(facts, fixed, keep=() if is_reached else (name,))
    found = [unknown for state in sweep.terms for unknown in state.unknowns if unknown.name == name]
    if len({engine.update(unknown) for unknown in found}) != 1 or any(unknown.events for unknown in found):
        what = f"the distribution of {notation(name)} given a range of values"
        raise unavailable(what, instead="ask for a probability, or observe an exact value")
    return engine.update(found[0])


def _discrete(name: n.Random, given: Facts, engine: Engine) -> Distribution:
    values, variable = pinned(given), engine.network[name]
    parents = [parent for parent in variable.parents if parent not in values]
    if any(engine.network[parent].has_density for parent in parents) and set(
        engine.network.values(name) or "x"
    ) - {0, 1}:
        raise unavailable("a whole predictive distribution", instead=f"ask for P({notation(name)} = ...)")
    informed = any(name in engine.graph.ancestors(fact.vertex) for fact in given)
    if not parents and not informed:
        law = engine.factors.law(name, values)
        if isinstance(law, Parametric) and law.family.name != "Bernoulli":
            return Fitted.of(law, values, engine.evaluator)
    if engine.network.values(name) is not None:
        return _finite(name, (name,), given, engine)
    if not informed and (switches := switches_of(name, given, engine)):
        return _mixture(name, switches, given, engine)
    raise unavailable(f"the distribution of {notation(name)}, which has infinitely many values,")


def _finite(subject: n.Node, hidden: tuple[n.Random, ...], given: Facts, engine: Engine) -> Finite:
    network, values = engine.network, pinned(given)
    joint = engine.joint(hidden, given)
    chances: dict[Value, Expr] = defaultdict(lambda: S.Zero)
    listed = network.values(hidden[0]) if len(hidden) == 1 else None
    for combination in [(value,) for value in listed if (value,) in joint] if listed else joint:
        chances[engine.evaluator.value(subject, values | dict(zip(hidden, combination, strict=True)))] += (
            joint[combination]
        )
    if not isinstance(subject, n.Random) and all(not isinstance(v, str) and v.is_number for v in chances):
        return Finite(dict(sorted(chances.items())), engine.evaluator)
    laws = [case.law for case in network[hidden[0]].cases]
    if (
        all(isinstance(law, Parametric) and law.family.name == "Bernoulli" for law in laws)
        and subject == hidden[0]
    ):
        return Finite(dict(chances), engine.evaluator, "Bernoulli")
    is_point = len(chances) == 1 and any(isinstance(law, Tabulated) and law.shape == "point" for law in laws)
    return Finite(dict(chances), engine.evaluator, "Point" if is_point else "Finite")


def as_table(name: n.Node, distribution: Distribution, given: Facts, engine: Engine) -> Distribution:
    """A count from a named family as a table, which its mode and quantiles are read from."""
    subject = build.meaning_of(name)
    if (
        not isinstance(distribution, Fitted)
        or distribution.family.continuous
        or not isinstance(subject, n.Random)
    ):
        return distribution
    if engine.network.values(subject) is None:
        raise unavailable("the mode or a quantile of a count with unboundedly many values")
    return _finite(subject, (subject,), given, engine)


def _mixture(name: n.Random, switches: tuple[n.Random, ...], given: Facts, engine: Engine) -> Distribution:
    components = []
    for combination, weight in engine.joint(switches, given).items():
        case = tuple(fixing(engine.network, *pair) for pair in zip(switches, combination, strict=True))
        components.append(Component(case, weight, distribution_of(name, given + case, engine)))
    return Mixture(tuple(components)) if len(components) > 1 else components[0].distribution


def is_range(fact: object, given: Facts, engine: Engine) -> bool:
    """Whether the fact is an event on a continuous variable that has not been given a value."""
    values = pinned(given)
    return isinstance(fact, Holds) and any(
        engine.network[v].has_density and v not in values for v in fact.variables
    )
