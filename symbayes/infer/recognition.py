"""Naming a kernel's family from its support and its statistics. There is no table of conjugate pairs."""

from collections.abc import Iterator
from functools import cache

from sympy import Expr, Integer, S

from symbayes.errors import SymbayesError
from symbayes.exact.evaluate import Evaluator
from symbayes.exact.simplify import neat
from symbayes.families import FAMILIES
from symbayes.families.family import Family, Form, formula
from symbayes.formula import nodes as n
from symbayes.infer.fitted import Fitted
from symbayes.infer.kernels import STATISTICS, Kernel


@cache
def statistics_of(form: Form) -> tuple[str, ...]:
    used = {name.text for text in form.from_kernel.values() for name in n.find(formula(text, {}), n.Name)}
    return tuple(name for name in STATISTICS if name in used)


def _candidates(like: Fitted | None) -> Iterator[tuple[Family, Form]]:
    """The prior's own form first, and then the most general families."""
    if like:
        yield like.family, like.form
    for family in sorted(FAMILIES.values(), key=lambda family: -len(family.forms[0].parameters)):
        yield family, family.forms[0]


def fits(form: Form, kernel: Kernel) -> bool:
    return bool(form.from_kernel) and set(kernel.coefficients) <= {STATISTICS[s] for s in statistics_of(form)}


def read_off(form: Form, kernel: Kernel, evaluator: Evaluator) -> dict[str, Expr]:
    """The parameters that give the form this kernel."""
    coefficients: dict[n.Node, Expr] = {
        n.Name(name): kernel.coefficients.get(STATISTICS[name], S.Zero) for name in statistics_of(form)
    }
    return {
        name: neat(evaluator.number(formula(text, {}), coefficients))
        for name, text in form.from_kernel.items()
    }


def recognise(
    kernel: Kernel, support: tuple[Expr, Expr], evaluator: Evaluator, like: Fitted | None = None
) -> Fitted | None:
    """The distribution with this kernel, or None if no family has it."""
    improper = None
    for family, form in _candidates(like):
        if fits(form, kernel) and support == tuple(
            evaluator.number(formula(end, {})) for end in form.support
        ):
            if fitted := _proper(family, form, kernel, evaluator):
                return fitted
            improper = improper or family
    if improper:
        raise SymbayesError(f"this is an improper {improper.words} kernel: its integral is infinite")
    return None


def _proper(family: Family, form: Form, kernel: Kernel, evaluator: Evaluator) -> Fitted | None:
    """Matching is not enough: Beta(0, 5) matches too."""
    try:
        parameters = read_off(form, kernel, evaluator)
    except SymbayesError:
        return None
    holds = evaluator.assumptions.holds
    verdicts = (
        holds(parameters[parameter.name], sign, Integer(bound))
        for parameter in form.parameters
        for sign, bound in parameter.domain.conditions
    )
    real = not any(value.has(S.ImaginaryUnit) for value in parameters.values())
    return Fitted(family, form, parameters, evaluator) if real and False not in verdicts else None
