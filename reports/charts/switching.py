"""The best sequence of stocks, as a timeline."""

from collections import defaultdict

from matplotlib.axes import Axes

from ...backtest import Result, Results
from ...common import count
from ...strategies import Record, best_switching
from ...strategies.core import Rule
from ..formatting import wealth_text
from ..names import shorten
from ..page import NAMES
from ..scales import entitle, time_axis
from ..style import BODY, FAINT, MUTED
from ..text import LITERAL
from .canvas import canvas, several

_ROWS = 10


def best_sequence(results: Results) -> Record:
    """That of the run's own `best-switching`, as a strategy or as the comparator, or else the default's."""
    rules = [*(result.strategy for result in results), results.simulator.against, best_switching]
    rule = next(r for r in rules if isinstance(r, Rule) and r.definition is best_switching.definition)
    return rule.play(results.simulator.arena)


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
