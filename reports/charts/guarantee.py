"""A strategy's regret beside its own bound."""

import numpy as np
from matplotlib.axes import Axes

from ...backtest import Result, Results
from ..errors import ReportError
from ..formatting import number_text
from ..lines import Line, draw_lines, name_lines, thin
from ..scales import extent, padded, time_axis, value_axis
from ..style import INK, Pen
from .canvas import canvas, entitle_one, one, ring

BESIDE = 0.7


def plot_guarantee(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """Paper regret to the strategy's own comparator, its bound, and the slack between them."""
    pen, claim = one(result, among), result.guarantee
    if claim is None:
        raise ReportError(f"{result.name} declares no guarantee, so there is no bound to draw.")
    ax = canvas(ax, BESIDE)
    x = time_axis(ax, result.market.closes)[1:]
    value_axis(ax, *padded(*extent([claim.regret, claim.bound])))
    bound = np.where(np.isfinite(claim.bound), claim.bound, np.nan)
    regret = np.where(np.isfinite(claim.regret), claim.regret, np.nan)
    kept = np.union1d(thin(regret, 200), thin(bound, 200))
    ax.fill_between(x[kept], regret[kept], bound[kept], color=pen.colour, alpha=0.12, linewidth=0)
    limit = Line("bound", bound, Pen(INK, "_" * (len(x) == 1), hollow=True))
    lines = [limit, Line("regret", regret, pen)]
    draw_lines(ax, x, lines)
    name_lines(ax, [limit._replace(y=claim.bound), Line("regret", claim.regret, pen)], BESIDE + 0.05)

    slack, t = claim.slack[claim.closest], claim.closest
    if np.isfinite(slack):
        ring(ax, [x[t]], [regret[t]])
    least = f"○ least slack {number_text(slack)}" if slack < np.inf else "no finite bound"
    verdict = least if claim.held else f"○ BROKEN by {-slack:.3g}"
    gaps = "; unbounded in gaps" * bool(np.isnan(bound).any() and slack < np.inf)
    entitle_one(ax, result, among, BESIDE + 0.3, f"To {claim.against} ({claim.unit}); {verdict}{gaps}")
    return ax
