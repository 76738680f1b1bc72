"""A strategy's regret beside its own bound, and the best switching sequence."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes

from ...backtest import Result, Results
from ...common import count
from ...strategies import Record, best_switching
from ...strategies.core import Rule
from ..destination import ReportError
from ..exporting import several
from ..formatting import number_text, wealth_text
from ..page import NAMES
from ..style import BODY, FAINT, INK, MUTED, Pen
from ..text import LITERAL, shorten
from .axes import canvas, entitle, entitle_one, extent, one, padded, ring, time_axis, value_axis
from .lines import Line, draw_lines, name_lines, sampled, thin

BESIDE = 0.7
_ROWS = 10


def plot_guarantee(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """Regret to the strategy's own comparator, its bound, and the slack between them."""
    pen, claim = one(result, among), result.guarantee
    if claim is None:
        raise ReportError(f"{result.name} declares no guarantee, so there is no bound to draw.")
    ax = canvas(ax, BESIDE)
    x = time_axis(ax, result.market.closes)[1:]
    t = claim.closest
    measured = sampled(claim.regret_at, len(x)) if claim.lazy else claim.regret
    value_axis(ax, *padded(*extent([measured, claim.bound])))
    bound = np.where(np.isfinite(claim.bound), claim.bound, np.nan)
    regret = np.where(np.isfinite(measured), measured, np.nan)
    kept = np.union1d(thin(regret, 200), thin(bound, 200))
    ax.fill_between(x[kept], regret[kept], bound[kept], color=pen.colour, alpha=0.12, linewidth=0)
    limit = Line("bound", bound, Pen(INK, "_" * (len(x) == 1), hollow=True))
    lines = [limit, Line("regret", regret, pen)]
    draw_lines(ax, x, lines)
    name_lines(ax, [limit._replace(y=claim.bound), Line("regret", measured, pen)], BESIDE + 0.05)

    slack = claim.slack_at(t)
    if np.isfinite(slack):
        ring(ax, [x[t]], [claim.regret_at(t)])
    least = f"○ least slack {number_text(slack)}" if slack < np.inf else "no finite bound"
    verdict = least if claim.held else f"○ BROKEN by {-slack:.3g}"
    gaps = "; unbounded in gaps" * bool(np.isnan(bound).any() and slack < np.inf)
    entitle_one(
        ax,
        result,
        among,
        BESIDE + 0.3,
        f"To {claim.against} ({claim.unit}{', net' * claim.net}); {verdict}{gaps}",
    )
    return ax


def switching_rule(results: Results) -> Rule | None:
    """The run's own `best-switching`, as a strategy or as the comparator."""
    rules = [*(result.strategy for result in results), results.simulator.against]
    return next((r for r in rules if isinstance(r, Rule) and r.definition is best_switching.definition), None)


def best_sequence(results: Results) -> Record:
    return (switching_rule(results) or best_switching).play(results.simulator.arena)


def rows_of(record: Record) -> dict[str, list[tuple[int, int]]]:
    """The closes between which each asset is held. Those held least share the last row."""
    stays = defaultdict(list)
    for stay in record.details["sequence"]:
        stays[stay["asset"]].append((stay["start"] - 1, stay["end"]))
    if len(stays) > _ROWS:
        by_time = sorted(stays, key=lambda asset: sum(start - end for start, end in stays[asset]))
        rest = by_time[_ROWS - 1 :]
        stays[f"{len(rest):,} others"] = [stay for asset in rest for stay in stays.pop(asset)]
    return stays


def plot_switching(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Which stock the best switching sequence held, and when."""
    results, ax = several(results), canvas(ax)
    record = best_sequence(results)
    rows, x = rows_of(record), time_axis(ax, results.market.closes)
    for row, (asset, stays) in enumerate(rows.items()):
        bars = [(x[start], x[end] - x[start]) for start, end in stays]
        ax.broken_barh(bars, (row - 0.3, 0.6), color=MUTED, linewidth=0.3, zorder=2)
        place = {"xy": (1, row), "xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
        ax.annotate(
            shorten(asset, list(rows), NAMES - 0.1), xytext=(6, 0), va="center", size=BODY, **place, **LITERAL
        )
    ax.hlines(range(len(rows)), x[0], x[-1], color=FAINT, linewidth=0.5, zorder=1)
    ax.set(ylim=(len(rows) - 0.4, -0.6), yticks=[])
    ax.spines["left"].set_visible(False)
    switches = len(record.details["sequence"]) - 1
    moves = f"{switches:,} switch{'es' * (switches != 1)}"
    note = f"With {moves} among {count(record.assets, 'asset')}, wealth reaches "
    note += f"{wealth_text(record.log_wealth[-1])} on paper. Nobody could have played it."
    entitle(ax, "The best switching sequence (hindsight)", NAMES, [note])
    return ax
