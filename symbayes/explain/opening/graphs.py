"""Where to draw each variable of a network: causes above their effects."""

from statistics import fmean
from typing import NamedTuple

from symbayes.formula import nodes as n
from symbayes.model.network import Network

_MOST_VARIABLES = 30


class Drawing(NamedTuple):
    names: list[n.Random]
    # Columns are centred on 0, and rows count down from 0.
    places: list[tuple[float, int]]
    arrows: list[tuple[int, int]]


def drawing_of(network: Network, *, always: bool) -> Drawing | None:
    """The graph, if it has more to show than one cause and its effects, or if `always`."""
    names = [variable.name for variable in network.declared]
    index = {name.text: place for place, name in enumerate(names)}
    parents = [list(dict.fromkeys(index[p.text] for p in variable.parents)) for variable in network.declared]
    rows: list[int] = []
    for own in parents:
        rows.append(1 + max((rows[parent] for parent in own), default=-1))
    is_finite = not any(variable.has_density for variable in network.declared)
    is_network = is_finite and network.is_network
    if not any(parents) or len(names) > _MOST_VARIABLES or not (is_network or always):
        return None
    for vertex in reversed(range(len(names))):
        if not parents[vertex] and (
            below := [rows[child] for child, own in enumerate(parents) if vertex in own]
        ):
            rows[vertex] = min(below) - 1
    columns: dict[int, float] = {}
    for row in range(max(rows) + 1):
        wanted = {
            v: fmean([columns[p] for p in parents[v]] or [len(names)])
            for v in range(len(names))
            if rows[v] == row
        }
        centre = fmean([place for vertex, place in wanted.items() if parents[vertex]] or [0])
        for place, vertex in enumerate(sorted(wanted, key=wanted.__getitem__)):
            columns[vertex] = round(2 * centre) / 2 + place - (len(wanted) - 1) / 2
    arrows = [(parent, child) for child, own in enumerate(parents) for parent in own]
    return Drawing(names, [(columns[vertex], rows[vertex]) for vertex in range(len(names))], arrows)
