"""Titles, stories and questions: plain text, with mathematics between dollar signs."""

import re
from bisect import bisect_right
from itertools import accumulate, groupby
from typing import NamedTuple

from symbayes.errors import Position, unavailable
from symbayes.syntax.tokens import printable
from symbayes.syntax.user_math import check_math


class Span(NamedTuple):
    text: str
    is_math: bool
    at: Position


class Prose(NamedTuple):
    spans: tuple[Span, ...]

    def __str__(self) -> str:
        return "".join(f"${span.text}$" if span.is_math else span.text for span in self.spans)


_DOLLARS = re.compile(r"\\\$|(\$\$?)((?:\\.|[^$\\])+)\1(?!\d)")


def paragraphs_of(lines: list[tuple[str, Position]]) -> tuple[Prose, ...]:
    runs = groupby(lines, key=lambda line: bool(line[0]))
    return tuple(read_prose(list(run)) for has_text, run in runs if has_text)


def read_prose(lines: list[tuple[str, Position]]) -> Prose:
    texts = [printable(text, at) for text, at in lines]
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    text = " ".join(texts)

    def position(offset: int) -> Position:
        line = max(bisect_right(starts, offset, hi=len(lines)) - 1, 0)
        return lines[line][1]._replace(column=lines[line][1].column + offset - starts[line])

    spans: list[Span] = []
    done = offset = 0
    while found := _DOLLARS.search(text, offset):
        if found[1] and not _is_math(found[2]):
            offset = found.start() + 1
            continue
        spans.append(Span(text[done : found.start()], False, position(done)))
        if found[1]:
            check_math(found[2], position(found.start(2)))
        spans.append(Span(found[2] or "$", bool(found[1]), position(found.start())))
        done = offset = found.end()
    spans.append(Span(text[done:], False, position(done)))
    for span in spans:
        if not span.is_math and (placeholder := re.search(r"\{\{\s*[^\W\d]\w*\s*\}\}", span.text)):
            raise unavailable(f"the placeholder {placeholder[0]}", span.at, "type the value itself")
    return Prose(tuple(span for span in spans if span.text))


def _is_math(inside: str) -> bool:
    """Whether two dollar signs enclose mathematics, and are not the signs of two prices."""
    if inside == inside.strip():
        return not re.match(r"[\d.,]+ [a-z]{2,} |[,.;)]", inside)
    padded = inside[0].isspace() and inside[-1].isspace()
    return padded and bool(re.search(r"[\\^_=<>]|^\s+[^\W\d]\s+$", inside))
