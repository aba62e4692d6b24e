"""A density reduced to a constant and a map from statistic to coefficient."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import sympy
from sympy import Expr, Mul, S

from symbayes.exact import special

THETA = sympy.Dummy("theta")
"""The variable of every kernel."""

STATISTICS = {
    "log_x": sympy.log(THETA),
    "log_complement": sympy.log(1 - THETA),
    "x_squared": THETA**2,
    "x": THETA,
    "reciprocal": 1 / THETA,
}


_log = lru_cache(maxsize=64)(sympy.log)


class Kernel(NamedTuple):
    """constant · exp(Σ coefficient · statistic). The constant is kept as (base, exponent) pairs."""

    powers: tuple[tuple[Expr, Expr], ...]
    coefficients: Mapping[Expr, Expr]

    @property
    def constant(self) -> Expr:
        return Mul(*(special.power(base, exponent) for base, exponent in self.powers))


@lru_cache(maxsize=256)
def kernel_of(density: Expr) -> Kernel:
    """Collect the exponents of a product in THETA."""
    powers: list[tuple[Expr, Expr]] = []
    collected: dict[Expr, list[Expr]] = defaultdict(list)
    for base, exponent in _powers(density, S.One):
        if not _varies(base) and not _varies(exponent):
            powers.append((base, exponent))
            continue
        if not _varies(exponent):
            collected[_log(base)].append(exponent)
            continue
        for statistic, coefficient in expand_in_theta(exponent).items():
            if _varies(base):
                collected[statistic * _log(base)].append(coefficient)
            elif statistic is S.One:
                powers.append((base, coefficient))
            else:
                collected[statistic].append(coefficient * _log(base))
    coefficients = {statistic: sum(parts[1:], parts[0]) for statistic, parts in collected.items()}
    return Kernel(
        tuple(powers), {statistic: total for statistic, total in coefficients.items() if total != 0}
    )


def _varies(value: Expr) -> bool:
    return value is THETA or any(map(_varies, value.args))


def _powers(value: Expr, exponent: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The factors of value^exponent, with each base as near to θ or 1 - θ as it goes."""
    if value is THETA or not _varies(value):
        yield value, exponent
    elif value.is_Mul:
        for factor in value.args:
            yield from _powers(factor, exponent)
    elif value.is_Pow or isinstance(value, sympy.exp):
        yield from _powers(value.base, value.exp * exponent)
    elif not value.is_Add:
        yield value, exponent
    elif set(terms := expand_in_theta(value)) == {S.One, THETA}:
        yield terms[S.One], exponent
        yield 1 + terms[THETA] / terms[S.One] * THETA, exponent
    elif (factored := sympy.factor(value)).is_Add:
        yield value, exponent
    else:
        yield from _powers(factored, exponent)


def expand_in_theta(value: Expr) -> dict[Expr, Expr]:
    """A sum as {function of θ: coefficient}. Unlike `expand`, it leaves the coefficients as they are."""
    if value is THETA:
        return {THETA: S.One}
    if not _varies(value):
        return {S.One: value}
    is_small_power = value.is_Pow and value.base.is_Add and value.exp.is_Integer and 1 < value.exp <= 4
    if value.is_Add:
        pairs = [pair for term in value.args for pair in expand_in_theta(term).items()]
    elif value.is_Mul or is_small_power:
        pairs = [(S.One, S.One)]
        for factor in value.args if value.is_Mul else [value.base] * int(value.exp):
            pairs = [(f * g, a * b) for g, b in expand_in_theta(factor).items() for f, a in pairs]
    else:
        return {value: S.One}
    terms: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for function, coefficient in pairs:
        terms[function] += coefficient
    return {function: coefficient for function, coefficient in terms.items() if coefficient != 0}
