"""`export`: a run as CSV files, from which anyone can rebuild its wealth."""

import codecs
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ..backtest import NOISE, Result, Results, one_day_late, risk_summary
from ..data import Market, atomic_write
from ..strategies.maths import Matrix
from .destination import Destination, check_export
from .errors import ReportError

Columns = Sequence[tuple[str, Any]]


def export(results: Results, folder: Destination) -> list[Path]:
    """Write the summary, wealth, regret, weights, trades and price relatives, and return their paths.

    The folder is made if need be. No file of an earlier export is replaced until all are ready.
    """
    files = check_export(folder)
    if not isinstance(results, Results):
        raise ReportError(f"export takes what run returns, not {type(results).__name__}.")
    market = results.market
    closes = _closes(market)
    dates = "date" if market.dated else "round", closes[1:]
    executed = "executed", closes[:-1]

    def by_asset(table: Matrix) -> Columns:
        return list(zip(market.assets, np.ascontiguousarray(table.T), strict=True))

    def who(result: Result) -> tuple[str, Any]:
        return "strategy", pa.repeat(as_text(result.name), market.rounds)

    def paid(result: Result) -> Columns:
        traded = result.account.traded
        return [("traded", np.where(traded > NOISE, traded, 0)), ("cost", 1 - result.account.kept)]

    tables: dict[str, Iterable[Columns]] = {
        "summary": [_summary(results)],
        "weights": ([who(r), dates, *by_asset(r.weights.to_numpy())] for r in results),
        "trades": ([who(r), dates, executed, *paid(r), *by_asset(_trades(r))] for r in results),
        "relatives": [[dates, *by_asset(market.relatives)]],
    }
    for series in "wealth", "log_wealth", "regret":
        tables[series] = [[dates, *((r.name, getattr(r, series).to_numpy()) for r in results)]]
    # Without the mark, Excel reads UTF-8 in the machine's own encoding.
    mark = b"" if "".join([*market.assets, *(r.name for r in results)]).isascii() else codecs.BOM_UTF8
    files["summary"].parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name, file in files.items():
            _write(tables[name], drafts.enter_context(atomic_write(file)), mark)
    return list(files.values())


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
    return [
        (str(name), [as_text(cell) if isinstance(cell, str) else cell for cell in column])
        for name, column in summary.reset_index().items()
    ]


def _trades(result: Result) -> Matrix:
    """Value bought, or sold if negative, as a fraction of wealth just before the trade."""
    trades = result.simulator.execute(result.record, by_asset=True).orders
    trades[np.abs(trades) < NOISE] = 0
    return trades


def _write(parts: Iterable[Columns], path: Path, mark: bytes) -> None:
    """The parts one below the other, under one header."""
    with path.open("wb") as file:
        file.write(mark)
        for k, columns in enumerate(parts):
            cells = [pa.array(values, from_pandas=True) for _, values in columns]
            table = pa.table(cells, names=[as_text(name) for name, _ in columns])
            csv.write_csv(table, file, csv.WriteOptions(include_header=k == 0))
