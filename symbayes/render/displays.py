"""Laying chains of formulas out as the rows of a LaTeX display."""

from collections.abc import Sequence
from typing import NamedTuple

from symbayes.explain.steps import Chain
from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.render.breaking import Breaker
from symbayes.render.latex_math import LatexPrinter
from symbayes.render.widths import width

# The standard classes all have a line of at least this many em.
LINE = 32.4
_ROOM = LINE - 3.2
_WIDEST_ALIGNED_LEFT = 11.0
_WIDEST_UNBROKEN = 24.0


class Row(NamedTuple):
    latex: str
    ends_step: bool = True
    ends_chain: bool = False


def _is_value(node: n.Node) -> bool:
    return build.is_literal(node) or not (
        any(n.find(node, n.Sum)) or any(n.find(node, n.Name)) or any(n.find(node, n.Product))
    )


class Layout:
    def __init__(self, printer: LatexPrinter) -> None:
        self._printer = printer
        self._breaker = Breaker(printer)

    def on_one_line(self, chain: Chain) -> str:
        relations = ["", *map(self._printer.relation, chain.relations)]
        return "".join(
            sign + self._printer(side) for sign, side in zip(relations, chain.sides, strict=True)
        ) + self._where(chain)

    def in_sentence(self, chain: Chain) -> str:
        """TeX breaks a formula in a sentence only at some signs, so a long one is given more places."""
        whole = self.on_one_line(chain)
        if len(whole) < 40 or width(whole) < _WIDEST_UNBROKEN:
            return whole
        sides = (r"\allowbreak ".join(self._breaker.lines(side, _WIDEST_UNBROKEN)) for side in chain.sides)
        relations = ["", *map(self._printer.relation, chain.relations)]
        return "".join(sign + side for sign, side in zip(relations, sides, strict=True))

    def _where(self, chain: Chain) -> str:
        return f", \\quad {self._printer(chain.where)}" if chain.where else ""

    def rows(self, chains: Sequence[Chain], end: str) -> list[Row]:
        """One row with no & for a display that fits on a line."""
        is_brief = self._printer.style == "article" or all(all(map(_is_value, c.sides[2:])) for c in chains)
        single = r", \qquad ".join(map(self.on_one_line, chains)) + end
        if (is_brief or all(len(c.sides) == 1 for c in chains)) and width(single) <= _ROOM:
            return [Row(single, ends_chain=True)]
        left = max(width(self._printer(chain.sides[0])) for chain in chains)
        right = max((width(self._printer(side)) for chain in chains for side in chain.sides[1:]), default=0)
        hanging = left > _WIDEST_ALIGNED_LEFT and left + right + 2 > _ROOM
        rows = []
        for place, chain in enumerate(chains, 1):
            alone = hanging or len(chain.sides) == 1
            own = self._chain_rows(chain, None if alone else left)
            rows += [*own[:-1], Row(own[-1].latex + (end if place == len(chains) else ","), ends_chain=True)]
        return rows

    def _chain_rows(self, chain: Chain, left: float | None) -> list[Row]:
        """Aligned on the relation after a left side so wide, or with None hanging under the left side."""
        printer, style = self._printer, self._printer.style
        indent = r"\quad " if left is None else ""
        room = _ROOM - (1.0 if left is None else left) - 1.8
        if left is None:
            first, *others = self._breaker.lines(chain.sides[0], _ROOM - 2.5)
            rows = [Row(f"&{first}", False), *(Row(f"&\\qquad {line}", False) for line in others)]
            used = width(rows[-1].latex) - 2.8
        else:
            rows, used = [Row(f"{printer(chain.sides[0])} &")], -1.4
        previous = chain.sides[0]
        for place, (relation, side) in enumerate(zip(chain.relations, chain.sides[1:], strict=True)):
            sign, latex = printer.relation(relation), printer(side)
            by_terms = (
                style == "logic" and isinstance(side, n.Sum) and len(side.terms) <= 8 and width(latex) > 12
            )
            starts = place == 0 and left is not None
            may_share = place == 0 or style == "article" or (_is_value(side) and _is_value(previous))
            first, *others = (
                self._breaker.lines(side, room - 0.8, one_term_each=by_terms)
                if by_terms or width(latex) > room
                else [latex]
            )
            if starts or (may_share and not others and used + 1.4 + width(latex) <= room):
                rows[-1] = Row(rows[-1].latex + (sign.lstrip() if starts else sign) + first, not others)
                used += 1.4 + width(first)
            else:
                rows.append(Row(f"&{indent}{sign.lstrip()}{first}", not others))
                used = width(first)
            for count, line in enumerate(others, 1):
                rows.append(Row(f"&{indent}\\quad {{}}{line}", count == len(others)))
                used = room if by_terms else width(line) + 1
            previous = side
        if chain.where and used + width(self._where(chain)) > room:
            return [*rows[:-1], Row(rows[-1].latex + ",", False), Row(f"&\\qquad {printer(chain.where)}")]
        return [*rows[:-1], Row(rows[-1].latex + self._where(chain))]
