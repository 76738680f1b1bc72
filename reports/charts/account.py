"""The account in money: its value, what each asset earned, its exposure and its capacity."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...backtest import NOISE, Result, Results, capacity, contributions
from ...common import count, printable
from ..exporting import several
from ..findings import KEPT, STAKE, rival_of, unit_of
from ..formatting import brief_money, money_text, percent_text, without_folders
from ..labels import label_of, name_of, pens_of
from ..page import NAMES
from ..style import BENCHMARK, BODY, INK, MUTED, REFERENCE, Pen
from ..text import LITERAL, shorten
from .axes import canvas, entitle, extent, money_ticks, one, padded, ring, time_axis, value_axis, wealth_axis
from .growth import until_ruin
from .lines import Line, draw_lines, name_lines

BAR_NAMES = 1.3
_MOST_BARS = 8
_LONGEST_LINEAR = 30
"""Money is on a linear scale while it grows no more than this many times."""


def plot_value(results: Results | Result, ax: Axes | None = None) -> Axes:
    """Each account's value in money, with what was paid in. Without a capital it starts at 10,000."""
    results, ax = several(results).with_benchmark, canvas(ax)
    x, start = time_axis(ax, results.market.closes), results.frictions.capital or STAKE
    drawn = list(zip(results, pens_of(results), strict=True))
    title = "Value" + f", in {results.market.currency}" * bool(results.market.currency)
    if results.frictions.deposits is None:
        logs = [math.log(start) + np.r_[0.0, result.log_wealth] for result in results]
        to_y = wealth_axis(ax, logs, including=None)
        lines = [
            Line(label_of(r), until_ruin(ax, x, y, to_y, pen), pen)
            for (r, pen), y in zip(drawn, logs, strict=True)
        ]
        title = title.replace("Value", f"Value of {money_text(start)}") + ", on a log scale"
    else:
        lines = [Line(label_of(result), np.r_[start, result.account.value], pen) for result, pen in drawn]
        flows = max((result.account.deposits for result in results), key=np.count_nonzero)
        net = ", less withdrawn" * bool((flows < 0).any())
        lines.append(Line(f"paid in{net}", start + np.r_[0.0, flows.cumsum()], REFERENCE))
        low, high = extent([line.y for line in lines], including=None)
        if low > 0 and high > _LONGEST_LINEAR * lines[-1].y.max():
            to_y = wealth_axis(ax, [np.log(line.y) for line in lines], including=None)
            lines = [line._replace(y=to_y(np.log(line.y))) for line in lines]
            title += ", on a log scale"
        else:
            value_axis(ax, min(low, 0), 1.04 * high)
    draw_lines(ax, x, lines)
    name_lines(ax, lines)
    money_ticks(ax)
    entitle(ax, title, NAMES)
    return ax


def contribution_bars(result: Result) -> list[tuple[str, float]]:
    """The assets that moved the value most, then the others, interest and costs. They sum to the gain."""
    unit, statement = unit_of(result), result.statement
    with np.errstate(invalid="ignore", over="ignore"):
        earned = contributions(result) * unit
        rest = [
            ("interest", unit * statement["interest"].sum()),
            ("costs", -unit * result.costs.to_numpy().sum()),
        ]
    if not np.isfinite(earned.to_numpy()).all():
        return []
    earned = earned.loc[earned.abs() > NOISE * earned.abs().max()]
    ranked = earned.iloc[np.argsort(-np.abs(earned.to_numpy()), kind="stable")]
    most = _MOST_BARS + (len(ranked) == _MOST_BARS + 1)
    bars = [
        (printable(asset), gain) for asset, gain in ranked.iloc[:most].sort_values(ascending=False).items()
    ]
    rest.insert(0, (count(len(ranked) - most, "other"), ranked.iloc[most:].sum()))
    return bars + [(name, float(amount)) for name, amount in rest if amount]


def plot_contributions(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """What each asset earned or lost, in money, beside interest and costs."""
    pen, ax, bars = one(result, among), canvas(ax, 0.8), contribution_bars(result)
    names, amounts = [name for name, _ in bars], np.array([amount for _, amount in bars])
    low, high = extent([amounts])
    ax.barh(range(len(bars)), amounts, 0.7, color=[pen.colour if amount > 0 else MUTED for amount in amounts])
    ax.set_yticks(range(len(bars)), [shorten(name, names, BAR_NAMES - 0.1) for name in names], **LITERAL)
    ax.set(xlim=padded(low, high), xticks=[], ylim=(len(bars) - 0.5, -0.5))
    ax.tick_params(length=0, labelcolor=INK)
    ax.spines[:].set_visible(False)
    ax.axvline(0, color=MUTED, linewidth=0.6)
    for row, amount in enumerate(amounts):
        place = {"xy": (1, row), "xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
        ax.annotate(money_text(amount), xytext=(57, 0), ha="right", va="center", size=BODY, **place)
    start = "" if result.frictions.capital else f" on a start of {STAKE:,}"
    note = f"In money: in all, {money_text(amounts.sum())}{start}."
    entitle(ax, f"What each asset earned for {name_of(result, 2.5, among or ())}", 0.8, [note])
    return ax


def plot_exposure(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """Long, short, gross and net exposure, as shares of the account's value."""
    pen, ax, exposure = one(result, among), canvas(ax), result.exposure
    alive: Any = exposure.iloc[: result.account.ended and result.account.ended + 1]
    x = time_axis(ax, result.market.closes)[: len(alive)]
    pens = {
        "gross": Pen(INK),
        "long": pen,
        "net": REFERENCE,
        "short": pen._replace(marker="", dashes=(1.5, 1.5)),
    }
    lines = [Line(side, alive[side].to_numpy(), look) for side, look in pens.items()]
    value_axis(ax, *padded(*extent([line.y for line in lines])), percent=True)
    draw_lines(ax, x, lines, spans=200)
    name_lines(ax, lines)
    means = ", ".join(f"{side} {percent_text(alive[side].mean(), 0)}" for side in ("long", "short", "gross"))
    note = f"On average {means}. The highest gross is {percent_text(alive['gross'].max(), 0)}."
    entitle(ax, f"Exposure of {name_of(result, 3, among or ())}", NAMES, [note])
    return ax


def plot_capacity(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """Net growth against the capital, and where the lead over the benchmark is gone. It needs `impact`."""
    pen, found, ax = one(result, among), capacity(result), canvas(ax)
    rival = without_folders(rival_of(several(result)))
    mark = KEPT * found.keeps_decisions
    curve = found.curve.loc[np.nanmin([result.account.capital, found.capital]) / 11 :]
    x, (own, its) = np.log10(curve.index.to_numpy()), curve.to_numpy().T
    lines = [Line(mark + label_of(result), own, pen), Line(rival, its, BENCHMARK)]
    value_axis(ax, *padded(*extent([own, its], including=None)), percent=True)
    ax.set_xlim(x[0], x[-1])
    draw_lines(ax, x, lines)
    name_lines(ax, lines)
    decades = np.arange(math.ceil(x[0]), math.floor(x[-1]) + 1)[:: math.ceil((x[-1] - x[0] + 1) / 8)]
    ax.set_xticks(decades, [brief_money(10.0**decade) for decade in decades])
    ax.set_xlabel("capital at the start, on a log scale", labelpad=2)
    note = f"It leads {rival}, whatever the capital."
    if math.isnan(found.capital):
        note = f"It has no lead over {rival} for impact to take."
    if math.isfinite(found.capital):
        ring(ax, [math.log10(found.capital)], [np.interp(math.log10(found.capital), x, its)])
        note = f"○ Its lead over {rival} is gone at a capital of {mark}{brief_money(found.capital)}."
    entitle(ax, f"Capacity of {name_of(result, 2.5, among or ())}: net growth a year", NAMES, [note])
    return ax
