"""What trading does to a result: costs, delay and turnover."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from ...backtest import Result, Results, held_log_wealth
from ...strategies import buy_and_hold
from ...strategies.maths import Vector
from ..exporting import several
from ..findings import KEPT, rival_of
from ..formatting import without_folders
from ..labels import compared, contenders, label_of
from ..page import NAMES
from ..stress import ending, stress_cost
from ..style import REFERENCE, Pen
from .axes import canvas, entitle, extent, grid, padded, ring, time_axis, value_axis, wealth_axis
from .lines import Line, draw_lines, name_lines

_LONGEST_WAIT = 5
_SPANS = 32


def plot_costs(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Final wealth against the cost of trading, with the cost at which each strategy breaks even."""
    results, ax = several(results), canvas(ax)
    highest, playable = stress_cost(results), compared(results)
    costs = np.linspace(0, highest, 5).tolist()
    curves = [np.array([ending(result, results, cost_bps=cost) for cost in costs]) for result in playable]
    held = np.array([held_log_wealth(contenders(results)[0], cost) for cost in costs])
    to_y = wealth_axis(ax, [*curves, held], including=None)
    lines = _lines(playable, [_unless_ruined(to_y, curve) for curve in curves], "cost_bps")
    if not results.benchmark and buy_and_hold not in results:
        lines.append(Line("buy-and-hold (reference)", to_y(held), REFERENCE))
    _draw(ax, np.array(costs), lines)
    even = np.array(
        [result.break_even_bps for result in contenders(results) if result.break_even_bps <= highest]
    )
    ring(ax, list(even), list(to_y(np.interp(even, costs, held))))
    ax.set_xlim(0, highest)
    ax.set_xlabel("cost of each unit bought or sold, in basis points", labelpad=2)
    note = f"○ The break-even cost, at which the lead over {without_folders(rival_of(results))} is gone."
    entitle(
        ax,
        "Final wealth against cost, on a log scale",
        NAMES,
        [(note * bool(len(even)) + _kept(lines)).strip()],
    )
    return ax


def plot_delay(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Final wealth against the closes that pass between a decision and its trade."""
    results, ax = several(results), canvas(ax)
    playable = compared(results)
    delays = results.frictions.delay + np.arange(_LONGEST_WAIT + 1)
    curves = [
        np.array([ending(result, results, delay=int(delay)) for delay in delays]) for result in playable
    ]
    to_y = wealth_axis(ax, curves, including=None)
    lines = _lines(playable, [_unless_ruined(to_y, curve) for curve in curves], "delay")
    _draw(ax, delays.astype(float), lines)
    ax.set(xlim=delays[[0, -1]], xticks=delays)
    ax.set_xlabel("closes from decision to trade", labelpad=2)
    entitle(
        ax, "Final wealth against delay, on a log scale", NAMES, [_kept(lines).strip()] * bool(_kept(lines))
    )
    return ax


def plot_turnover(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Value bought plus value sold over time, as a yearly rate, without the first purchase or deposits."""
    results, ax = several(results), canvas(ax)
    market, playable = results.market, compared(results)
    x = time_axis(ax, market.closes)
    edges = np.linspace(0, market.rounds, min(_SPANS, market.rounds) + 1).round().astype(int)
    years = np.diff(edges) / market.rounds_per_year
    rates = [np.add.reduceat(result.account.turned_over, edges[:-1]) / years for result in playable]
    highest = extent(rates)[1]
    if highest > 20:  # Strategies differ a thousandfold, and some never trade.
        ax.set_yscale("symlog", linthresh=1, linscale=0.7)
        ax.set_ylim(-0.1, 1.5 * highest)
        ticks = [tick for tick in (0, *(10**power for power in range(7))) if tick < 1.5 * highest]
        ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
        grid(ax)
    else:
        value_axis(ax, *padded(0, max(highest, 0.1)))
    _draw(ax, (x[edges[:-1]] + x[edges[1:]]) / 2, _lines(playable, rates))
    entitle(
        ax, "Turnover a year, in multiples of wealth" + ", on a log scale above 1" * (highest > 20), NAMES
    )
    return ax


def _unless_ruined(to_y: Callable[[Vector], Vector], log_wealth: Vector) -> Vector:
    """A log scale has no place for 0, and its floor would pass for a wealth."""
    return np.where(log_wealth > -np.inf, to_y(log_wealth), np.nan)


def _lines(pens: dict[Result, Pen], values: list[Vector], friction: str = "") -> list[Line]:
    return [
        Line(KEPT * bool(friction and result.keeps_decisions(friction)) + label_of(result), y, pen)
        for (result, pen), y in zip(pens.items(), values, strict=True)
    ]


def _kept(lines: list[Line]) -> str:
    return f" {KEPT} keeps the decisions of the run." * any(line.name.startswith(KEPT) for line in lines)


def _draw(ax: Axes, x: Vector, lines: list[Line]) -> None:
    draw_lines(ax, x, lines)
    name_lines(ax, lines)
