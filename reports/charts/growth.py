"""Regret and wealth over time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...backtest import Result, Results
from ...common import some
from ...strategies.maths import Vector
from ..exporting import several
from ..formatting import number_text
from ..labels import against_of, date_of, label_of, name_of, pens_of
from ..page import NAMES
from ..style import MUTED, REFERENCE, Pen
from .axes import canvas, entitle, extent, from_start, padded, ring, time_axis, value_axis, wealth_axis
from .lines import Line, draw_lines, name_lines, sampled


def covered(results: Results) -> list[Result]:
    """Those for whom ln N is a promise about the regret that is shown."""
    assets = len(results.market.assets)
    promised = [result for result in results if result.guarantee and result.guarantee.is_ln_n(assets)]
    return promised if results.against == "best-stock" else []


def _drawn(results: Results, regret_at: Callable[[Any], Vector]) -> Vector:
    """To the best CRP so far, each round is a problem of its own, so only enough are solved to draw it."""
    dear = results.against == "best-crp"
    return sampled(regret_at, results.market.rounds) if dear else regret_at(slice(None))


def plot_regret(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Net regret over time, with the ln N line and whom it covers."""
    results, ax = several(results).with_benchmark, canvas(ax)
    x = time_axis(ax, results.market.closes)
    regrets = [from_start(_drawn(results, result.regret_at)) for result in results]
    title = f"Regret to {against_of(results)}, in nats (lower is better)"
    value_axis(ax, *padded(*extent([*regrets, np.array([0 if results.benchmark else results.ln_n])])))
    ax.axhline(0, color=MUTED, linewidth=0.6)
    if results.benchmark:  # ln N says nothing of it.
        name_lines(ax, _draw(ax, x, results, regrets, lambda regret: regret))
        entitle(ax, title, NAMES)
        return ax
    ax.axhline(results.ln_n, color=MUTED, linewidth=1.6, zorder=1.8, label="ln N")
    limit = Line(f"ln N = {results.ln_n:.2f}", np.array([results.ln_n]), Pen(MUTED))
    name_lines(ax, [limit, *_draw(ax, x, results, regrets, lambda regret: regret)])

    notes = ["ln N is a reference only, and is promised for none of these regrets."]
    if promised := covered(results):
        names = some([name_of(result, 1.6, results) for result in promised], 2)
        claims = (result.guarantee for result in promised if result.guarantee)
        highest = max((claim.regret for claim in claims), key=np.max)
        t = int(np.argmax(highest))
        ring(ax, [x[t + 1]], [np.clip(highest[t], *ax.get_ylim())])
        others = " For the others it is a reference only." * (len(promised) < len(results))
        notes = [
            f"ln N is a promise for {names}, on paper.{others}",
            f"○ Closest approach on paper: {number_text(highest[t])} ({date_of(results.market, t)}).",
        ]
    if results.against == "best-stock":
        notes[-1] += " Regret is to whichever stock leads at the time."
    entitle(ax, title, NAMES, notes)
    return ax


def plot_wealth(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Net wealth over time, on a log scale, with the comparator's. Hindsight is dashed."""
    results, ax = several(results).with_benchmark, canvas(ax)
    x = time_axis(ax, results.market.closes)
    log_wealths = [from_start(result.log_wealth) for result in results]
    against, market = results.simulator.against, results.market
    dear = results.against == "best-crp" and not market.ragged
    to_cash = partial(results.simulator.regret, np.ones(market.rounds))
    comparator = from_start(_drawn(results, to_cash) if dear else results.simulator.comparator)
    unseen = not results.benchmark and all(result.strategy != against for result in results)
    to_y = wealth_axis(ax, [*log_wealths, *[comparator] * unseen])
    lines = _draw(ax, x, results, log_wealths, to_y)
    if unseen:
        name = f"{against_of(results)} (hindsight{', ruined' * bool(comparator[-1] == -np.inf)})"
        lines.append(Line(name, until_ruin(ax, x, comparator, to_y, REFERENCE), REFERENCE))
        draw_lines(ax, x, lines[-1:])
    name_lines(ax, lines)
    entitle(ax, "Net wealth from 1, on a log scale", NAMES)
    return ax


def _draw(
    ax: Axes, x: Vector, results: Results, series: list[Vector], to_y: Callable[[Vector], Vector]
) -> list[Line]:
    lines = [
        Line(label_of(result), until_ruin(ax, x, values, to_y, pen), pen)
        for result, values, pen in zip(results, series, pens_of(results), strict=True)
    ]
    draw_lines(ax, x, lines)
    return lines


def until_ruin(ax: Axes, x: Vector, values: Vector, to_y: Callable[[Vector], Vector], pen: Pen) -> Vector:
    """A line that a ruin sends to infinity ends in a cross, at the edge of the chart."""
    y = np.clip(to_y(values), *ax.get_ylim())
    if np.isinf(values).any():
        end = int(np.isinf(values).argmax())
        y[end + 1 :] = np.nan
        edge = 0.975 if y[end] > np.mean(ax.get_ylim()) else 0.025
        cross = {"color": pen.colour, "ms": 7, "mew": 1.5, "clip_on": False, "zorder": 4}
        ax.plot(x[end], edge, "x", transform=ax.get_xaxis_transform(), **cross)
    return y
