"""How much of a long table or list to print."""

from collections.abc import Iterable

MOST_ROWS = 24
MOST_LISTED = 15


def abridged(count: int, wanted: Iterable[int], most: int = MOST_ROWS) -> list[int | None]:
    """The places of the rows to show: both ends and the neighbours of those wanted. None marks a gap."""
    if count <= most:
        return list(range(count))
    near = {place + offset for place in wanted for offset in range(-2, 3)}
    kept = sorted(place for place in {0, 1, 2, count - 2, count - 1, *near} if 0 <= place < count)
    rows: list[int | None] = []
    for before, place in zip([-1, *kept], kept, strict=False):
        rows += [None, place] if place - before > 2 else range(before + 1, place + 1)
    return rows
