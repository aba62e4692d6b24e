"""Refusals: what is wrong, where, and what to write instead."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Position(NamedTuple):
    file: str
    line: int = 1
    column: int = 1


class SymbayesError(Exception):
    """Input that symbayes refuses. It prints as `file:line:column: message`."""

    def __init__(self, message: str, at: Position | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.at = at

    def __str__(self) -> str:
        if self.at is None:
            return self.message
        return f"{self.at.file}:{self.at.line}:{self.at.column}: {self.message}"


def unavailable(what: str, at: Position | None = None, instead: str = "") -> SymbayesError:
    """The refusal of something that the notation can say but this version cannot solve."""
    advice = f"; {instead}" if instead else ""
    return SymbayesError(f"{what} is not supported in this version{advice}", at)


@contextmanager
def located(at: Position | None) -> Iterator[None]:
    """Give `at` to any refusal raised inside that has no position of its own."""
    try:
        yield
    except SymbayesError as error:
        error.at = error.at or at
        raise
    except RecursionError:
        raise SymbayesError("this is nested too deeply; split it into simpler parts", at) from None


def listing(words: Iterable[str], conjunction: str = "or", most: int = 12) -> str:
    items = list(words)
    if len(items) > most:
        return ", ".join(items[:most]) + ", ..."
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A clause that offers the nearest known word, or nothing."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.7)
    return f"; did you mean {by_lower_case[close[0]]}?" if close else ""
