"""The points of each plot. They are computed here because pgfplots overflows on x^200."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sympy import Expr

from symbayes.exact.digits import approximate
from symbayes.exact.evaluate import Value
from symbayes.formula import nodes as n
from symbayes.infer.fitted import Fitted

Point = tuple[float, float]
# A curve is worth drawing where it is above this share of its height.
_VISIBLE = 0.004
_MOST_BARS, _MOST_LABELS = 250, 24


class Plot(NamedTuple):
    variable: n.Node
    curves: dict[str, list[Point]]
    window: tuple[float, float]
    height: float


class Bars(NamedTuple):
    variable: n.Node
    # Labels for the positions 0, 1, ..., or None where the positions are the values themselves.
    labels: list[n.Node] | None
    curves: dict[str, list[Point]]


class _Shape(NamedTuple):
    density: Callable[[float], float]
    bulk: tuple[float, float]
    peak: float
    is_steep: bool


def _spread(low: float, high: float, count: int) -> Iterator[float]:
    return (low + (high - low) * step / count for step in range(count + 1))


def _shape(fitted: Fitted) -> _Shape:
    parameters = [approximate(value) for value in fitted.standard]
    low, high = map(approximate, fitted.support)
    log_constant = fitted.functions.log_constant(*parameters)
    log_kernel = partial(fitted.functions.log_kernel, *parameters)

    def density(x: float) -> float:
        return math.exp(log_constant + log_kernel(x)) if low < x < high else 0.0

    if fitted.has("variance"):
        centre, width = (
            approximate(fitted.summary("mean")),
            math.sqrt(approximate(fitted.summary("variance"))),
        )
    else:
        centre = width = approximate(fitted.summary("mode"))
    start, end = max(low, centre - 5 * width), min(high, centre + 6 * width)
    step = (end - start) / 40
    heights = {x: density(x) for x in _spread(start + step / 2, end - step / 2, 39)}
    # A density that is infinite at an end must not set the scale.
    is_infinite = [
        math.isfinite(x) and density(x + side * step * 1e-6) > 1.5 * density(x + side * step / 2)
        for x, side in ((low, 1), (high, -1))
    ]
    peak = max(list(heights.values())[3 * is_infinite[0] : len(heights) - 3 * is_infinite[1]])
    visible = [x for x, height in heights.items() if height >= _VISIBLE * peak]
    return _Shape(
        density, (max(low, visible[0] - step), min(high, visible[-1] + step)), peak, any(is_infinite)
    )


def _window(shapes: Mapping[str, _Shape], support: tuple[float, float]) -> tuple[float, float]:
    """All of the narrow curves, and as much of a far wider one as leaves them readable."""
    low, high = shapes["posterior"].bulk
    narrow = [shape.bulk for shape in shapes.values() if shape.bulk[1] - shape.bulk[0] <= 4 * (high - low)]
    low, high = min(bulk[0] for bulk in narrow), max(bulk[1] for bulk in narrow)
    room = 2 * (high - low)
    low = max(low - room, min(shape.bulk[0] for shape in shapes.values()))
    high = min(high + room, max(shape.bulk[1] for shape in shapes.values()))
    near = (high - low) / 3
    return support[0] if low - support[0] < near else low, support[1] if support[1] - high < near else high


def bar_chart(
    variable: n.Node, values: Sequence[Value], labels: list[n.Node], weights: Mapping[str, Sequence[Expr]]
) -> Bars | None:
    """Each set of weights is scaled to add up to 1. Values that are all numbers lie along the axis."""
    on_axis = bool(values) and not any(isinstance(value, str) for value in values)
    if len(labels) < 2 or (not on_axis and len(labels) > _MOST_LABELS):
        return None
    positions = [approximate(value) for value in values] if on_axis else list(map(float, range(len(labels))))
    stride = -(-len(positions) // _MOST_BARS)
    curves = {}
    for role, amounts in weights.items():
        heights = [approximate(amount) for amount in amounts]
        if not 0 < (total := sum(heights)) < math.inf or not 0 < max(positions) - min(positions) < math.inf:
            return None
        points = sorted((x, height / total) for x, height in zip(positions, heights, strict=True))
        # Where bars are too many to tell apart, the tallest of each run stands for it.
        runs = (points[start : start + stride] for start in range(0, len(points), stride))
        curves[role] = [(run[0][0], max(height for _, height in run)) for run in runs]
    return Bars(variable, None if on_axis else labels, curves)


def density_plot(variable: n.Node, distributions: Mapping[str, Fitted]) -> Plot | None:
    """None if the curves are beyond what floats can draw."""
    try:
        shapes = {role: _shape(fitted) for role, fitted in distributions.items()}
        support = distributions["posterior"].support
        low, high = _window(shapes, (approximate(support[0]), approximate(support[1])))
        # The ends are drawn from just inside, where a density is finite.
        edge = (high - low) * 1e-4
        curves, heights = {}, []
        for role, shape in shapes.items():
            start, end = max(low, shape.bulk[0]), min(high, shape.bulk[1])
            outside = (x for x in _spread(low, high, 16) if not start <= x <= end)
            near_ends = (
                [end + sign * edge * 1.6**k for k in range(1, 15) for end, sign in ((low, 1), (high, -1))]
                if shape.is_steep
                else []
            )
            places = sorted([*near_ends, *outside, *(_spread(start, end, 64) if start < end else ())])
            inside = [low + edge, *places[1:-1], high - edge]
            curves[role] = list(zip(places, map(shape.density, inside), strict=True))
            heights.append(min(max(y for _, y in curves[role]), (1.5 if shape.is_steep else 2) * shape.peak))
    except (OverflowError, ValueError, ZeroDivisionError):
        return None
    height = 1.1 * max(heights)
    if not (0 < height < math.inf and high - low > 1e-9 * abs(high)):
        return None
    clipped = {
        role: [(x, y if y < 2 * height else 2 * height) for x, y in points] for role, points in curves.items()
    }
    return Plot(variable, clipped, (low, high), height)
