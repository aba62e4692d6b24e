"""Laying chains of formulas out as the rows of a LaTeX display."""

from collections.abc import Sequence
from typing import NamedTuple

from symbayes.explain.steps import Chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.render.breaking import Breaker
from symbayes.render.latex_math import BREAK, LatexPrinter
from symbayes.render.widths import width

# The standard classes all have a line of at least this many em.
LINE = 32.4
_ROOM = LINE - 2.6
_RELATION, _INDENT = 1.4, 1.0
_DEEPER = r"\quad "
_WIDEST_UNBROKEN = 10.0


class Row(NamedTuple):
    latex: str
    ends_step: bool = True
    ends_chain: bool = False


def _is_value(node: n.Node) -> bool:
    """Whether it is a result, with no arithmetic left to show."""
    if isinstance(node, n.Quotient) and not build.is_fraction(node):
        parts = {type(part) for part in n.find(node, n.Node, shown=True)}
        return n.Call in parts and parts <= {n.Quotient, n.Number, n.Call}
    return build.is_literal(node)


class Layout:
    def __init__(self, printer: LatexPrinter) -> None:
        self._printer = printer
        self._breaker = Breaker(printer)
        self._breakable = LatexPrinter(printer.style, printer.names, breakable=True)

    def _joined(self, chain: Chain, sides: Sequence[str]) -> str:
        relations = ["", *map(self._printer.relation, chain.relations)]
        return "".join(sign + side for sign, side in zip(relations, sides, strict=True)) + self._where(chain)

    def _where(self, chain: Chain) -> str:
        return f", \\quad {self._printer(chain.where)}" if chain.where else ""

    def in_sentence(self, chain: Chain) -> str:
        """TeX breaks a formula in a sentence only at some signs, so a long one is given more places."""
        plain = [self._flat(self._printer, side) for side in chain.sides]
        if any(side.count("\\frac") > 2 for side in plain):
            return r"\displaystyle " + self._joined(chain, [self.breakable(side) for side in chain.sides])
        if all(len(side) < 30 or width(side) < _WIDEST_UNBROKEN for side in plain):
            return self._joined(chain, plain)
        return self._joined(chain, [self.breakable(side) for side in chain.sides])

    def breakable(self, node: n.Node) -> str:
        latex = self._flat(self._breakable, node)
        if "\\left" not in latex and "\\frac" not in latex:
            return latex
        return f"{BREAK} ".join(self._breaker.lines(node, 2 * _WIDEST_UNBROKEN))

    @staticmethod
    def _flat(printer: LatexPrinter, node: n.Node) -> str:
        """A ratio of probabilities is too small to read as a fraction in a sentence."""
        with printer.script(
            any(n.find(part, n.Probability) for part in n.find(node, n.Quotient, shown=True))
        ):
            return printer(node)

    def rows(self, chains: Sequence[Chain], end: str) -> list[Row]:
        """One row with no & for a display that fits on a line."""
        printed = [[self._printer(side) for side in chain.sides] for chain in chains]
        is_brief = self._printer.style == "article" or all(all(map(_is_value, c.sides[2:])) for c in chains)
        single = r", \qquad ".join(map(self._joined, chains, printed)) + end
        if is_brief and width(single) <= _ROOM:
            return [Row(single, ends_chain=True)]
        left = max(width(sides[0]) for sides in printed)
        right = max((width(side) for sides in printed for side in sides[1:]), default=0)
        aligned = self._all_rows(chains, left, end) if left < _ROOM * 0.7 else None
        if aligned and (left + right + _RELATION + 0.4 <= _ROOM or left < 4):
            return aligned
        # Hanging the steps under the left side costs a line, and is worth it if it saves breaking them.
        hanging = self._all_rows(chains, None, end)
        return aligned if aligned and len(aligned) < len(hanging) and not _breaks_a_term(aligned) else hanging

    def _all_rows(self, chains: Sequence[Chain], left: float | None, end: str) -> list[Row]:
        rows = []
        for place, chain in enumerate(chains, 1):
            *own, last = self._chain_rows(chain, left if len(chain.sides) > 1 else None)
            rows += [*own, Row(last.latex + (end if place == len(chains) else ","), ends_chain=True)]
        return rows

    def _chain_rows(self, chain: Chain, left: float | None) -> list[Row]:
        """Aligned on the relation after a left side so wide, or with None hanging under the left side."""
        printer, style = self._printer, self._printer.style
        indent = r"\quad " if left is None else ""
        room = _ROOM - (_INDENT if left is None else left) - _RELATION - 0.4
        if left is None:
            first, *others = self._breaker.lines(chain.sides[0], _ROOM - 2.5)
            rows = [Row(f"&{first}", False), *(Row(f"&\\qquad {line}", False) for line in others)]
            used = width(rows[-1].latex) - _INDENT - _RELATION
        else:
            rows, used = [Row(f"{printer(chain.sides[0])} &")], -_RELATION
        for place, (relation, side) in enumerate(zip(chain.relations, chain.sides[1:], strict=True)):
            sign, size = printer.relation(relation), width(printer(side))
            by_terms = style == "logic" and isinstance(side, n.Sum) and len(side.terms) <= 8 and size > 14
            first, *others = self._breaker.lines(
                side, room if size <= room else room - 0.4, one_term_each=by_terms
            )
            starts = place == 0 and left is not None
            closes = _is_value(side) and _is_value(chain.sides[place])
            may_share = closes or (style == "article" and place > 0) or len(chain.sides) == 2
            if starts or (may_share and not others and used + _RELATION + size <= room):
                rows[-1] = Row(rows[-1].latex + (sign.lstrip() if starts else sign) + first, not others)
                used += _RELATION + size
            else:
                rows.append(Row(f"&{indent}{sign.lstrip()}{first}", not others))
                used = size
            for count, line in enumerate(others, 1):
                is_inside_term = isinstance(side, n.Sum) and not line.startswith(("+", "-"))
                rows.append(
                    Row(f"&{indent}{_DEEPER * is_inside_term}\\quad {{}}{line}", count == len(others))
                )
                used = room
        if chain.where and used + width(self._where(chain)) > room:
            return [*rows[:-1], Row(rows[-1].latex + ",", False), Row(f"&\\qquad {printer(chain.where)}")]
        return [*rows[:-1], Row(rows[-1].latex + self._where(chain))]


def _breaks_a_term(rows: list[Row]) -> bool:
    return any(
        "\\quad {}" in row.latex and not row.latex.partition("\\quad {}")[2].startswith(("+", "-"))
        for row in rows
    )
