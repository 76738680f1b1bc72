"""What every chart begins with."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...backtest import Result, Results
from ...strategies.maths import Vector
from ..errors import ReportError
from ..page import NAMES
from ..scales import entitle, size_of
from ..style import BODY, HEADING, INK, Pen
from ..words import name_of, pens_of


def canvas(ax: Axes | None, names: float = NAMES) -> Axes:
    """The Axes to draw on. A subplot gives up `names` inches on its right, as it would to a colour bar."""
    if ax is None:
        ax = Figure((8, 4)).add_subplot()
        ax.figure.subplots_adjust(left=0.1, right=0.98, top=0.84, bottom=0.13)
    figure, cell = ax.get_figure(), ax.get_subplotspec()
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=BODY)
    ax.xaxis.label.set_fontsize(BODY)
    if isinstance(figure, Figure) and cell is not None and figure.get_layout_engine() is None:
        x, y, width, height = cell.get_position(figure).bounds
        ax.set_position((x, y, max(width - names / figure.get_figwidth(), 0.4 * width), height))
        ax.set_in_layout(True)
    return ax


def one(result: Result, among: Results | None) -> Pen:
    """The pen for a chart of a single result: the one that it has among the others."""
    if not isinstance(result, Result):
        raise ReportError("This chart shows one strategy. Give it one result, such as results[0].")
    run = list(among) if among and result in among.results else [result]
    return pens_of(run)[run.index(result)]


def entitle_one(ax: Axes, result: Result, among: Results | None, beyond: float, note: str) -> None:
    entitle(ax, name_of(result, size_of(ax)[0] + beyond, among or (), HEADING, bold=True), beyond, [note])


def several(results: Results | Result) -> Results:
    return Results(results.simulator, (results,)) if isinstance(results, Result) else results


def from_start(values: object) -> Vector:
    """One value a close, from one a round: regret, log-wealth and drawdown all start at 0."""
    return np.r_[0.0, np.asarray(values, float)]


def ring(ax: Axes, x: Sequence[float], y: Sequence[float]) -> None:
    """Mark the points that a note speaks of."""
    ax.plot(x, y, "o", ms=6.5, mfc="none", mec=INK, mew=0.8, clip_on=False, zorder=4)
