"""A comparison's pages: its table, a panel for each market, and regret's spread over simulated paths."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..backtest import FEW_MARKETS, Comparison
from ..common import count
from . import comparison_text as text
from .charts.axes import canvas, entitle, extent, padded, time_axis, value_axis, wealth_axis
from .charts.lines import Line, name_lines
from .charts.panels import Curve, draw_curves, key, panels
from .destination import ReportError
from .formatting import PRODUCT, number_text, without_folders
from .labels import span_of
from .page import NAMES, TALL, Block, Charts, Fact, Heading, Page, PageTable, Paragraph
from .style import ALARM, Pen, pens

_MOST_LINES, _MOST_PANELS = 10, 60
_BAND = 0.05, 0.95
_FURTHER = "sharpe", "max_drawdown", "mean_excess_return", "win_ratio", "information_ratio", "alpha_p"


def comparison_pages(found: Comparison) -> Iterator[Page]:
    footer = [f"{PRODUCT} · {count(len(found.markets), 'market')} · {found.frictions}"]
    many = len(found.markets) > FEW_MARKETS
    alike = len(found.markets) > 1 and len(set(found.rounds.values())) == 1
    if alike and many:
        yield _paths_page(found, footer)
    if not (alike and len(found.markets) > _MOST_PANELS):
        yield _markets_page(found, footer)
    if alike and not many:
        yield _paths_page(found, footer)
    further = [*_FURTHER, *["regret"] * (not alike), *["value", "irr"] * bool(found.frictions.capital)]
    tables = [block for metric in further for block in _table(found, metric)]
    sources = [
        Fact(f"Market {k}", without_folders(f"{name}: {_size(found, name)}. {' '.join(market.notes)}"))
        for k, (name, market) in enumerate({}.items() if many else found.markets.items(), 1)
    ]
    terms = Paragraph(without_folders(" ".join(text.explained(found, further))))
    yield Page("Risk, and returns beside the benchmark's", [terms, *tables, *sources], footer)


def _size(found: Comparison, name: str) -> str:
    market = found.markets[name]
    size = f"{count(len(market.assets), 'asset')}, {count(market.rounds, 'round')}"
    return f"{size}, {span_of(market)}, fingerprint {market.fingerprint}"


def _markets_page(found: Comparison, footer: list[str]) -> Page:
    drawn = _pens(found)
    markets = list(found.markets)[:_MOST_PANELS]
    cuts = [f"The {len(drawn)} strategies of the highest mean rank."] * (len(drawn) < len(found.strategies))
    cuts += [f"The first {len(markets)} markets."] * (len(markets) < len(found.markets))
    blocks = [
        Paragraph(without_folders(text.scope(found))),
        *_table(found, "final_wealth"),
        *_notes(found),
        Heading("Net wealth from 1, on a log scale"),
        *(Paragraph(cut, "label") for cut in cuts),
        key({text.label(found, name): pen for name, pen in drawn.items()}),
    ]
    wealth = {name: found.over_time(name, "log_wealth") for name in drawn}
    blocks += panels([partial(_plot_market, found, market, wealth, drawn) for market in markets])
    return Page(without_folders(text.finding(found)), blocks, footer, "Each market")


def _paths_page(found: Comparison, footer: list[str]) -> Page:
    drawn, paths = _pens(found), len(found.markets)
    medians: Any = found.summary("regret")["median"].dropna()
    online = medians[[not found.strategies[name].hindsight for name in medians.index]]
    least = (online if len(online) else medians).idxmin()
    title = (
        f"Over {paths:,} markets, {least} has the least median regret to {found.against}: "
        f"{number_text(medians[least])} nats"
    )
    blocks = [
        Paragraph(without_folders(text.scope(found)) + " " + text.explained(found, ["regret"])[0]),
        Charts([partial(plot_paths, found)], TALL, notes=1, lines=len(drawn)),
        *_table(found, "regret"),
        *_notes(found),
    ]
    promised = found.table("guarantee").dropna(how="all").index
    if len(promised):
        blocks += [
            Heading("Each guarantee: its own regret, beside its bound"),
            key(
                {"median, and 5% to 95%": Pen("#555555"), "worst market": _worst("#555555"), "bound": _BOUND}
            ),
            *panels([partial(_plot_guarantee, found, name, drawn.get(name)) for name in promised], notes=2),
        ]
    if paths > _MOST_PANELS:
        blocks += _table(found, "final_wealth")
    return Page(without_folders(title), blocks, footer, "Regret over the markets")


_BOUND = Pen(ALARM, dashes=(4, 2))


def _worst(colour: str) -> Pen:
    return Pen(colour, dashes=(1, 1.2))


def _notes(found: Comparison) -> list[Block]:
    notes = text.notes(found)
    return [Paragraph(without_folders(note), "alarm" if "BROKE" in note else "body") for note in notes]


def _table(found: Comparison, metric: str) -> Iterator[Block]:
    yield Heading(text.title(found, metric))
    short = max(map(len, found.markets)) <= 8
    for headings, rows in text.tables(found, metric, 8 if short else 6, 14):
        named = [[without_folders(name), *cells] for name, *cells in rows]
        yield PageTable(headings, named)


def _pens(found: Comparison) -> dict[str, Pen]:
    """For the strategies that are drawn: those of the highest mean rank, in their given order."""
    ranks: Any = found.table("log_wealth").rank(ascending=False, na_option="bottom").mean(axis=1)
    names = [name for name in found.strategies if name in ranks.nsmallest(_MOST_LINES).index]
    return dict(zip(names, pens(found.strategies[name].hindsight for name in names), strict=True))


def _plot_market(
    found: Comparison, market: str, wealth: dict[str, pd.DataFrame], drawn: dict[str, Pen], ax: Axes
) -> None:
    x = time_axis(canvas(ax, 0), found.markets[market].closes)
    series = {name: table[market].dropna() for name, table in wealth.items()}
    curves = [
        Curve(name, drawn[name], x[np.r_[0, own.index]], np.r_[0, own])
        for name, own in series.items()
        if len(own)
    ]
    draw_curves(ax, curves, wealth_axis(ax, [curve.y for curve in curves]))
    entitle(ax, without_folders(market), 0.1)


def _spread(name: str, pen: Pen, table: pd.DataFrame) -> Curve:
    """A quantile is some market's own value, so that ruin is no NaN."""
    values = np.pad(table.dropna(axis=1, how="all").to_numpy(float), ((1, 0), (0, 0)))
    low, median, high = np.quantile(values, [_BAND[0], 0.5, _BAND[1]], axis=1, method="nearest")
    return Curve(name, pen, np.r_[0, table.index], median, (low, high))


def plot_paths(found: Comparison, ax: Axes | None = None) -> Axes:
    """Regret against the round over markets of one length: each strategy's median, and its 5% to 95% band."""
    if not isinstance(found, Comparison) or len(set(found.rounds.values())) > 1:
        raise ReportError("plot_paths takes what compare returns for markets of one length.")
    ax = canvas(ax)
    regrets = {name: (pen, found.over_time(name)) for name, pen in _pens(found).items()}
    curves = [_spread(text.label(found, name), pen, own) for name, (pen, own) in regrets.items() if len(own)]
    time_axis(ax, pd.RangeIndex(curves[0].x[-1] + 1))
    value_axis(ax, *padded(*extent([values for curve in curves for values in curve.values])))
    draw_curves(ax, curves)
    name_lines(ax, [Line(without_folders(curve.name), curve.y, curve.pen) for curve in curves])
    note = f"The median of {len(found.markets):,} markets, in a band from 5% to 95% of them."
    entitle(ax, f"Regret to {without_folders(found.against)}, in nats (lower is better)", NAMES, [note])
    return ax


def _plot_guarantee(found: Comparison, name: str, pen: Pen | None, ax: Axes) -> None:
    cells: Any = found.cells.loc[name].dropna(subset="guarantee")
    regret, colour = found.over_time(name, "guarantee_regret"), pen.colour if pen else "#555555"
    spread, bound = (
        _spread(name, Pen(colour), regret),
        _spread("bound", _BOUND, found.over_time(name, "bound")),
    )
    known = np.isfinite(bound.y) & (bound.x > 0)
    curves = [
        spread,
        Curve("worst", _worst(colour), spread.x, np.r_[0, regret.max(axis=1)]),
        Curve(
            "bound",
            _BOUND,
            bound.x[known],
            bound.y[known],
            bound.band and (bound.band[0][known], bound.band[1][known]),
        ),
    ]
    time_axis(canvas(ax, 0), pd.RangeIndex(spread.x[-1] + 1))
    value_axis(ax, *padded(*extent([values for curve in curves for values in curve.values])))
    draw_curves(ax, curves)
    against = f"To {without_folders(cells['guarantee'].iloc[0])}, in {cells['unit'].iloc[0]}."
    verdict = f"Held on {cells['held'].sum():,} of {count(len(cells), 'market')}."
    entitle(ax, without_folders(name), 0.1, [against, verdict])
