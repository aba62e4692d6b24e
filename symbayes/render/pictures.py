"""Axes, coordinates and node positions for pgfplots and TikZ."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from symbayes.explain.opening.graphs import Drawing
from symbayes.explain.plots import Bars, Plot, Point
from symbayes.formula import nodes as n
from symbayes.render.displays import LINE
from symbayes.render.widths import width

Print = Callable[[n.Node], str]


def _ticks(low: float, high: float, most: int) -> dict[float, str]:
    """Round values between the limits, with their labels."""
    power = math.floor(math.log10((high - low) / most))
    unit = next(size for size in (1, 2, 5, 10) if (high - low) / (size * 10.0**power) <= most)
    step, places = unit * 10.0**power, max(0, -power - (unit == 10))
    values = [
        count * step for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]
    scale = math.floor(math.log10(max(abs(low), abs(high))))
    if -5 < scale < 7:
        return {value: f"{value:.{places}f}" for value in values}
    digits = max(0, scale - power - (unit == 10))
    return {
        value: f"{value / 10.0**scale:.{digits}f} \\cdot 10^{{{scale}}}" if value else "0" for value in values
    }


def _axes(
    curves: Mapping[str, list[Point]], window: tuple[float, float], height: float, x_ticks: dict[float, str]
) -> dict[str, Any]:
    low, high = window
    # TeX's arithmetic has about seven digits, too few for a narrow range far from 0.
    origin = low if max(abs(low), abs(high)) > 200 * (high - low) else 0.0

    least = height * 1e-5

    def across(x: float) -> str:
        return f"{x - origin:.6g}"

    def coordinates(points: list[Point]) -> list[str]:
        pairs = [f"({x - origin:.6g},{y if y > least else 0:.4g})" for x, y in points]
        return [" ".join(pairs[start : start + 5]) for start in range(0, len(pairs), 5)]

    y_ticks = _ticks(0, height, 6)
    return {
        "x_min": across(low),
        "x_max": across(high),
        "y_max": f"{height:.4g}",
        "x_ticks": {across(x): label for x, label in x_ticks.items()},
        "y_ticks": {f"{y:.4g}": label for y, label in y_ticks.items()},
        "curves": {role: coordinates(points) for role, points in curves.items()},
    }


def _value_ticks(low: float, high: float) -> dict[float, str]:
    ticks = _ticks(low, high, 8)
    return ticks if sum(width(label) + 1 for label in ticks.values()) < 22 else _ticks(low, high, 4)


def plot_axes(plot: Plot) -> dict[str, Any]:
    return _axes(plot.curves, plot.window, plot.height, _value_ticks(*plot.window))


def bar_axes(bars: Bars, printer: Print) -> dict[str, Any]:
    positions = [x for x, _ in bars.curves["prior"]]
    gap = min((b - a for a, b in pairwise(positions)), default=1.0)
    span = positions[-1] - positions[0]
    margin = max(0.7 * gap, span / 30)
    window = positions[0] - margin, positions[-1] + margin
    if bars.labels:
        ticks = {float(place): printer(label) for place, label in enumerate(bars.labels)}
    else:
        ticks = _value_ticks(*window)
    height = 1.1 * max(y for points in bars.curves.values() for _, y in points)
    crowded = max(map(width, ticks.values())) * len(ticks) > 22
    bar_width = max(0.3, min(18.0, 95 * gap / (window[1] - window[0])))
    return _axes(bars.curves, window, height, ticks) | {
        "bar_width": f"{bar_width:.1f}",
        "is_crowded": crowded,
    }


def graph_layout(drawing: Drawing, printer: Print) -> dict[str, Any]:
    labels = [printer(name) for name in drawing.names]
    spacing = max(map(width, labels)) + 4.0
    columns = [column for column, _ in drawing.places]

    def bend(start: int, end: int) -> str:
        """An arrow goes round any node that its straight path would hit."""
        (x0, y0), (x1, y1) = drawing.places[start], drawing.places[end]
        offsets = [x - (x0 + (x1 - x0) * (y - y0) / (y1 - y0)) for x, y in drawing.places if y0 < y < y1]
        hit = [offset for offset in offsets if abs(offset) < 0.45]
        return "" if not hit else "bend right=45" if hit[0] > 0 else "bend left=45"

    return {
        "nodes": [
            (f"{x * spacing:.1f}em", f"{-4.2 * y:.1f}em", label)
            for (x, y), label in zip(drawing.places, labels, strict=True)
        ],
        "arrows": [(start, end, bend(start, end)) for start, end in drawing.arrows],
        "is_too_wide": (max(columns) - min(columns) + 1.5) * spacing > LINE,
        "is_too_tall": max(row for _, row in drawing.places) > 8,
    }
