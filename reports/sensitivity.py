"""Sweeps of several markets or costs: wealth against each parameter and against the cost."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..backtest import COST, Sweeps
from ..common import count, some, suggest
from . import sweep_text
from .charts.axes import canvas, entitle, wealth_axis
from .charts.panels import Curve, draw_curves, key, legend, number_axis, panels
from .destination import ReportError
from .formatting import PRODUCT, without_folders
from .page import Block, Heading, Page, PageTable, Paragraph
from .style import INK, REFERENCE, Pen, pens
from .sweep import sweep_page
from .text import LITERAL, elide

_MOST_LINES, _MOST_PAGES, _MOST_PANELS = 8, 12, 24
_MIXTURE = Pen(INK, dashes=(4, 2))


def sensitivity_pages(found: Sweeps) -> Iterator[Page]:
    blocks: list[Block] = [Paragraph(without_folders(sweep_text.markets_scope(found)))]
    for axis in found.axes:
        curves = {market: _curves(found, axis, market) for market in list(found)[:_MOST_PANELS]}
        drawn = [curve for own in curves.values() for curve in own]
        banded = "A line is the median of the trials with that value, and its band runs from worst to best."
        blocks += [
            Heading(f"Final net wealth against {_name(axis)}, on a log scale"),
            *[Paragraph(banded, "label")] * any(curve.band for curve in drawn),
            *[Paragraph(f"The first {len(curves)} markets.", "label")] * (len(curves) < len(found)),
            key({curve.name: curve.pen for curve in drawn}),
            *panels([partial(_draw, found, axis, market, own) for market, own in curves.items()]),
        ]
    blocks += [
        Heading(sweep_text.earned_at(found)),
        PageTable(
            sweep_text.MARKET_HEADINGS,
            [[without_folders(cell) for cell in row] for row in sweep_text.market_rows(found)],
        ),
        *(Paragraph(without_folders(note)) for note in sweep_text.market_notes(found)),
    ]
    against = f" against {some([_name(axis) for axis in found.axes])}" * bool(found.axes)
    strategies = some(found.table["strategy"].unique().tolist(), 4)
    title = f"{strategies}: wealth{against} on {count(len(found), 'market')}"
    yield Page(without_folders(title), blocks, [f"{PRODUCT} · {found.frictions}"], "Sensitivity")
    if len(found) <= _MOST_PAGES:
        yield from map(sweep_page, found.values())


def plot_sensitivity(
    found: Sweeps, parameter: str, market: str | None = None, ax: Axes | None = None
) -> Axes:
    """Final wealth against a swept parameter or `cost_bps`, on one market: by default, the first."""
    if not isinstance(found, Sweeps):
        raise ReportError(
            'plot_sensitivity takes a sweep of named markets, as in sweep({"djia": market}, ...).'
        )
    if parameter not in found.axes:
        swept = some(found.axes) or "nothing"
        raise ReportError(
            f"{parameter} was not swept.{suggest(parameter, found.axes)} The sweep varies {swept}."
        )
    market, ax = next(iter(found)) if market is None else market, canvas(ax)
    curves = _curves(found, parameter, market)
    _draw(found, parameter, market, curves, ax)
    legend(ax, {curve.name: curve.pen for curve in curves}, 1.3, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _name(axis: str) -> str:
    return "cost in bp" if axis == COST else axis


def _curves(found: Sweeps, axis: str, market: str) -> list[Curve]:
    """A line for each strategy. Over costs, a few settings each have their own."""
    sweep = found[market]
    trials: Any = sweep.by_cost.reset_index() if axis == COST else sweep.table.dropna(subset=axis)
    line = "name" if axis == COST and trials["name"].nunique() <= _MOST_LINES else "strategy"
    names, levels = trials[line].unique(), _levels(found, axis)
    x = trials[axis] if levels is None else trials[axis].map(levels.index)
    # Strategies come first, so that each has its pen on every chart.
    every = dict.fromkeys([*found.table["strategy"].unique(), *(found.table[line].unique())])
    pen_of, curves = dict(zip(every, pens([False] * len(every)), strict=True)), []
    for name in names:
        wealth = trials[trials[line] == name].groupby(x)["log_wealth"]
        low, median, high = wealth.min(), wealth.median(), wealth.max()
        band = (low.to_numpy(), high.to_numpy()) if wealth.size().max() > 1 else None
        curves.append(Curve(name, pen_of[name], median.index.to_numpy(float), median.to_numpy(), band))
    if axis == COST:
        held = sweep.buy_and_hold_by_cost
        own = [Curve("buy-and-hold", REFERENCE, held.index.to_numpy(float), held.to_numpy())]
        return curves + own * ("buy-and-hold" not in names)
    ends = np.array([min(curve.x[0] for curve in curves), max(curve.x[-1] for curve in curves)])
    flat = [("buy-and-hold", REFERENCE, sweep.buy_and_hold)]
    if len(set(sweep.table["strategy"])) == 1:  # With other strategies in it, it says nothing of this axis.
        flat.insert(0, ("mixture of all trials", _MIXTURE, sweep.mixture))
    return curves + [Curve(name, pen, ends, np.full(2, one.final_log_wealth)) for name, pen, one in flat]


def _levels(found: Sweeps, axis: str) -> list[Any] | None:
    """The values of a parameter, unless they are all finite numbers."""
    values = found.table[axis].dropna()
    numbers = pd.api.types.is_any_real_numeric_dtype(values) and np.isfinite(values).all()
    return None if numbers else values.unique().tolist()


def _draw(found: Sweeps, axis: str, market: str, curves: list[Curve], ax: Axes) -> None:
    if (levels := _levels(found, axis)) is None:
        number_axis(ax, np.concatenate([curve.x for curve in curves]), _name(axis))
    else:
        step = -(-len(levels) // 4)
        labels = [elide(without_folders(str(level)), 0.55) for level in levels[::step]]
        ax.set_xticks(range(0, len(levels), step), labels, **LITERAL)
        ax.set_xlabel(axis, labelpad=2, **LITERAL)
    draw_curves(ax, curves, wealth_axis(ax, [values for curve in curves for values in curve.values], None))
    entitle(ax, without_folders(market), 0.1)
