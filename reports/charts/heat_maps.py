"""HeatMaps of wealth, coloured on one logarithmic scale."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from ...strategies.maths import Mask, Matrix
from ..formatting import wealth_text
from ..page import MEASURE, Charts, Margins
from ..style import BODY, INK, SMALL
from ..text import LITERAL, POINT, elide, width
from .axes import entitle, size_of

_LINE = 1.2 * BODY * POINT
_LONGEST_LABEL = 2.2


class HeatMap(NamedTuple):
    title: str
    log_wealth: Matrix
    """NaN where there is nothing to show."""
    failed: Mask
    best: list[tuple[int, int]]
    rows: list[str]
    columns: list[str]
    row_name: str
    column_name: str


def heat_maps(groups: Sequence[Sequence[HeatMap]], held: float) -> Iterator[Charts]:
    """Blue is ahead of `held`, buy-and-hold's log-wealth, and red is behind."""
    shades = _shades(np.concatenate([grid.log_wealth.ravel() for group in groups for grid in group]), held)
    yield Charts([partial(_draw_key, shades, held)], (0.1, 0.1), Margins(1.5, 1.5, 0.18, 0.15))
    for group in groups:
        left = min(max(width(label) for grid in group for label in grid.rows), _LONGEST_LABEL) + 0.35
        rows, columns = np.max([grid.log_wealth.shape for grid in group], axis=0)
        across = 1 if rows == 1 or columns > 12 else min(len(group), 2 if len(group) == 4 or left > 1 else 3)
        room = MEASURE / across - left - 0.2
        longest = min(max(width(label) for grid in group for label in grid.columns), _LONGEST_LABEL)
        upright = longest > max(room / columns - 0.05, 0 if not group[0].column_name else 0.5)
        height = min(0.22 * rows, 3.2 if group[0].row_name else 5.0)
        margins = Margins(left, 0.2, below=0.3 + (longest if upright else 0.1))
        for start in range(0, len(group), across):
            draw = [partial(_draw, grid, shades, upright) for grid in group[start : start + across]]
            yield Charts(draw, (height, height), margins, across=across)


def _shades(values: np.ndarray, held: float) -> ScalarMappable:
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    if high - low < 1e-6:
        low, high = low - 0.1, high + 0.1
    if low + 1e-6 < held < high - 1e-6:
        # Equal gains and losses get equal depths of colour.
        reach = max(held - low, high - held)
        span = 0.5 + 0.45 * (low - held) / reach, 0.5 + 0.45 * (high - held) / reach
    else:
        span = (0.52, 0.95) if held < high - 1e-6 else (0.05, 0.48)
    return ScalarMappable(Normalize(low, high), ListedColormap(colormaps["RdBu"](np.linspace(*span, 256))))


def _draw_key(shades: ScalarMappable, held: float, ax: Axes) -> None:
    low, high = shades.get_clim()
    ax.imshow(shades.to_rgba(np.linspace(low, high, 256)[None]), extent=(low, high, 0, 1), aspect="auto")
    ticks = np.linspace(low, high, 5)
    ax.set_xticks(ticks, [wealth_text(tick) for tick in ticks])
    ax.set_yticks([])
    ax.spines[:].set_visible(False)
    name = f"buy-and-hold {wealth_text(held)}"
    if low <= held <= high:
        ax.axvline(held, color=INK, linewidth=0.8)
    else:
        name = f"← {name}" if held < low else f"{name} →"
    ax.text(min(max(held, low), high), 1.3, name, size=SMALL, ha="center", va="bottom")


def _draw(grid: HeatMap, shades: ScalarMappable, upright: bool, ax: Axes) -> None:
    rows, columns = grid.log_wealth.shape
    colours = shades.to_rgba(np.ma.masked_invalid(np.clip(grid.log_wealth, *shades.get_clim())))
    ax.imshow(colours, aspect="auto", interpolation="none")
    entitle(ax, grid.title, 0.2)
    wide, high = size_of(ax)
    wide, high = wide / columns, high / rows
    _label(ax.xaxis, grid.columns, grid.column_name, wide, upright)
    _label(ax.yaxis, grid.rows, grid.row_name, high)
    ax.spines[:].set_visible(False)
    if high > _LINE and wide > width("8.88e88", SMALL) + 0.02:
        for y, x in np.argwhere(~np.isnan(grid.log_wealth)):
            ink = INK if colours[y, x, :3] @ (0.3, 0.6, 0.1) > 0.5 else "white"
            ax.text(
                x, y, wealth_text(grid.log_wealth.item(y, x)), size=SMALL, color=ink, ha="center", va="center"
            )
    size = min(5, 0.7 * min(wide, high) / POINT)
    ax.plot(*np.argwhere(grid.failed).T[::-1], "x", color=INK, markersize=size, markeredgewidth=0.6)
    for y, x in grid.best:
        halo = [withStroke(linewidth=2.4, foreground="white")]
        frame = {"fill": False, "edgecolor": INK, "linewidth": 1.1, "clip_on": False, "path_effects": halo}
        ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, **frame))


def _label(axis: Any, labels: list[str], name: str, cell: float, upright: bool = False) -> None:
    """Label as many cells as there is room for."""
    level = axis.axis_name == "x" and not upright
    step = math.ceil((max(map(width, labels)) + 0.05 if level else _LINE) / cell)
    shown = [elide(label, _LONGEST_LABEL) for label in labels[::step]]
    axis.set_ticks(range(0, len(labels), step), shown, rotation=90 * upright, **LITERAL)
    axis.set_tick_params(length=0 if step == 1 else 2.5)
    axis.set_label_text(name, **LITERAL)
