"""The probability of one fact given its parents, as a formula. The formula shown is the formula used."""

from sympy import Dummy, Expr, S

from symbayes.errors import SymbayesError, listing, unavailable
from symbayes.exact.evaluate import Value, Values
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.model.facts import SUPPOSED, Equals, is_density
from symbayes.model.laws import Law, Parametric, Tabulated
from symbayes.model.network import Network
from symbayes.model.samples import Sample, variable_of
from symbayes.model.statistics import Joint, Statistics
from symbayes.model.validation import check_variable

_IMPOSSIBLE = Joint(build.ONE, build.ZERO)


class Factors:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._evaluator = network.evaluator
        self._checked = {variable.name for variable in network.declared}
        self._joints: dict[tuple[Sample, Law], Joint] = {}
        self._densities: dict[tuple[n.Random, Law], n.Node] = {}
        self._constants: dict[object, Expr] = {}
        self._missing: dict[n.Node, Expr] = {}
        self._statistics: dict[Sample, Statistics] = {}
        # For each constant that a summary leaves unknown: its sample, and its formula.
        self.unknown: dict[Expr, tuple[Sample, n.Node]] = {}

    def law(self, fact: Sample | n.Random, values: Values) -> Law:
        name = variable_of(fact)
        if name not in self._checked and self._network[n.Random(name.text, n.RUNNING)].uses_index:
            check_variable(self._network[name], self._network)
            self._checked.add(name)
        return self._network.case(name, values).law

    def statistics(self, sample: Sample) -> Statistics:
        if sample not in self._statistics:
            self._statistics[sample] = Statistics(
                sample, one_case=len(self._network[sample.declared].cases) == 1
            )
        return self._statistics[sample]

    def of(self, fact: Equals | Sample, values: Values) -> Joint:
        """In terms of the parents and of the variable itself. `values` has the finite parents."""
        law = self.law(fact.vertex, values)
        if isinstance(fact, Sample):
            if isinstance(law, Parametric) and not self._admits_sample(fact, law, values):
                return _IMPOSSIBLE
            if (fact, law) not in self._joints:
                self._joints[fact, law] = self.statistics(fact).split(law)
            return self._joints[fact, law]
        if law.is_continuous != is_density(fact, self._network):
            return _IMPOSSIBLE
        is_seen = fact.batch != SUPPOSED and self._network[fact.variable].has_one_support
        return Joint(build.ONE, self.density(fact.variable, fact.value, law, values, is_seen=is_seen))

    def density(
        self, name: n.Random, value: Value, law: Law, values: Values, *, is_seen: bool = False
    ) -> n.Node:
        if isinstance(law, Tabulated):
            # Equal values can be written differently once symbols or roots are involved.
            if (
                value not in law.rows
                and not isinstance(value, str)
                and (law.shape == "point" or not value.is_Rational)
            ):
                value = next((row for row in law.rows if self._evaluator.compare(row, "=", value)), value)
            return law.probability(value)
        if not self._admits(law, value, values, is_seen):
            return build.ZERO
        if (name, law) not in self._densities:
            self._densities[name, law] = law.density(name)
        return self._densities[name, law]

    def support(self, law: Parametric, values: Values) -> tuple[Expr, Expr]:
        for name in n.variables_in(*law.support):
            if name not in values:
                raise unavailable(f"a range of values that depends on the unknown {notation(name)}")
        low, high = (self._evaluator.number(end, values) for end in law.support)
        return low, high

    def _admits(
        self, law: Parametric, value: Value, values: Values, is_seen: bool, size: Expr = S.One
    ) -> bool:
        """Whether `size` members can add up to the value.

        A value in symbols that `is_seen`, where every hypothesis has the same support, must be possible.
        """
        if (
            isinstance(value, str)
            or value.is_infinite
            or (not law.is_continuous and value.is_integer is False)
        ):
            return False
        if not law.is_continuous and not value.is_integer and size == 1:
            raise SymbayesError(f"a count must be a whole number; write assume {value} count")
        low, high = self.support(law, values)
        limits = [(sign, end * size) for sign, end in ((">=", low), ("<=", high)) if not end.is_infinite]
        if is_seen:
            return all(self._evaluator.assumptions.holds(value, *limit) is not False for limit in limits)
        return all(self._evaluator.compare(value, *limit) for limit in limits)

    def _admits_sample(self, sample: Sample, law: Parametric, values: Values) -> bool:
        if sample.items is not None:
            is_seen = self._network[sample.declared].has_one_support
            return all(self._admits(law, value, values, is_seen) for value in sample.tally)
        total = sample.total(sample.member)
        return total is None or self._admits(law, total, values, True, sample.size)

    def unknown_constant(self, sample: Sample, formula: n.Node, values: Values) -> Expr:
        """One symbol for each distinct value that the unknown part of a summary's density can have."""
        if formula == build.ONE:
            return S.One
        names = n.variables_in(formula)
        if not set(names) <= set(values):
            raise self.insufficient(sample, formula)
        shown: dict[n.Name, n.Node] = {name: self._network.shown(name, values[name]) for name in names}
        key = self._evaluator.specialise(formula, shown)
        if (sample, key) not in self._constants:
            # Differently written constants may still be equal; with no rival there is nothing to work out.
            rivals = [constant for constant, (owner, _) in self.unknown.items() if owner is sample]
            same = (c for c in rivals if self._in_unknowns(self.unknown[c][1]) == self._in_unknowns(key))
            self._constants[sample, key] = next(same, None) or Dummy("c", positive=True)
            self.unknown.setdefault(self._constants[sample, key], (sample, key))
        return self._constants[sample, key]

    def _in_unknowns(self, formula: n.Node) -> Expr:
        missing = [named.symbol for named in n.find(formula, n.Named) if named.meaning == named.symbol]
        return self._evaluator.number(
            formula, {s: self._missing.setdefault(s, Dummy(positive=True)) for s in missing}
        )

    def missing(self, sample: Sample, formula: n.Node) -> str:
        """What the user would have to add to the summary."""
        x = sample.sequence

        def wording(symbol: n.Node) -> list[str]:
            match symbol:
                case n.Big("sum", n.Power(base, build.TWO)):
                    needs_mean = isinstance(base, n.Sum) and sample.total(sample.member) is None
                    return ["the mean"] * needs_mean + [f"sd or sum({x}^2)"]
                case n.Big("sum", body):
                    return [f"sum({notation(build.substitute(body, {sample.member: n.Name(x)}))})"]
                case n.Big(_, body):
                    return [f"sum(log({x}))" if body == sample.member else "the values themselves, as a list"]
            return ["the mean"]

        unknown = [named.symbol for named in n.find(formula, n.Named) if named.meaning == named.symbol]
        return listing(dict.fromkeys(words for symbol in unknown for words in wording(symbol)), "and")

    def insufficient(self, sample: Sample, formula: n.Node) -> SymbayesError:
        return SymbayesError(
            f"the summary of {sample.sequence} is not sufficient for this model; "
            f"also give {self.missing(sample, formula)}"
        )
