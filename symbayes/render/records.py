"""Answers as JSON records."""

from typing import Any

from sympy import Expr

from symbayes.errors import located
from symbayes.exact import digits
from symbayes.exact.evaluate import Value
from symbayes.exact.special import NO_CLOSED_FORM
from symbayes.exact.writing import Writer
from symbayes.formula import nodes as n
from symbayes.formula.printing import Printer
from symbayes.infer.distributions import Distribution, Finite, Mixture
from symbayes.infer.quantities import Interval, Result, Ties
from symbayes.infer.questions import Solved

SIGNIFICANT_DIGITS = 15


class _Notation(Printer):
    def __init__(self, pi_is_declared: bool) -> None:
        self._pi_is_declared = pi_is_declared

    def _constant(self, node: n.Constant) -> str:
        return "(gamma(1/2)^2)" if node == n.PI and self._pi_is_declared else node.text


class Records:
    def __init__(self, solved: Solved) -> None:
        scope = solved.observations.scope
        self._solved = solved
        self._write = Writer(scope.evaluator.assumptions)
        self._print = _Notation(scope.declares("pi"))

    def answer(self) -> dict[str, Any]:
        ask = self._solved.ask
        with located(ask.at):
            return {
                "line": ask.at.line,
                "query": ask.query,
                **self._record(self._solved.value, self._solved.is_truth),
            }

    def _exact(self, value: Value, is_truth: bool = False) -> str | None:
        if is_truth:
            return "true" if value == 1 else "false"
        return (
            None
            if isinstance(value, Expr) and value.has(*NO_CLOSED_FORM)
            else self._print(self._write(value))
        )

    def _record(self, value: Result, is_truth: bool = False) -> dict[str, Any]:
        if isinstance(value, Interval):
            ends = {name: self._record(end) for name, end in value._asdict().items()}
            exact = [end["exact"] for end in ends.values()]
            return {"exact": f"[{', '.join(exact)}]" if all(exact) else None, "decimal": None, **ends}
        if isinstance(value, Ties):
            return {
                "exact": f"[{', '.join(str(self._exact(winner, is_truth)) for winner in value.winners)}]",
                "decimal": None,
            }
        if isinstance(value, Distribution):
            return self._distribution(value)
        return {"exact": self._exact(value, is_truth), "decimal": None if is_truth else decimal(value)}

    def _distribution(self, distribution: Distribution) -> dict[str, Any]:
        parameters = {name: self._record(value) for name, value in distribution.parameters.items()}
        details: dict[str, Any] = {}
        numbers = list(parameters.values())
        if isinstance(distribution, Finite):
            rows = distribution.probabilities.items()
            numbers = details["probabilities"] = [
                {"value": self._exact(value), **self._record(p)} for value, p in rows
            ]
        if isinstance(distribution, Mixture):
            details["components"] = [
                {
                    "case": ", ".join(self._print(fact.event) for fact in case),
                    "weight": self._record(weight),
                    **self._record(part),
                }
                for case, weight, part in distribution.components
            ]
        is_closed = not isinstance(distribution, Mixture) and all(number["exact"] for number in numbers)
        exact = str(distribution) if is_closed else None
        return {
            "exact": exact,
            "decimal": None,
            "family": distribution.name,
            "parameters": parameters,
            **details,
        }


def decimal(value: Value) -> str | None:
    if isinstance(value, str) or not value.is_number:
        return None
    if value.is_infinite:
        return "inf" if value > 0 else "-inf"
    rounded = digits.to_significant(value, SIGNIFICANT_DIGITS)
    return f"{rounded:f}" if -7 < rounded.adjusted() < SIGNIFICANT_DIGITS else f"{rounded:e}"
