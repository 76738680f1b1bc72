"""Lines that keep their extremes however long they are, and are named at their ends."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from ...strategies.maths import Vector
from ..page import LABEL_HEIGHT, NAMES
from ..style import BODY, INK, MUTED, Pen
from ..text import LITERAL, shorten
from .axes import size_of

_SPANS, _MANY = 500, 6
"""With more than so many lines each gets fewer points, which keeps the file small."""
_LEADER, _KEY = 0.2, 0.08
_MOST_SOLVED = 1000


class Line(NamedTuple):
    name: str
    y: Vector
    pen: Pen


def thin(values: Vector, spans: int = _SPANS) -> np.ndarray:
    """Positions to draw: both ends, and the lowest and highest point of each of `spans` runs."""
    if len(values) <= 2 * spans:
        return np.arange(len(values))
    length = -(-len(values) // spans)
    runs = np.pad(values, (0, -len(values) % length), mode="edge").reshape(-1, length)
    starts, missing = np.arange(0, len(values), length), np.isnan(runs)
    lowest, highest = np.where(missing, np.inf, runs).argmin(1), np.where(missing, -np.inf, runs).argmax(1)
    return np.unique(np.r_[0, starts + lowest, starts + highest, len(values) - 1])


def sampled(values_at: Callable[[np.ndarray], Vector], rounds: int) -> Vector:
    """A curve whose every point is dear: exact in more rounds than a chart shows, and straight between."""
    exact = np.unique(np.linspace(0, rounds - 1, _MOST_SOLVED).astype(np.int64))
    curve = np.interp(np.arange(rounds), exact, values := values_at(exact))
    curve[exact] = values
    return curve


def draw_lines(ax: Axes, x: Vector, lines: Sequence[Line], spans: int = _SPANS) -> None:
    """Set the limits of y first: an infinite value is drawn at the edge. NaN is a gap."""
    low, high = sorted(ax.get_ylim())
    spans = max(spans * _MANY // max(len(lines), _MANY), spans // 3)
    each = min(max(24 // max(len(lines), 1), 2), 5)
    for k, line in enumerate(lines):
        kept = thin(line.y, spans)
        y = np.clip(line.y[kept], low, high)
        # Each line has its markers at other places, so that lines which coincide can all be seen.
        marks = (np.arange(each) + (k + 0.5) / len(lines)) / each
        every = np.unique(np.searchsorted(x[kept], x[0] + marks * (x[-1] - x[0])).clip(max=len(kept) - 1))
        look: dict[str, Any] = line.pen.line
        look.update(linewidth=0.9 if len(kept) < spans else 0.65, marker="")
        ax.plot(x[kept], y, label=line.name, zorder=1.9 if line.pen.dashes else 2, **look)
        if line.pen.marker:
            look.update(linestyle="", marker=line.pen.marker, markersize=look["markersize"] + 0.9)
            look.update(markeredgecolor=line.pen.colour if line.pen.hollow else "white", markeredgewidth=0.5)
            ax.plot(x[kept][every], y[every], zorder=3, clip_on=False, **look)


def name_lines(ax: Axes, lines: Sequence[Line], room: float = NAMES) -> None:
    """Name each line to the right of the chart, as near its last value as the others allow."""
    width, height = size_of(ax)
    limits = ax.get_ylim()
    last = [next(iter(line.y[~np.isnan(line.y)][-1:]), limits[0]) for line in lines]
    points = np.column_stack([np.zeros(len(lines)), np.clip(last, min(limits), max(limits))])
    ends = (ax.transData - ax.transAxes).transform(points)[:, 1]
    size = BODY * min(1.0, height / (max(len(lines), 1) * LABEL_HEIGHT))
    places = spread(ends, LABEL_HEIGHT * size / BODY / height)
    beside = {"transform": ax.transAxes, "clip_on": False}
    for line, end, place in zip(lines, ends, places, strict=True):
        look = line.pen.line | {"linewidth": 0.5, "markevery": [2]}
        ax.plot(1 + np.array([0.02, _LEADER - 0.06, _LEADER]) / width, [end, place, place], **look, **beside)
        name = shorten(line.name, [line.name for line in lines], room - _LEADER - _KEY, size)
        colour = MUTED if line.pen.colour == MUTED else INK
        ax.text(
            1 + (_LEADER + 0.07) / width,
            place,
            name,
            size=size,
            color=colour,
            va="center",
            **beside,
            **LITERAL,
        )


def spread(wanted: Vector, gap: float) -> Vector:
    """Places from 0 to 1 that are `gap` apart, in the order of those wanted and nearest to them."""
    order = np.argsort(wanted[::-1], kind="stable")  # Of equals, the first stands highest.
    steps = gap * np.arange(len(wanted))
    pools: list[list[float]] = []
    for value in wanted[::-1][order] - steps:  # Isotonic regression, by pooling adjacent violators.
        pools.append([value])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    bases = np.array([np.mean(pool) for pool in pools for _ in pool])
    places = np.empty(len(wanted))
    places[order] = np.clip(bases, gap / 2, 1 - gap * (len(wanted) - 0.5)) + steps
    return places[::-1]
