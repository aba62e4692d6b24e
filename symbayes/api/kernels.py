"""`recognise`: SymPy in, a named distribution out."""

import sympy
from sympy import Expr, Symbol

from symbayes.errors import SymbayesError
from symbayes.exact.assumptions import Assumptions
from symbayes.exact.evaluate import Evaluator
from symbayes.infer import recognition
from symbayes.infer.fitted import Fitted
from symbayes.infer.kernels import THETA, kernel_of


def _exact(value: object) -> Expr:
    """A SymPy expression in which each float is the decimal that it prints as."""
    try:
        expression = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        expression = None
    if not isinstance(expression, Expr) or expression.has(sympy.I, sympy.nan, sympy.zoo):
        raise SymbayesError(f"a real SymPy expression or a number is needed, not {value!r}")
    return expression.xreplace(
        {number: sympy.Rational(repr(float(number))) for number in expression.atoms(sympy.Float)}
    )


def recognise(kernel: Expr, variable: Symbol, support: tuple[object, object]) -> Fitted:
    """The distribution whose density on `support` is proportional to `kernel`."""
    if isinstance(support, sympy.Interval):
        support = support.start, support.end
    if not isinstance(variable, Symbol) or not isinstance(support, tuple | list) or len(support) != 2:
        raise SymbayesError("write recognise(kernel, symbol, (low, high)), with a SymPy symbol")
    density, (low, high) = _exact(kernel), map(_exact, support)
    if density.free_symbols and variable not in density.free_symbols:
        raise SymbayesError(
            f"the kernel does not contain {variable}; symbols with other assumptions are other symbols"
        )
    if any(str(other) == str(variable) for other in density.free_symbols - {variable}):
        raise SymbayesError(f"the kernel has two different symbols named {variable}; use one")
    evaluator = Evaluator(Assumptions())
    collected = kernel_of(density.xreplace({variable: THETA}))
    found = recognition.recognise(collected, (low, high), evaluator)
    if found is None:
        raise SymbayesError(
            f"{density} on ({low}, {high}) is not the kernel of any family that symbayes knows"
        )
    # Every family that can be recognised has 1/2 in its support.
    signs = [base for base, exponent in collected.powers if base.is_negative and not exponent.is_even]
    if density == 0 or (signs and density.xreplace({variable: sympy.S.Half}).is_positive is False):
        raise SymbayesError(f"{density} is not positive on ({low}, {high}), so it is no density")
    return found
