"""Python values as constants of a model."""

import numbers
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

import sympy

from symbayes import limits
from symbayes.errors import Position, SymbayesError
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.syntax.statements import Let
from symbayes.syntax.tokens import RESERVED, canonical_name


def constant(name: str, value: object) -> Let:
    at = Position(f"<keyword {name}>")
    if not name.isidentifier() or name in RESERVED:
        raise SymbayesError(f"{name!r} cannot name a constant; choose another word", at)
    return Let(at, canonical_name(name), _node(value, at))


def _node(value: object, at: Position) -> n.Node:
    if isinstance(value, str):
        return n.Label(value, at=at)
    if isinstance(value, bool):
        return n.TRUE if value else n.FALSE
    if isinstance(value, numbers.Rational):
        fraction = Fraction(int(value.numerator), int(value.denominator))
        return build.divide(
            _decimal(Decimal(fraction.numerator), at), _decimal(Decimal(fraction.denominator), at)
        )
    if isinstance(value, numbers.Real | Decimal | sympy.Float):
        # A float means the decimal that it prints as.
        return _decimal(Decimal(str(value)), at)
    if isinstance(value, list | tuple | range):
        return n.ListOf(tuple(_node(item, at) for item in value), at=at)
    if hasattr(value, "tolist"):
        # An array's own items print with its precision, where tolist() would widen a float32.
        is_array = isinstance(value, Iterable) and getattr(value, "ndim", 0) > 0
        return _node(list(value) if is_array else value.tolist(), at)  # type: ignore[call-overload]
    raise SymbayesError(
        f"a {type(value).__name__} cannot be a constant; pass a number, a label or a list", at
    )


def _decimal(value: Decimal, at: Position) -> n.Node:
    if value.is_nan():
        raise SymbayesError("NaN is not a number that can be calculated with; leave missing values out", at)
    if value.is_finite() and abs(value.adjusted()) > limits.TYPED_DIGITS:
        raise limits.past_limit("this number", limits.TYPED_DIGITS, "digits", at)
    size = n.INFINITY if value.is_infinite() else n.Number(value.copy_abs(), at=at)
    return n.Negative(size, at=at) if value < 0 else size
