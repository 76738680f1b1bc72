"""The report of forecasts: each one's loss beside its bound, and whom it trusted."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..strategies.forecasters import Forecast
from .charts.axes import entitle, extent, padded, time_axis, value_axis
from .charts.lines import Line, draw_lines, name_lines
from .destination import Destination, ReportError
from .exporting import subject_of
from .formatting import MISSING, VERDICTS, number_text
from .page import LOW, Alarm, Block, Charts, Heading, Page, PageTable, Paragraph
from .rendering import write
from .style import INK, MUTED, Pen, pens

_EXPERTS_DRAWN = 5
_LOSS_PENS = {
    "forecaster": Pen(INK, "o"),
    "best expert": Pen(MUTED, dashes=(4, 2)),
    "bound": Pen(INK, dashes=(1, 1.5)),
}
_VERDICTS = VERDICTS | {False: Alarm(VERDICTS[False])}


def save_forecast(forecasts: Forecast | Sequence[Forecast], path: Destination) -> None:
    """Write a report of one or several forecasts, as a PDF, PNG or SVG."""
    listed = subject_of(forecasts, "A report")
    if not isinstance(listed, list):
        raise ReportError("save_forecast takes what forecast returns, or a list of those.")
    write([forecast_page(listed)], path)


def forecast_page(forecasts: Sequence[Forecast]) -> Page:
    weights = [one.leading_weights(_EXPERTS_DRAWN) for one in forecasts]
    experts = list(dict.fromkeys(name for table in weights for name in table.columns))
    expert_pens = dict(zip(experts, pens([False] * len(experts)), strict=True))
    headings = "forecaster", "unit", "loss", "best expert", "its loss", "bound", "guarantee"
    blocks: list[Block] = [
        Paragraph(_period(forecasts[0].history.index)),
        PageTable(headings, [_row(one) for one in forecasts], left=(0, 1, 3)),
    ]
    for one, table in zip(forecasts, weights, strict=True):
        blocks += [
            Heading(one.name),
            Paragraph(f"{one.forecaster.promise} {one.note}", "lead"),
            Charts([partial(_draw_losses, one)], keep=True),
            Charts([partial(_draw_weights, table, len(one.experts), expert_pens)], LOW),
        ]
    return Page(_headline(forecasts), blocks)


def _headline(forecasts: Sequence[Forecast]) -> str:
    if broken := [one.name for one in forecasts if one.held is False]:
        return f"The bound was broken by {', '.join(broken)}"
    if len(forecasts) > 1:
        kept, silent = (sum(one.held is verdict for one in forecasts) for verdict in (True, None))
        return f"{kept} of {len(forecasts)} forecasters kept within a bound" + f"; {silent} had none" * bool(
            silent
        )
    (one,) = forecasts
    limit = f"a bound of {number_text(one.bound)}" if one.held else "no bound"
    loss, best = number_text(one.loss), number_text(one.best_expert_loss)
    return f"{one.name} lost {loss} against the best expert's {best}, with {limit}"


def _period(rounds: pd.Index) -> str:
    dates = f", {rounds[0]:%Y-%m-%d} to {rounds[-1]:%Y-%m-%d}" if isinstance(rounds, pd.DatetimeIndex) else ""
    return f"Rounds: {len(rounds):,}{dates}. A bound limits the loss so far, and is checked in every round."


def _row(one: Forecast) -> list[str]:
    loss, best, bound = map(number_text, (one.loss, one.best_expert_loss, one.bound))
    expert = MISSING if one.best_expert is None else str(one.best_expert)
    return [one.name, one.unit, loss, expert, best, bound, _VERDICTS[one.held]]


def _draw_losses(one: Forecast, ax: Axes) -> None:
    curves = one.history.to_numpy().T
    value_axis(ax, *padded(*extent(curves)))
    lines = [
        Line(name + ", then infinite" * bool(y[-1] == np.inf), np.where(y < np.inf, y, np.nan), pen)
        for (name, pen), y in zip(_LOSS_PENS.items(), curves, strict=True)
        if y[0] < np.inf
    ]
    _draw(ax, one.history.index, lines, f"Loss so far ({one.unit})")


def _draw_weights(weights: pd.DataFrame, experts: int, pen_of: dict[object, Pen], ax: Axes) -> None:
    value_axis(ax, *padded(*extent([weights.to_numpy()])), percent=True)
    lines = [Line(str(name), column.to_numpy(), pen_of[name]) for name, column in weights.items()]
    some = f": the heaviest {len(lines)} of {experts:,}" if experts > len(lines) else ""
    _draw(ax, weights.index, lines, f"Experts' weights{some}")


def _draw(ax: Axes, rounds: pd.Index, lines: Sequence[Line], title: str) -> None:
    x = time_axis(ax, rounds if isinstance(rounds, pd.DatetimeIndex) else pd.RangeIndex(1, len(rounds) + 1))
    draw_lines(ax, x, lines)
    name_lines(ax, lines)
    entitle(ax, title)
