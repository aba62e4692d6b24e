"""Checks on a declared variable: its cases cover everything once, and each is a distribution."""

from sympy import Add, Expr, Integer, S

from symbayes.errors import SymbayesError, located, unavailable
from symbayes.exact.assumptions import Bound, Limits
from symbayes.exact.evaluate import Value, Values
from symbayes.exact.writing import Writer, as_decimal
from symbayes.families.family import POSITIVE, PROBABILITY, Domain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.model.laws import Law, Parametric, Tabulated
from symbayes.model.network import Case, Network, Variable


def check_variable(variable: Variable, network: Network) -> None:
    """Members that differ, as through t[i], are checked one by one when they are first used."""
    if variable.uses_index and variable.name.index == n.RUNNING:
        return
    with located(variable.cases[0].at):
        deciding = n.variables_in(*(event for case in variable.cases for event in case.condition))
        for parent in deciding:
            if network.values(parent) is None:
                raise unavailable(f"a case on {notation(parent)}, which is not finite,")
        finite = [parent for parent in variable.parents if network.values(parent) is not None]
        checked: set[object] = set()
        used = {case.law: n.variables_in(*case.law.formulas) for case in variable.cases}
        for values in network.combinations(finite):
            case = _only_case(variable, values, deciding, network)
            key = (case.law, *(values.get(parent) for parent in used[case.law]))
            if key not in checked:
                checked.add(key)
                others = {
                    parent: _any_value(parent, values, network)
                    for parent in used[case.law]
                    if parent not in values
                }
                with located(case.at):
                    _LawCheck(variable, case, network, values | others).run(case.law)


def _describe(names: tuple[n.Random, ...], values: Values, network: Network) -> str:
    return ", ".join(notation(network.statement(name, values[name])) for name in names)


def _only_case(variable: Variable, values: Values, deciding: tuple[n.Random, ...], network: Network) -> Case:
    truth = network.evaluator.truth
    matching = [case for case in variable.cases if all(truth(event, values) for event in case.condition)]
    if len(matching) == 1:
        return matching[0]
    name, situation = notation(variable.name), _describe(deciding, values, network)
    if matching:
        message = (
            f"this case overlaps the one on line {matching[0].at.line}: both give {name} when {situation}"
        )
        raise SymbayesError(f"{message}; cover each possibility once", matching[1].at)
    line = f"P({name} | {situation}) = ..." if variable.is_proposition else f"{name} | {situation} ~ ..."
    raise SymbayesError(f"nothing gives {name} when {situation}; add {line}")


def _any_value(name: n.Random, values: Values, network: Network) -> Expr:
    """A symbol that ranges over all that a continuous or unbounded parent can be."""
    evaluator = network.evaluator
    ends: list[tuple[Expr, Expr, bool]] = []
    cases = network[name].cases
    for case in cases:
        deciding = n.variables_in(*case.condition)
        if set(deciding) <= set(values) and not all(
            evaluator.truth(event, values) for event in case.condition
        ):
            continue
        if isinstance(case.law, Tabulated):
            ends += [
                (point, point, False)
                for point in (evaluator.number(row.value) for row in case.law.rows.values())
            ]
        else:
            low, high = (
                unbounded if n.variables_in(end) else evaluator.number(end)
                for end, unbounded in zip(case.law.support, (-S.Infinity, S.Infinity), strict=True)
            )
            ends.append((low, high, case.law.is_continuous))
    low, high = ends[0][:2]
    for other_low, other_high, _ in ends[1:]:
        low = other_low if evaluator.compare(other_low, "<", low) else low
        high = other_high if evaluator.compare(other_high, ">", high) else high
    if low == high:
        return low
    low_bound, high_bound = (
        None if end.is_infinite else Bound(end, all(is_open for *reach, is_open in ends if end in reach))
        for end in (low, high)
    )
    whole = not network[name].has_density and all(point.is_integer for point, _, _ in ends)
    return evaluator.assumptions.bounded(notation(name), Limits(low_bound, high_bound, whole))


class _LawCheck:
    def __init__(self, variable: Variable, case: Case, network: Network, values: dict[n.Node, Value]) -> None:
        self._variable = variable
        self._case = case
        self._network = network
        self._values = values
        self._holds = network.evaluator.assumptions.holds

    def run(self, law: Law) -> None:
        if isinstance(law, Tabulated):
            self._table(law)
        elif law.moments:
            self._moments(law)
        else:
            for parameter in law.form.parameters:
                is_entry = law.family.name == "Bernoulli"
                role = "a probability" if is_entry else f"{parameter.name} of {law.family.name}"
                self._require(role, law.arguments[parameter.name], parameter.domain)
            for condition, refusal in law.form.requires.items():
                if not self._network.evaluator.truth(law.fill(condition), self._values):
                    raise SymbayesError(f"{refusal} in {law.family.name}")

    def _number(self, node: n.Node) -> Expr:
        return self._network.evaluator.number(node, self._values)

    def _table(self, law: Tabulated) -> None:
        amounts = {}
        for probability in law.formulas:
            self._require("a probability", probability, PROBABILITY)
            amounts[probability] = self._number(probability)
        total = Add(*(amounts[row.probability] for row in law.rows.values()))
        if not self._holds(total, "=", S.One):
            shown = (
                as_decimal(total) if total.is_Rational else Writer(self._network.evaluator.assumptions)(total)
            )
            case = f" when {notation(build.all_of(self._case.condition))}" if self._case.condition else ""
            weights = "" if self._variable.is_proposition else ", or use Weights({...}) for proportions"
            raise SymbayesError(
                f"the probabilities of {notation(self._variable.name)}{case} add up to {notation(shown)}, "
                f"not 1; correct them{weights}"
            )

    def _moments(self, law: Parametric) -> None:
        assert law.moments
        spread = "sd" if "sd" in law.moments else "variance"
        self._require(f"the {spread}", law.moments[spread], POSITIVE)
        low, high = map(self._number, law.support)
        words = f"greater than {low}" + ("" if high.is_infinite else f" and less than {high}")
        inside = Domain(words, ((">", int(low)), *([] if high.is_infinite else [("<", int(high))])))
        self._require(f"the mean of {law.family.name}", law.moments["mean"], inside)
        if not all(self._holds(self._number(node), ">", S.Zero) for node in law.arguments.values()):
            mean, given = notation(law.moments["mean"]), notation(law.moments[spread])
            raise SymbayesError(
                f"no {law.family.words} distribution is sure to have mean {mean} and {spread} {given}; "
                f"give a smaller {spread}",
                law.moments[spread].at,
            )

    def _require(self, role: str, node: n.Node, domain: Domain) -> None:
        value = self._number(node)
        verdicts = [self._holds(value, sign, Integer(bound)) for sign, bound in domain.conditions]
        verdicts += [not value.is_infinite, value.is_integer if domain.whole else True]
        if all(verdicts):
            return
        typed, parents = notation(node), n.variables_in(node)
        if value.is_number:
            worked_out = notation(as_decimal(value)) if value.is_Rational else str(value)
            cause = f"it is {typed}" if build.is_literal(node) else f"{typed} is {worked_out}"
            if parents:
                cause += f" when {_describe(parents, self._values, self._network)}"
            elif domain is PROBABILITY and isinstance(node, n.Number) and not node.percent and value <= 100:
                cause += f"; for a percentage write {typed}%"
        elif parents:
            cause = f"{typed} need not be; give {notation(parents[0])} a prior that keeps it so"
        else:
            cause = f"the assumptions do not ensure that of {typed}; add to `assume`"
        raise SymbayesError(f"{role} must be {domain.words}, but {cause}", node.at)
