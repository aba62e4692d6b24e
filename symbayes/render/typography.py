"""How a name is set: theta1 as θ₁, xbar as x̄, and a word as a word."""

import re
from functools import lru_cache
from typing import NamedTuple

from symbayes.formula import build
from symbayes.formula import nodes as n
from symbayes.formula.greek import LETTER_OF

_LETTER = "|".join([*sorted(LETTER_OF, key=len, reverse=True), "[A-Za-z]"])
_SYMBOL = re.compile(rf"({_LETTER})(?:_?(bar|hat))?(?:_(\w+)|([0-9]+)|(?<=[a-z]{{2}})([A-Z]))?")
_WORD = re.compile(r"(.*?\D)(?:(_bar)|_?([0-9]+))?")


class Spelling(NamedTuple):
    stem: str
    is_word: bool
    accent: str
    subscript: str


@lru_cache(maxsize=512)
def spelling(text: str) -> Spelling:
    # "what" and "chat" are words, not letters with hats.
    if text not in ("what", "chat", "that") and (symbol := _SYMBOL.fullmatch(text)):
        return Spelling(symbol[1], False, symbol[2] or "", symbol[3] or symbol[4] or symbol[5] or "")
    word = _WORD.fullmatch(text)
    assert word
    return Spelling(word[1].replace("_", " ").strip() or text, True, "bar" if word[2] else "", word[3] or "")


def is_numbered(label: n.Label) -> bool:
    """Whether a label is set like a symbol, as H0 and M1 are."""
    return bool(re.fullmatch(r"[A-Z]_?[0-9]+", label.text))


def names_itself(comparison: n.Compare) -> n.Node | None:
    """The value alone for H = H0, which is written H₀."""
    match comparison:
        case n.Compare((n.Name(name, None), n.Label(text) as label), ("=",)) if (
            is_numbered(label) and text[0] == name
        ):
            return label
    return None


def names_of(members: n.Members) -> tuple[n.Node, ...]:
    """x₁, x₂, x₃, or x₁, …, xₙ."""
    first, last = build.as_integer(members.first), build.as_integer(members.last)
    if first is not None and last is not None and last - first < 3:
        return tuple(n.Name(members.sequence, build.integer(place)) for place in range(first, last + 1))
    return n.Name(members.sequence, members.first), build.DOTS, n.Name(members.sequence, members.last)
