"""A member of a family, with exact values for its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sympy import Add, Expr, S

from symbayes.errors import SymbayesError, listing, unavailable
from symbayes.exact.evaluate import Evaluator, Values
from symbayes.exact.simplify import neat
from symbayes.exact.writing import Writer
from symbayes.families.family import Continuous, Family, Form, X, formula
from symbayes.formula import nodes as n
from symbayes.formula.printing import notation
from symbayes.model.laws import Parametric


@dataclass(frozen=True, repr=False)
class Fitted:
    family: Family
    form: Form
    parameters: Mapping[str, Expr]
    evaluator: Evaluator = field(compare=False)
    _evaluated: dict[str, Expr] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, law: Parametric, values: Values, evaluator: Evaluator) -> "Fitted":
        parameters = {name: neat(evaluator.number(node, values)) for name, node in law.arguments.items()}
        return cls(law.family, law.form, parameters, evaluator)

    def __repr__(self) -> str:
        write = Writer(self.evaluator.assumptions)
        parts = [
            ("" if place < self.family.unnamed else f"{name} = ") + notation(write(value))
            for place, (name, value) in enumerate(self.parameters.items())
        ]
        variant = [" = ".join(self.form.variant)] if self.form.variant else []
        return f"{self.family.name}({', '.join(parts + variant)})"

    @property
    def name(self) -> str:
        return self.family.name

    @cached_property
    def named_values(self) -> Values:
        return {n.Name(name): value for name, value in self.parameters.items()}

    def evaluate(self, text: str) -> Expr:
        if text not in self._evaluated:
            self._evaluated[text] = neat(self.evaluator.number(formula(text, {}), self.named_values))
        return self._evaluated[text]

    def parameter(self, name: str) -> Expr:
        if name in self.parameters:
            return self.parameters[name]
        if name in self.form.spellings:
            return self.evaluate(self.form.spellings[name])
        parts = listing(["family", *self.parameters, *self.form.spellings])
        advice = (
            f"write {name}(x)" if name in ("mean", "variance", "sd", "mode", "median") else f"ask for {parts}"
        )
        raise SymbayesError(f"{name} is not a parameter of this {self.family.words} distribution; {advice}")

    @cached_property
    def support(self) -> tuple[Expr, Expr]:
        return self.evaluate(self.form.support[0]), self.evaluate(self.form.support[1])

    def has(self, summary: str) -> bool | None:
        """Whether the form's formula for the mean, variance or mode applies; None if that is open."""
        try:
            return (
                bool(getattr(self.form, summary))
                and self.evaluate(self.form.valid_if.get(summary, "true")) == 1
            )
        except SymbayesError:
            return None

    def summary(self, kind: str) -> Expr:
        """The mean, variance or mode."""
        applies, condition = self.has(kind), self.form.valid_if.get(kind)
        if applies is None:
            write = Writer(self.evaluator.assumptions)
            own = formula(condition or "", {name: write(value) for name, value in self.parameters.items()})
            condition = notation(own)
            raise SymbayesError(
                f"the {kind} of {self} has a formula only if {condition}; make `assume` ensure that"
            )
        if not applies and kind == "mode":
            raise unavailable(f"the mode of {self}, whose density has no single finite peak,")
        if not applies:
            raise SymbayesError(f"{self} has no {kind}: it does not exist unless {condition}")
        return self.evaluate(getattr(self.form, kind))

    @cached_property
    def standard(self) -> tuple[Expr, ...]:
        """The parameters in the family's first form."""
        return tuple(map(self.parameter, self.family.forms[0].names))

    @property
    def functions(self) -> Continuous:
        assert self.family.continuous
        return self.family.continuous

    def quantile(self, level: Expr) -> Expr:
        return self.functions.quantile(*self.standard, level)

    def density(self, at: Expr) -> Expr:
        low, high = self.support
        if self.evaluator.compare(at, "<", low) or self.evaluator.compare(at, ">", high):
            return S.Zero
        return neat(self.evaluator.number(formula(self.form.density, {}), {**self.named_values, X: at}))

    def chance_within(self, stretches: list[tuple[Expr, Expr]]) -> Expr:
        """The probability of disjoint stretches of the support."""
        low, high = self.support

        def chance(start: Expr, end: Expr) -> Expr:
            if end == high:
                return S.One if start == low else self.functions.above(*self.standard, start)
            before = S.Zero if start == low else self.functions.below(*self.standard, start)
            return self.functions.below(*self.standard, end) - before

        return Add(*(chance(*stretch) for stretch in stretches))
