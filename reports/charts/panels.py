"""Small charts side by side, one for each market or strategy, under one key."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from ...strategies.maths import Vector
from ..formatting import without_folders
from ..page import LABEL_HEIGHT, MEASURE, Charts, Margins
from ..style import BODY, Pen
from ..text import LITERAL, shorten, width
from .axes import short, size_of

_HANDLE = 0.55


class Curve(NamedTuple):
    """A line, and the band around it if it stands for several."""

    name: str
    pen: Pen
    x: Vector
    y: Vector
    band: tuple[Vector, Vector] | None = None

    @property
    def values(self) -> list[Vector]:
        return [self.y, *(self.band or ())]


def panels(draw: Sequence[Callable[[Axes], object]], notes: int = 0) -> Iterator[Charts]:
    across = 2 if len(draw) == 4 else min(len(draw), 3)
    height = (1.25, 1.5) if across == 3 else (1.7, 2.2)
    for start in range(0, len(draw), 3 if across == 3 else 2):
        row = draw[start : start + across]
        yield Charts(row, height, Margins(0.55, 0.15, 0.28, 0.45), notes, across=across)


def key(pens: dict[str, Pen]) -> Charts:
    """Names the lines of the panels below it."""
    longest = min(max(map(width, pens)), MEASURE / 2 - _HANDLE)
    across = min(int(MEASURE / (longest + _HANDLE)), len(pens))
    height = -(-len(pens) // across) * 1.2 * LABEL_HEIGHT

    def draw(ax: Axes) -> None:
        ax.set_axis_off()
        legend(ax, pens, longest + 0.01, loc="upper left", ncols=across, borderaxespad=0, borderpad=0)

    return Charts([draw], (height, height), Margins(0, 0, 0.06, 0.02), keep=True)


def legend(ax: Axes, pens: dict[str, Pen], room: float = 2.5, **place: Any) -> None:
    names = [without_folders(name) for name in pens]
    handles = [Line2D([], [], **pen.line) for pen in pens.values()]
    drawn = ax.legend(handles, [" "] * len(names), frameon=False, fontsize=BODY, columnspacing=1.5, **place)
    for text, name in zip(drawn.get_texts(), names, strict=True):
        text.set(text=shorten(name, names, room), **LITERAL)


def draw_curves(ax: Axes, curves: Sequence[Curve], to_y: Callable[[Vector], Vector] = np.asarray) -> None:
    """Set the limits of y first: an infinite value is drawn at the edge."""
    clip = partial(np.clip, a_min=ax.get_ylim()[0], a_max=ax.get_ylim()[1])
    for k, (name, pen, x, y, band) in enumerate(curves):
        if band is not None:
            low, high = (clip(to_y(edge)) for edge in band)
            ax.fill_between(x, low, high, color=pen.colour, alpha=0.16, linewidth=0)
        # Each line has its markers at other places, so that lines which coincide can all be seen.
        step = len(x) // 3 if len(x) > 15 else 1
        look: dict[str, Any] = pen.line | {"markevery": (int((k + 0.5) / len(curves) * step), step)}
        look["markersize"] *= 0.75
        ax.plot(x, clip(to_y(y)), label=name, **look)


def number_axis(ax: Axes, values: Vector, name: str) -> None:
    """Set x to these values, on a log scale if they grow by factors."""
    values, most = np.unique(values[np.isfinite(values)]), max(2, int(size_of(ax)[0] / 0.42))
    if (
        len(values) > 2
        and values[0] > 0
        and values[-1] > 8 * values[0]
        and np.median(values) < 0.3 * values[-1]
    ):
        ax.set_xscale("log")
        ax.set_xticks(
            values[:: -(-len(values) // most)] if len(values) < 20 else np.geomspace(values[0], values[-1], 3)
        )
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.xaxis.set_major_locator(
            MaxNLocator(most, integer=bool(np.all(values % 1 == 0)), steps=[1, 2, 5, 10])
        )
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: short(float(f"{x:.6g}"))))
    ax.set_xlabel(name, labelpad=2, **LITERAL)
