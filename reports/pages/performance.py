"""Returns by period, and risk."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ...backtest import NOISE, Result, Results, monthly_returns, risk_of, worst_drawdowns, yearly_returns
from ...common import count, when
from .. import charts, findings
from ..formatting import MISSING, number_text, percent_text, without_folders
from ..labels import compared, contenders, featured, name_of, round_of, table_of
from ..page import LOW, Block, Charts, Heading, Page, PageTable, Paragraph, Shaded

_MONTHS = "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"
_MOST_YEARS = 50


def returns_page(results: Results) -> Page | None:
    market, leader = results.market, contenders(results)[0]
    years, blocks = yearly_returns(leader).dropna(), list[Block]()
    if not results.benchmark and (trailing := findings.trailing_figures(results)):
        blocks += Heading("Returns up to the last close"), table_of(results, trailing)
    if len(years) > 1:
        lines = len(compared(results))
        blocks.append(Charts([partial(charts.plot_years, results)], LOW, notes=1, lines=lines))
    periods, unit = years, "year"
    if market.dated and market.rounds_per_year > 11 and (months := monthly_returns(leader)).count().sum() > 1:
        blocks += [block for result in featured(results) for block in _months(result, results)]
        if len(years) < 5:
            periods, unit = pd.Series(months.to_numpy().ravel()).dropna(), "month"
    gains = f"{(periods > NOISE).sum():,} of {count(len(periods), unit)}"
    best, worst = percent_text(periods.max()), percent_text(periods.min())
    title = f"{name_of(leader, 2.2, results)} gains in {gains}; the best makes {best} and the worst {worst}"
    about = Paragraph("Returns, net. The first and the last month or year may be partial.")
    return Page(title, [about, *blocks], topic="Returns") if blocks and len(periods) > 1 else None


def _months(result: Result, results: Results) -> Iterator[Block]:
    """A short run has the benchmark's months under each year, and a long one its years at the side."""

    def cells(one: Result) -> list[list[str]]:
        table = monthly_returns(one).assign(year=yearly_returns(one)).loc[years].to_numpy()
        depths = table / ([typical] * 12 + [typical * math.sqrt(12)])
        return [[*map(_shaded, *pair)] for pair in zip(table, depths, strict=True)]

    months = monthly_returns(result).dropna(how="all")
    years, benchmark = months.index[-_MOST_YEARS:], None if result.is_benchmark else results.benchmark
    typical = max(float(np.nanquantile(np.abs(months.to_numpy()).clip(None, 1e3), 0.95)), 0.01)
    headings = ["", *_MONTHS, "year"]
    rows = [[str(year), *row] for year, row in zip(years, cells(result), strict=True)]
    if benchmark and len(rows) <= 12:
        under = [[name_of(benchmark, 0.8, marked=False), *map("".join, row)] for row in cells(benchmark)]
        rows = [row for pair in zip(rows, under, strict=True) for row in pair]
    elif benchmark:
        headings.append(name_of(benchmark, 0.6, marked=False))
        rows = [[*row, its[-1]] for row, its in zip(rows, cells(benchmark), strict=True)]
    latest = f", the last {_MOST_YEARS} years" * (len(months) > _MOST_YEARS)
    yield Heading(f"{name_of(result, 3.5, results)} by month, in percent{latest}")
    yield PageTable(headings, rows, dense=True)


def _shaded(fraction: float, depth: float) -> str:
    if math.isnan(fraction):
        return ""
    percent = 100 * fraction
    return Shaded(number_text(percent, int(abs(percent) < 100)) if percent < 1e4 else ">9,999", depth)


def risk_page(results: Results) -> Page | None:
    leader, rival = contenders(results)[0], without_folders(findings.rival_of(results))
    risks = [risk_of(result) for result in results]
    if not any(risk["volatility"] > NOISE for risk in risks):
        return None
    own = risk_of(leader)
    title = f"The deepest drawdown of {name_of(leader, 2.2, results)} is {percent_text(leader.max_drawdown)}"
    if math.isfinite(own["alpha_t"]):
        title += f"; its alpha is {percent_text(own['alpha'])} a year (t = {number_text(own['alpha_t'], 1)})"
    unit, tails = round_of(results.market), ""
    if results.market.rounds >= 20:
        tails = f" One {unit} in 20 lost more than the value at risk, and on average the expected shortfall."
    blocks: list[Block] = [
        Paragraph(f"Risk, net. Sharpe, Sortino and alpha are {findings.risk_free_note(results)}.{tails}"),
        table_of(results, findings.risk_figures(results)),
    ]
    relative = any(risk["tracking_error"] > NOISE for risk in risks)
    if relative:
        key = (
            f"Against {rival}. A t between -2 and 2 is within chance. Capture: the mean return as a share of "
            f"that of {rival}, in the {unit}s when that rose, and when it fell."
        )
        blocks += table_of(results, findings.relative_figures(results)), Paragraph(key, "note")
    lines = len(compared(results))
    if not results.benchmark and leader.max_drawdown > NOISE:
        blocks.append(Charts([partial(charts.plot_drawdown, results)], LOW, notes=1, lines=lines))
    blocks += [block for result in featured(results) for block in _drawdowns(result, results)]
    if charts.window_of(results.market):
        plots = [
            charts.plot_rolling_sharpe,
            *[charts.plot_rolling_beta] * (relative and math.isfinite(own["beta"])),
        ]
        blocks += [Charts([partial(plot, results)], LOW, lines=lines) for plot in plots]
    return Page(title, blocks, topic="Risk")


def _drawdowns(result: Result, results: Results) -> Iterator[Block]:
    market, benchmark = results.market, None if result.is_benchmark else results.benchmark

    def close(given: object) -> str:
        return when(given) if market.dated else f"round {given:,.0f}"

    def rows(one: Result, most: int) -> Iterator[list[str]]:
        for rank, fall in enumerate(worst_drawdowns(one, most).to_dict("records"), 1):
            recovery = "not yet" if pd.isna(fall["recovery"]) else close(fall["recovery"])
            cells = [close(fall["peak"]), close(fall["trough"]), recovery, f"{fall['rounds']:,}"]
            if benchmark:
                ends = charts.from_start(benchmark.log_wealth)[
                    market.closes.get_indexer([fall["peak"], fall["trough"]])
                ]
                cells.append(
                    percent_text(math.expm1(min(ends[1] - ends[0], 700))) if ends[0] > -math.inf else MISSING
                )
            yield [str(rank) if one is result else name_of(one), percent_text(fall["depth"]), *cells]

    if own := [*rows(result, 5)]:
        headings = [
            "",
            "depth",
            "peak",
            "trough",
            "recovered",
            f"{round_of(market, 'trading day')}s\nbelow the peak",
        ]
        if benchmark:
            headings.append(f"{name_of(benchmark, 1.0, marked=False)},\npeak to trough")
            own += rows(benchmark, 1)
        yield from (
            Heading(f"The worst drawdowns of {name_of(result, 3.5, results)}"),
            PageTable(headings, own),
        )
