"""What charts share: their Axes, title, and scales of time, wealth and plain numbers."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import date2num, num2date
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, FuncFormatter, MaxNLocator, NullLocator

from ...backtest import Result, Results
from ...strategies.maths import Vector
from ..destination import ReportError
from ..formatting import brief_money
from ..labels import name_of, pens_of
from ..page import NAMES, NOTE
from ..style import BODY, FAINT, HEADING, INK, MUTED, SMALL, Pen
from ..text import LITERAL, POINT, elide

_LEAST_RANGE = 0.04
"""Of log-wealth. A narrower scale would make a gulf of a few basis points."""
_LN_10 = math.log(10)


def canvas(ax: Axes | None, names: float = NAMES) -> Axes:
    """The Axes to draw on. A subplot gives up `names` inches on its right, as it would to a colour bar."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(8, 4)).add_subplot()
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
    run = list(among.with_benchmark) if among and result in among.results else [result]
    return pens_of(run)[run.index(result)]


def entitle_one(ax: Axes, result: Result, among: Results | None, beyond: float, note: str) -> None:
    entitle(ax, name_of(result, size_of(ax)[0] + beyond, among or (), HEADING, bold=True), beyond, [note])


def from_start(values: object) -> Vector:
    """One value a close, from one a round: regret, log-wealth and drawdown all start at 0."""
    return np.r_[0.0, np.asarray(values, float)]


def ring(ax: Axes, x: Sequence[float], y: Sequence[float]) -> None:
    """Mark the points that a note speaks of."""
    ax.plot(x, y, "o", ms=6.5, mfc="none", mec=INK, mew=0.8, clip_on=False, zorder=4)


def size_of(ax: Axes) -> tuple[float, float]:
    """Width and height in inches."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def entitle(ax: Axes, title: str, beyond: float = 0.0, notes: Sequence[str] = ()) -> None:
    """A title no wider than the chart, plus `beyond` inches. Each note under it is `NOTE` inches high."""
    room = size_of(ax)[0] + beyond
    pad = 6 + len(notes) * NOTE / POINT
    ax.set_title(
        elide(title, room, HEADING, True), loc="left", pad=pad, size=HEADING, weight="bold", **LITERAL
    )
    for k, note in enumerate(reversed(notes)):
        place = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points"}
        look = {"size": SMALL, "color": MUTED, **LITERAL}
        ax.annotate(elide(note, room, SMALL), xytext=(0, 6 + k * NOTE / POINT), **place, **look)


def time_axis(ax: Axes, closes: pd.Index) -> Vector:
    """Set x to dates, or to rounds where there are none. Returns the x of each close."""
    across = size_of(ax)[0]
    if isinstance(closes, pd.DatetimeIndex):
        x = np.asarray(date2num(closes.to_numpy()))
        ax.xaxis_date()
        ax.set_xticks(_date_ticks(closes, across))
        ax.xaxis.set_major_formatter(_Dates())
    else:
        x = np.asarray(closes, float)
        ax.xaxis.set_major_locator(MaxNLocator(max(2, int(across / 0.6)), integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.set_xlabel("round", labelpad=2)
    ax.set_xlim(x[0], x[-1] if x[-1] > x[0] else x[0] + 1)
    return x


def _date_ticks(closes: pd.DatetimeIndex, across: float) -> Vector:
    """The starts of as many years or months as fit. In a short market, some of the closes themselves."""
    moments = closes.to_numpy()
    first, last = (int(month) for month in moments[[0, -1]].astype("datetime64[M]").astype(int))
    years = (12 * step * 10**power for power in range(4) for step in (1, 2, 5))
    for months in (1, 2, 3, 6, *years):
        if (last - first + 1) / months * (0.5 if months >= 12 else 0.58) <= across:
            since_1970 = np.arange(first, last + 1)
            starts = since_1970[(since_1970 + 1970 * 12) % months == 0].astype("datetime64[M]")
            if len(starts := starts[starts >= moments[0]]) >= 2:
                return np.asarray(date2num(starts))
            break
    x = np.asarray(date2num(moments))
    ticks = [x[0]]
    while (later := np.searchsorted(x, ticks[-1] + 0.8 / across * (x[-1] - x[0]), "right")) < len(x):
        ticks.append(x[later])
    return np.array(ticks)


class _Dates(Formatter):
    """As short as the ticks allow."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        dates = [num2date(value) for value in values]
        if any(date.hour or date.minute for date in dates):
            form = "%H:%M\n%Y-%m-%d"
        elif any(date.day > 1 for date in dates):
            form = "%Y-%m-%d"
        else:
            form = "%b %Y" if any(date.month > 1 for date in dates) else "%Y"
        return [date.strftime(form) for date in dates]


def extent(series: Iterable[Vector], including: float | None = 0.0) -> tuple[float, float]:
    """The least and the greatest finite value."""
    values = np.concatenate([*series, [np.nan if including is None else including]], axis=None)
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def padded(low: float, high: float) -> tuple[float, float]:
    margin = 0.05 * (high - low) if high - low > 1e-9 else 0.1
    return low - margin, high + margin


def money_ticks(ax: Axes) -> None:
    """Unless the scale is beyond any money."""
    if 1e-3 < ax.get_ylim()[1] < 1e15:
        ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: brief_money(y, 6)))


def short(value: float) -> str:
    """A tick's number."""
    if abs(value) >= 1e6:
        return f"{value:.3g}".replace("e+0", "e").replace("e+", "e")
    return f"{value:z,.6g}"


def value_axis(ax: Axes, low: float, high: float, percent: bool = False) -> None:
    """Set y to run from `low` to `high`, with a grid."""
    ax.set_ylim(low, high)
    ax.yaxis.set_major_locator(MaxNLocator(_most_ticks(ax), steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{short(100 * y)}%" if percent else short(y)))
    grid(ax)


def wealth_axis(
    ax: Axes, log_wealths: Iterable[Vector], including: float | None = 0.0
) -> Callable[[Vector], Vector]:
    """Set y to wealth on a log scale. Returns what turns log-wealth into y; ruin becomes the floor.

    y is wealth itself unless that is beyond a float. Then it is a root of wealth, and the ticks undo it.
    """
    low, high = extent(log_wealths, including)
    least = max(0.0, _LEAST_RANGE - (high - low)) / 2
    low, high = padded(low - least, high + least)
    root = max(1.0, max(-low, high) / 250)
    ax.set_yscale("log")
    ax.set_ylim(math.exp(low / root), math.exp(high / root))
    ticks = _wealth_ticks(low / _LN_10, high / _LN_10, _most_ticks(ax))
    ax.set_yticks([10 ** (digits / root) for digits in ticks], [_power_text(digits) for digits in ticks])
    ax.yaxis.set_minor_locator(NullLocator())
    grid(ax)
    return lambda log_wealth: np.exp(np.maximum(log_wealth, low) / root)


def _wealth_ticks(low: float, high: float, most: int) -> list[float]:
    """Round wealths, as base-10 logarithms."""
    if high - low < 0.7:
        power = math.floor(low)
        values = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(10 ** (low - power), 10 ** (high - power))
        ticks = [power + math.log10(value) for value in values if value > 0]
    elif high - low < most / 2:
        steps = (1, 2, 3, 5) if high - low < most / 4 else (1, 2, 5) if high - low < most / 3 else (1, 3)
        ticks = [
            power + math.log10(step) for power in range(math.floor(low), math.ceil(high)) for step in steps
        ]
    else:
        ticks = MaxNLocator(most, integer=True, steps=[1, 2, 3, 5, 10]).tick_values(low, high)
    return [float(digits) for digits in ticks if low <= digits <= high]


def _power_text(digits: float) -> str:
    return short(10**digits) if -3.5 < digits < 4.9 else f"{10 ** (digits % 1):.4g}e{math.floor(digits)}"


def _most_ticks(ax: Axes) -> int:
    return min(max(int(size_of(ax)[1] / (18 * POINT)), 4), 7)


def grid(ax: Axes) -> None:
    ax.grid(axis="y", color=FAINT, linewidth=0.5)
    ax.set_axisbelow(True)
