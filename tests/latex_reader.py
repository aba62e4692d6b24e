"""Reads printed LaTeX arithmetic as a person would, so that the printer's brackets can be tested."""

import re

import mpmath

_NOISE = re.compile(r"\\(left|right|biggl|biggr|bigg|displaystyle|notag|allowbreak|,)|\\q?quad|\{\}|\\\\|&")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|\\[a-zA-Z]+|\\%|\S")


def read(latex, values):
    latex = re.sub(r"\\resizebox\{.*?\}\{!\}\{\$(.*?)\$\}", r" \1 ", latex)
    # Spaces between digits do not show, so 2 3 must be read as the 23 that it looks like.
    reader = _Reader(
        _TOKEN.findall(
            re.sub(r"(?<=\d)(?<!\^\d) +(?=\d)", "", re.sub(r"\^(\d)", r"^{\1}", _NOISE.sub(" ", latex)))
        ),
        values,
    )
    value = reader.sum()
    assert reader.tokens == ["end"], reader.tokens
    return value


class _Reader:
    def __init__(self, tokens, values):
        self.tokens = [*tokens, "end"]
        self.values = values

    def accept(self, *tokens):
        return self.tokens.pop(0) if self.tokens[0] in tokens else None

    def sum(self):
        total = -self.term() if self.accept("-") else self.term()
        while sign := self.accept("+", "-"):
            total += self.term() if sign == "+" else -self.term()
        return total

    def term(self):
        value = self.power()
        while self.tokens[0] not in ("+", "-", ")", "}", "end"):
            if self.accept("/"):
                value /= self.power()
                assert self.tokens[0] in ("+", "-", ")", "}", "end"), "a/b c can be read in two ways"
            else:
                self.accept(r"\cdot", r"\times", "*")
                value *= self.power()
        return value

    def power(self):
        is_number, is_fraction = self.tokens[0][0].isdigit(), self.tokens[0] == r"\frac"
        value = self.atom()
        assert not (is_number and self.tokens[0] == r"\frac"), "this looks like a mixed number"
        if self.accept(r"\%"):
            value /= 100
        if self.accept("^"):
            assert not is_fraction, "the power would seem to belong to the numerator"
            value **= self.atom()
            value /= 100 if self.accept(r"\%") else 1
        return value

    def atom(self):
        token = self.tokens.pop(0)
        if token in "({":
            value = self.sum()
            assert self.accept(")" if token == "(" else "}")
            return value
        if token == r"\frac":
            return self.atom() / self.atom()
        if token in (r"\sqrt", r"\exp"):
            return getattr(mpmath, token[1:])(self.atom())
        return mpmath.mpf(token) if token[0].isdigit() else +mpmath.e if token == "e" else self.values[token]
