"""Drawdowns, returns by year, and rolling figures."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from ...backtest import NOISE, Result, Results, rolling_beta, rolling_sharpe, yearly_returns
from ...data import Market
from ..destination import ReportError
from ..exporting import several
from ..findings import rival_of
from ..formatting import percent_text, without_folders
from ..labels import compared, contenders, date_of, label_of, name_of
from ..page import NAMES
from ..style import MUTED, Pen
from .axes import canvas, entitle, extent, from_start, one, padded, ring, size_of, time_axis, value_axis
from .lines import Line, draw_lines, name_lines, thin


def _drawn(results: Results | Result, among: Results | None) -> tuple[Result, dict[Result, Pen]]:
    """Whom a chart is about, and all whom it shows: a run's strategies, or one of them, and the benchmark."""
    if isinstance(results, Results):
        return contenders(results)[0], compared(results)
    benchmark = compared(among or several(results))
    return results, {results: one(results, among)} | {
        r: pen for r, pen in benchmark.items() if r.is_benchmark
    }


def plot_drawdown(result: Results | Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """The loss since the highest wealth so far. The richest strategy's is shaded, with its deepest marked."""
    (subject, pens), ax = _drawn(result, among), canvas(ax)
    x, depth = time_axis(ax, subject.market.closes), from_start(subject.drawdown.iloc[subject.account.lived])
    kept, worst = thin(depth, 300), int(depth.argmax())
    value_axis(ax, -1.08 * max(0.01, *(r.max_drawdown for r in pens)), 0, percent=True)
    ax.fill_between(x[kept], -depth[kept], color=pens[subject].colour, alpha=0.15, linewidth=0)
    lines = [Line(label_of(r), -_while_open(r, from_start(r.drawdown)), pen) for r, pen in pens.items()]
    draw_lines(ax, x, lines, spans=300)
    name_lines(ax, lines)
    note = f"{name_of(subject, 2.2, pens)} has none."
    if depth[worst] > NOISE:
        ring(ax, [x[worst]], [-depth[worst]])
        deepest = f"{percent_text(depth[worst])} ({date_of(subject.market, worst - 1)})"
        note = f"○ The deepest of {name_of(subject, 2.2, pens)}: {deepest}."
    entitle(ax, "Drawdown", NAMES, [note])
    return ax


def _while_open(result: Result, by_close: np.ndarray) -> np.ndarray:
    return np.where(np.arange(len(by_close)) <= (result.account.lived.stop or np.inf), by_close, np.nan)


def plot_years(result: Results | Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """The net return in each year. The richest strategy and the benchmark have bars, and the others marks."""
    (subject, pens), ax = _drawn(result, among), canvas(ax)
    years = yearly_returns(subject).index.to_numpy()
    lines = {r: Line(label_of(r), yearly_returns(r).to_numpy().clip(None, 1e300), pens[r]) for r in pens}
    value_axis(ax, *padded(*extent(line.y for line in lines.values())), percent=True)
    barred = [subject, *(r for r in pens if r.is_benchmark and r is not subject)]
    for drawn, (name, returns, pen) in lines.items():
        if drawn in barred:
            wide = 0.8 / len(barred)
            corners = zip(years - 0.4 + wide * barred.index(drawn), np.nan_to_num(returns), strict=True)
            bars = [[(x, 0), (x, y), (x + wide, y), (x + wide, 0)] for x, y in corners]
            ax.add_collection(PolyCollection(bars, facecolors=pen.colour, lw=0, label=name), autolim=False)
        else:
            look = {"linestyle": "", "marker": pen.marker or "_", "markersize": 3, "markeredgewidth": 0.6}
            ax.plot(years, returns, label=name, **pen.line | look)
    ax.axhline(0, color=MUTED, linewidth=0.6)
    ax.set_xlim(years[0] - 0.7, years[-1] + 0.7)
    most = max(2, int(size_of(ax)[0] / 0.45))
    ax.xaxis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:.0f}")
    ax.set_xlabel("" if subject.market.dated else "year", labelpad=2)
    name_lines(ax, list(lines.values()))
    whose = " and ".join(name_of(r, 2, pens, marked=False) for r in barred)
    entitle(ax, "Return by year", NAMES, [f"The bars are {whose}."])
    return ax


def window_of(market: Market) -> tuple[int, str] | None:
    """The rounds of a rolling figure, from twelve to a third of the run, and their length in words."""
    for years, words in (1, "one year"), (3, "three years"), (0.25, "three months"):
        if 12 <= (rounds := round(years * market.rounds_per_year)) <= market.rounds / 3:
            return rounds, words
    return None


def plot_rolling_sharpe(results: Results | Result, ax: Axes | None = None) -> Axes:
    """The Sharpe ratio of the last year, or of three months in a short run."""
    return _rolling(several(results), ax, rolling_sharpe, "Sharpe ratio")


def plot_rolling_beta(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Beta to the benchmark, or else to buy-and-hold, over the same window."""
    results = several(results)
    return _rolling(results, ax, rolling_beta, f"beta to {without_folders(rival_of(results))}")


def _rolling(
    results: Results, ax: Axes | None, figure: Callable[[Result, int], pd.Series], title: str
) -> Axes:
    if not (window := window_of(results.market)):
        raise ReportError(f"{results.market.rounds:,} rounds are too few for a rolling figure.")
    ax = canvas(ax)
    x = time_axis(ax, results.market.closes)[1:]
    lines = [Line(label_of(r), figure(r, window[0]).to_numpy(), pen) for r, pen in compared(results).items()]
    value_axis(ax, *padded(*extent([line.y for line in lines], including=None)))
    draw_lines(ax, x, lines, spans=200)
    name_lines(ax, lines)
    entitle(ax, f"Rolling {title}, over {window[1]}", NAMES)
    return ax
