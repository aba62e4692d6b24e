"""Fitting a table to the line."""

import re
from collections.abc import Container

from symbayes.render.latex_math import BREAK
from symbayes.render.widths import text_width, width

# How much more fits on a line in smaller type with closer columns.
SMALLER_TYPE = 1.17
# Past this, long cells are wrapped before the type is made any smaller.
MOST_SHRUNK = 1.4
_GUTTER = 1.2


def _cell_width(latex: str, *, typewriter: bool) -> float:
    if box := re.match(r"\\parbox\{(.*?)em\}", latex):
        return float(box[1])
    pieces = latex.split("$") if "\\$" not in latex else ["", latex]
    words = sum(0.53 * len(text) if typewriter else text_width(text) for text in pieces[::2])
    return words + sum(map(width, pieces[1::2]))


def column_widths(cells: list[list[str]], bold: Container[int], *, typewriter: bool) -> list[float]:
    return [
        _GUTTER
        + max(
            _cell_width(text, typewriter=typewriter) * (1.15 if row in bold else 1)
            for row, text in enumerate(column)
        )
        for column in zip(*cells, strict=True)
    ]


def wrapped(breakable: str, room: float) -> str:
    """A formula as a cell of several lines."""
    longest = max(map(width, breakable.split(BREAK)))
    return f"\\parbox{{{max(room - _GUTTER, 1.1 * longest):.1f}em}}{{\\centering\\strut${breakable}$\\strut}}"


def in_blocks(rows: list[list[str]], widths: list[float], room: float) -> list[list[list[str]]]:
    """A wide table cut into blocks of even length that each repeat its first column."""
    columns = len(widths) - 1
    fitting = max(1, int((room - widths[0]) // max(widths[1:])))
    size = columns if sum(widths) <= room else -(-columns // -(-columns // fitting))
    return [[[row[0], *row[start : start + size]] for row in rows] for start in range(1, columns + 1, size)]
