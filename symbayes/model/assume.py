"""Reading `assume`: which names stay symbolic, and within what limits."""

from itertools import pairwise

import sympy
from sympy import S

from symbayes.errors import SymbayesError, located, unavailable
from symbayes.exact.assumptions import Bound, Limits
from symbayes.formula import nodes as n
from symbayes.model.scope import Scope
from symbayes.syntax.statements import Assume


def symbols_in(statements: list[Assume], scope: Scope) -> dict[str, n.Name]:
    """The names that the statements introduce, in the order that they are typed."""
    subjects = [name for statement in statements for name, _ in statement.kinds]
    compared = [name for s in statements for condition in s.conditions for name in n.find(condition, n.Name)]
    for name in [*subjects, *(name for name in compared if name.text not in scope.lets)]:
        if scope.declares(name.text):
            raise SymbayesError(f"{name.text} is declared twice; `assume` is only for symbols", name.at)
    names = sorted([*subjects, *compared], key=lambda name: name.at or ())
    return {name.text: name for name in names if not scope.declares(name.text)}


def declare_symbols(statements: list[Assume], symbols: dict[str, n.Name], scope: Scope) -> None:
    assumptions = scope.evaluator.assumptions
    counts = {name.text for statement in statements for name, kind in statement.kinds if kind == "count"}
    limits = {
        name: Limits(Bound(S.Zero, False), whole=True) if name in counts else Limits() for name in symbols
    }
    relations = []
    for smaller, larger, strict in (link for s in statements for c in s.conditions for link in _links(c)):
        free = [[x.text for x in n.find(side, n.Name) if x.text in symbols] for side in (smaller, larger)]
        if isinstance(larger, n.Name) and free == [[], [larger.text]]:
            _tighten(limits[larger.text], Bound(scope.evaluator.number(scope.resolve(smaller)), strict), 1)
        elif isinstance(smaller, n.Name) and free == [[smaller.text], []]:
            _tighten(limits[smaller.text], Bound(scope.evaluator.number(scope.resolve(larger)), strict), -1)
        else:
            relations.append((smaller, larger, strict))
    for name, within in limits.items():
        if within.low and within.high and not assumptions.holds(within.low.value, "<", within.high.value):
            raise SymbayesError(
                f"the conditions on {name} leave it no room to vary; loosen one", symbols[name].at
            )
        assumptions.declare(name, within)
    for smaller, larger, strict in relations:
        with located(smaller.at):
            low, high = (scope.evaluator.number(scope.resolve(side)) for side in (smaller, larger))
            if assumptions.holds(low, "<" if strict else "<=", high) is False:
                raise SymbayesError("this contradicts the other assumptions; remove one")
            if high.is_Symbol and not low.has(high):
                assumptions.relate(
                    high, Limits(Bound(low, strict), whole=bool(high.is_integer and low.is_integer))
                )
            elif low.is_Symbol and not high.has(low):
                assumptions.relate(low, Limits(limits[low.name].low if strict else None, Bound(high, strict)))
            else:
                raise unavailable("this form of assumption", instead="put one symbol alone on one side")


def _links(condition: n.Node) -> list[tuple[n.Node, n.Node, bool]]:
    """Each inequality as (smaller, larger, strict)."""
    assert isinstance(condition, n.Compare)
    if not set(condition.signs) <= {"<", "<=", ">", ">="}:
        raise SymbayesError("`assume` takes <, <=, > and >=; write `let` to fix a value", condition.at)
    return [
        (left, right, sign == "<") if "<" in sign else (right, left, sign == ">")
        for sign, (left, right) in zip(condition.signs, pairwise(condition.operands), strict=True)
    ]


def _tighten(limits: Limits, bound: Bound, direction: int) -> None:
    """Raise the lower limit (direction 1) or bring down the upper one (-1)."""
    if bound.value == -direction * S.Infinity:
        return
    if limits.whole:
        inward = direction * bound.value
        bound = Bound(direction * (sympy.floor(inward) + 1 if bound.strict else sympy.ceiling(inward)), False)
    old = limits.low if direction > 0 else limits.high
    if (
        old is None
        or direction * (bound.value - old.value) > 0
        or (bound.value == old.value and bound.strict)
    ):
        limits.low, limits.high = (bound, limits.high) if direction > 0 else (limits.low, bound)
