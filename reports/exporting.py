"""`export`: a run, a sweep or forecasts as CSV files, from which anyone can rebuild the figures."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ..backtest import METRICS, NOISE, Comparison, Result, Results, Sweep, Sweeps, one_day_late, risk_summary
from ..common import calls_of, paths_in
from ..data import Market, atomic_write
from ..strategies.core import Rule
from ..strategies.forecasters import Forecast
from ..strategies.maths import Matrix
from .destination import Destination, ReportError, check_export

Columns = Sequence[tuple[str, Any]]
Tables = dict[str, Iterable[Columns]]
Subject = Results | Result | Sweep | Sweeps | Comparison | Forecast | Sequence[Forecast]


def several(results: Results | Result) -> Results:
    return Results(results.simulator, (results,)) if isinstance(results, Result) else results


def subject_of(given: Subject, caller: str) -> Results | Sweep | Sweeps | Comparison | list[Forecast]:
    """What `save` and `export` take, with a single result or forecast as a collection of one."""
    if isinstance(given, Results | Result):
        return several(given)
    if isinstance(given, Sweep | Sweeps | Comparison):
        return given
    forecasts: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not forecasts or not all(isinstance(one, Forecast) for one in forecasts):
        raise ReportError(
            f"{caller} is made of what run, sweep, compare or forecast returns, not {type(given).__name__}."
        )
    return forecasts


def export(results: Subject, folder: Destination) -> list[Path]:
    """Write the figures of whatever `save` takes as CSV files, and return their paths.

    The folder is made if need be. No file of an earlier export is replaced until all are ready.
    """
    subject, inputs = subject_of(results, "An export"), []
    if isinstance(subject, list):
        tables, names = _of_forecasts(subject), [str(name) for one in subject for name in one.experts]
    elif isinstance(subject, Comparison):
        tables, names = _of_comparison(subject), [*subject.markets, *subject.strategies]
        inputs = _read_for([*subject.markets.stored, *_rules(subject.strategies.values())])
    elif isinstance(subject, Sweeps):
        inputs = _read_for(one.market for one in subject.values())
        summary = subject.summary().reset_index()
        tables = {"summary": [_columns(summary)], "trials": [_columns(subject.table)]}
        names = [
            *subject,
            *subject.table["name"],
            *(name for one in subject.values() for name in one.market.assets),
        ]
    else:
        run = (subject.results if isinstance(subject, Sweep) else subject).with_benchmark
        inputs = _inputs(run)
        tables, names = _of_run(run), [*run.market.assets, *(result.name for result in run)]
    if isinstance(subject, Sweep):
        tables["trials"] = [_columns(subject.table.reset_index())]
    files = check_export(folder, tables, inputs)
    # Without the mark, Excel reads UTF-8 in the machine's own encoding.
    mark = b"" if "".join(names).isascii() else codecs.BOM_UTF8
    files["summary"].parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, file in files.items():
            _write(tables[name], drafts.enter_context(atomic_write(file)), mark)
    return list(files.values())


def _inputs(results: Results) -> list[Path]:
    """The files that the market, the benchmark and the tables of weights were read from."""
    benchmark = getattr(results.simulator.against, "given", None)
    sources = [results.market, benchmark, *_rules(result.strategy for result in results)]
    return [*paths_in(benchmark), *_read_for(sources)]


def _read_for(sources: Iterable[object]) -> list[Path]:
    return list(paths_in([call.arguments for source in sources for call in calls_of(source)]))


def _rules(rules: Iterable[Rule | None]) -> Iterator[Rule]:
    for rule in filter(None, rules):
        yield from (rule, *_rules(rule.children))


def _of_forecasts(forecasts: Sequence[Forecast]) -> Tables:
    def stacked(part: str) -> Iterator[Columns]:
        tables = pd.concat([getattr(one, part) for one in forecasts], keys=names)
        yield _columns(tables.rename_axis(["forecaster", "round"]).reset_index(allow_duplicates=True))

    names = [one.name for one in forecasts]
    summary = pd.DataFrame([one.to_dict() for one in forecasts]).drop(columns=["details", "open_predictions"])
    return {"summary": [_columns(summary)], "losses": stacked("history"), "weights": stacked("weights")}


def _of_comparison(found: Comparison) -> Tables:
    def wide(metric: str) -> Columns:
        table = found.table(metric)
        return [("strategy", list(map(as_text, table.index))), *((str(k), v) for k, v in table.items())]

    summary = _columns(found.cells.swaplevel().reset_index())
    return {"summary": [summary], **{metric: [wide(metric)] for metric in METRICS}}


def _of_run(results: Results) -> Tables:
    market = results.market
    closes = _closes(market)
    dates = "date" if market.dated else "round", closes[1:]
    executed = "executed", closes[:-1]

    def by_asset(table: Matrix) -> Columns:
        return list(zip(market.assets, np.ascontiguousarray(table.T), strict=True))

    def who(result: Result) -> tuple[str, Any]:
        return "strategy", pa.repeat(as_text(result.name), market.rounds)

    def trades(result: Result) -> Columns:
        account, orders = result.account, result.trades.to_numpy()
        paid = [("traded", np.where(account.traded > NOISE, account.traded, 0)), ("cost", 1 - account.kept)]
        return [who(result), dates, executed, *paid, *by_asset(np.where(np.abs(orders) < NOISE, 0, orders))]

    holders = [result for result in results if result.market is market]  # An index holds none of the assets.
    tables: Tables = {
        "summary": [_summary(results)],
        "weights": ([who(r), dates, *by_asset(r.weights.to_numpy())] for r in holders),
        "trades": map(trades, holders),
        "account": (
            [who(r), dates, *((str(k), v.to_numpy()) for k, v in r.statement.items())] for r in results
        ),
        "relatives": [[dates, *by_asset(market.relatives)]],
    }
    for series in "wealth", "log_wealth", "regret":
        tables[series] = [[dates, *((r.name, getattr(r, series).to_numpy()) for r in results)]]
    return tables


def as_text(name: str) -> str:
    """A name that no spreadsheet takes for a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _closes(market: Market) -> pa.Array:
    closes = market.closes
    if not isinstance(closes, pd.DatetimeIndex):
        return pa.array(closes.to_numpy())
    moments = closes.to_numpy()
    days = moments.astype("datetime64[D]")
    return pa.array(days if (days == moments).all() else moments)


def _summary(results: Results) -> Columns:
    summary, risk = results.summary(), risk_summary(results)
    summary = summary.join(risk[risk.columns.difference(summary.columns, sort=False)])
    summary["wealth_one_day_late"] = [one_day_late(result).final_wealth for result in results]
    summary["late_keeps_decisions"] = [result.keeps_decisions("delay") for result in results]
    summary["benchmark"] = [result.is_benchmark for result in results]
    summary["best_stock"] = results.best_stock
    summary["risk_free"] = results.market.risk_free_text
    return _columns(summary.reset_index())


def _columns(table: pd.DataFrame) -> Columns:
    """A column that holds anything but numbers or dates is written as text."""

    def text(cell: Any) -> str:
        return as_text(" ".join(map(str, cell)) if isinstance(cell, tuple | list) else str(cell))

    with np.errstate(invalid="ignore"):  # pandas 2 tries whether infinity is a whole number.
        typed = table.convert_dtypes()
    return [
        (str(name), cells if cells.dtype.kind in "biufM" else cells.astype(object).map(text, "ignore"))
        for name, cells in typed.items()
    ]


def _write(parts: Iterable[Columns], path: Path, mark: bytes) -> None:
    """The parts one below the other, under one header."""
    with path.open("wb") as file:
        file.write(mark)
        for k, columns in enumerate(parts):
            cells = [pa.array(values, from_pandas=True) for _, values in columns]
            table = pa.table(cells, names=[as_text(name) for name, _ in columns])
            csv.write_csv(table, file, csv.WriteOptions(include_header=k == 0))
