"""Where a problem's text comes from."""

from os import PathLike
from pathlib import Path
from typing import BinaryIO

from symbayes import limits
from symbayes.errors import Position, SymbayesError

# A character takes at most four bytes.
_MOST_BYTES = 4 * limits.CHARACTERS


def read_source(problem: str | PathLike[str]) -> tuple[str, str]:
    """The text of a problem, and the name that messages give it."""
    if isinstance(problem, str):
        if problem.endswith(".bayes") and not set(problem) & set("\n;~=#"):
            raise SymbayesError(
                f"a string is the problem's own text; to read the file, pass Path({problem!r})"
            )
        return problem, "<problem>"
    try:
        with Path(problem).open("rb") as file:
            return read_stream(file, str(problem)), str(problem)
    except OSError as error:
        raise SymbayesError(f"this file cannot be read: {error.strerror}", Position(str(problem))) from None


def read_stream(stream: BinaryIO, name: str) -> str:
    data = stream.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise limits.past_limit("the problem", limits.CHARACTERS, "characters", Position(name))
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].split(b"\n")
        at = Position(name, len(before), len(before[-1]) + 1)
        raise SymbayesError("this file is not UTF-8 text; save it with the encoding UTF-8", at) from None
