"""Drawdowns and returns by year."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from ...backtest import NOISE, Result, Results, yearly_returns
from ..formatting import percent_text
from ..labels import date_of, name_of
from ..style import MUTED
from .axes import canvas, entitle_one, extent, from_start, one, padded, ring, size_of, time_axis, value_axis
from .lines import thin


def plot_drawdown(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """The loss since the highest wealth so far, with the deepest marked."""
    pen, ax = one(result, among), canvas(ax, 0)
    x, depth = time_axis(ax, result.market.closes), from_start(result.drawdown)
    kept, worst = thin(depth, 300), int(depth.argmax())
    value_axis(ax, -1.08 * max(depth[worst], 0.01), 0, percent=True)
    ax.fill_between(x[kept], -depth[kept], color=pen.colour, alpha=0.2, linewidth=0)
    ax.plot(x[kept], -depth[kept], color=pen.colour, linewidth=0.6, label=name_of(result))
    note = "No drawdown"
    if depth[worst] > NOISE:
        ring(ax, [x[worst]], [-depth[worst]])
        note = f"Drawdown; ○ deepest {percent_text(depth[worst])} ({date_of(result.market, worst - 1)})"
    entitle_one(ax, result, among, 0, note)
    return ax


def plot_years(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """The net return in each year."""
    pen, ax, by_year = one(result, among), canvas(ax, 0), yearly_returns(result)
    first, last = by_year.index.to_numpy()[[0, -1]]
    by_year = by_year.dropna()
    years, returns = by_year.index.to_numpy(), np.minimum(by_year.to_numpy(), 1e300)
    value_axis(ax, *padded(*extent([returns])), percent=True)
    bars = [
        [(x - 0.4, 0), (x - 0.4, y), (x + 0.4, y), (x + 0.4, 0)] for x, y in zip(years, returns, strict=True)
    ]
    ax.add_collection(PolyCollection(bars, facecolors=pen.colour, linewidths=0), autolim=False)
    ax.axhline(0, color=MUTED, linewidth=0.6)
    ax.set_xlim(first - 0.9, last + 0.9)
    most = max(2, int(size_of(ax)[0] / 0.55))
    ax.xaxis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:.0f}")
    unit = "" if result.market.dated else "year "
    ax.set_xlabel(unit, labelpad=2)
    best, worst = (
        f"{percent_text(returns[k])} ({unit}{years[k]})" for k in (returns.argmax(), returns.argmin())
    )
    note = f"By year; best {best}, worst {worst}" if len(years) > 1 else f"By year: {best}"
    entitle_one(ax, result, among, 0, note)
    return ax
