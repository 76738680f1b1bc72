"""Files that go with a market's prices: its members, a signal, rates of interest, costs and deposits."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common import AssetIndex, option, printable, some, when
from ..errors import DataError, unknown
from ..members import spell_columns, spell_dates
from . import fields, sheets
from .cells import Text
from .fields import key
from .reading import Source, read_table
from .table import ParsedSheet

RATE_UNITS = "percent", "fraction"
_TRUTH = {"true": 1.0, "false": 0.0}
_COSTS = "costbps", "bps", "bp", "cost", "costs", "halfspread", "halfspreadbps"


def read_members(path: Source, **style: Any) -> pd.DataFrame:
    """What `with_members` takes: the columns ticker, start and end, or true and false by date and asset."""
    path = Path(path).expanduser()
    with sheets.opening(path):
        sheet = sheets.load(path, sheets.Style(**style))
        if named := spell_columns(sheet.header.names):
            spells = pd.DataFrame(
                {name: _cells(sheet.columns[sheet.header.names.index(name)]) for name in named}
            )
            tickers, starts, ends = (column for _, column in spells.dropna(how="all").items())
            starts, ends = spell_dates(starts, ends, style.get("date_format"))
            names = [f"{name:.0f}" if isinstance(name, float) and name == name else name for name in tickers]
            return pd.DataFrame({"ticker": names, "start": starts, "end": ends})
    table = read_table(path, **style)
    if not isinstance(table.index, pd.DatetimeIndex) or _ticker_column(table) or not sheet.header.names:
        raise DataError(
            f"{printable(path)}: members need the columns ticker, start and end, or dates and a column "
            f"of true and false for each asset. Its header is {some(sheet.header.names, 8) or 'missing'}."
        )
    return table


def _cells(column: Any) -> Any:
    if not isinstance(column, Text):
        return column
    text = column.values.take(column.codes).reset_index(drop=True)
    return text.where(text != "")


def _ticker_column(table: pd.DataFrame) -> Any:
    named = (
        name for name, cells in table.items() if key(str(name)) in fields.ASSET and cells.dtype.kind != "f"
    )
    return next(named, None) or next((name for name in table if key(str(name)) in fields.TICKER), None)


def read_signal(path: Source, name: str, assets: tuple[str, ...], **style: Any) -> pd.Series | pd.DataFrame:
    """What `with_signal` takes, from a column for each asset or from rows of date, ticker and value.

    A lone column that names no asset is for the whole market. So is one with the signal's own name.
    """
    table: Any = read_table(path, **style)
    for column in table.columns.unique():
        cells = table[column]
        if (
            cells.ndim == 1
            and cells.dtype.kind != "f"
            and cells.dropna().str.lower().isin(list(_TRUTH)).all()
        ):
            table[column] = cells.str.lower().map(_TRUTH).astype(float)
    ticker, index = _ticker_column(table), AssetIndex(assets)
    numeric = [column for column, cells in table.items() if cells.dtype.kind == "f" and column != ticker]
    chosen = [column for column in numeric if key(column) == key(name)] or numeric
    if ticker is None:
        for_all = len(chosen) == 1 and index.find(chosen[0]) is None
        return table[chosen[0]] if for_all else table
    if len(chosen) != 1 or not isinstance(table.index, pd.DatetimeIndex):
        raise DataError(
            f"{printable(path)}: beside its tickers, a signal needs dates and one column of numbers, or one "
            f"named {name}. The columns are {some(list(table.columns), 12)}."
        )
    return _by_date_and_asset(path, table, ticker, chosen[0])


def _names(tickers: Any) -> Any:
    return tickers.map("{:.0f}".format) if tickers.dtype.kind == "f" else tickers


def _by_date_and_asset(path: Source, table: Any, ticker: str, column: str) -> pd.DataFrame:
    rows = pd.DataFrame({"asset": _names(table[ticker]), "value": table[column]}).dropna(subset="value")
    rows = rows.rename_axis("date").reset_index().drop_duplicates().set_index(["date", "asset"])
    if rows.index.has_duplicates:
        date, asset = rows.index[rows.index.duplicated()][0]
        raise DataError(f"{printable(path)}: {printable(asset)} has two values on {when(date)}. Keep one.")
    return pd.DataFrame(rows["value"].unstack())


def read_rates(path: Source, *, rate_unit: str | None = None, **style: Any) -> pd.Series:
    """Yearly rates as fractions, from a column of dates and one of rates, as FRED gives them.

    rate_unit: percent or fraction. Needed unless the file shows a % sign, or has a rate of 1 or more.
    """
    if rate_unit not in (None, *RATE_UNITS):
        raise unknown("unit of rates", rate_unit, RATE_UNITS)
    path, written = Path(path).expanduser(), sheets.Style(**style)
    with sheets.opening(path):
        table = ParsedSheet(sheets.load(path, written), written)
        columns = [column for column in table.columns if table.is_numeric(column)]
        if table.dates is None or len(columns) != 1:
            names = some([table.name(column) for column in table.columns], 12)
            raise DataError(f"rates need a column of dates and one column of numbers. There are {names}.")
        (column,) = columns
        rates = pd.Series(table.numbers(column), table.dates.of_rows(), name=table.name(column)).dropna()
        if column in table.percent:  # Such cells were divided as they were read.
            return rates
        if np.abs(rates).max() >= 100:
            raise DataError(f"{np.abs(rates).max():g} is no yearly rate. Are these prices?")
        percent = re.search("(?i)%|percent|pct", table.name(column)) or np.abs(rates).max() >= 1
        if rate_unit is None and not percent and rates.any():
            example = rates.iloc[np.abs(rates).argmax()]
            raise DataError(
                f"a rate of {example:g} may be {example:g}% or {100 * example:g}% a year. Say which: "
                f"{option('rate_unit', 'percent')} or {option('rate_unit', 'fraction')}."
            )
        return rates if rate_unit == "fraction" else rates / 100


def read_costs(path: Source, **style: Any) -> pd.Series | pd.DataFrame:
    """What `cost_bps` takes, in basis points: by asset, by date, or both, from a wide or a long file."""
    table: Any = read_table(path, **style)
    dated, text = isinstance(table.index, pd.DatetimeIndex), table.select_dtypes(exclude="number")
    ticker = _ticker_column(table) or (None if dated or text.empty else text.columns[0])
    numeric = [name for name in table if name not in text and name != ticker]
    chosen = [name for name in numeric if key(name) in _COSTS] or numeric
    if ticker is None and dated:
        costs = table[chosen[0]] if len(chosen) == 1 and key(chosen[0]) in _COSTS else table[numeric]
    elif ticker is None and len(table) == 1:
        costs = table.iloc[0]
    elif ticker is None or len(chosen) != 1 or re.search("(?i)%|percent|pct", chosen[0]):
        raise DataError(
            f"{printable(path)}: costs need a column of tickers and one named cost_bps, or dates and a "
            f"column for each asset. The columns are {some(list(table.columns), 12)}."
        )
    elif dated:
        costs = _by_date_and_asset(path, table, ticker, chosen[0])
    else:
        costs = table[chosen[0]].set_axis(_names(table[ticker])).dropna()
    if 0 < (most := np.nanmax(costs.to_numpy(), initial=0)) < 0.1:
        raise DataError(
            f"{printable(path)}: the highest cost is {most:g}, which is no figure in basis points. "
            "For 0.05%, write 5."
        )
    return costs


def read_deposits(path: Source, **style: Any) -> pd.Series:
    """What `deposits` takes, from a column of dates and one of amounts. Negative ones are withdrawals."""
    table: Any = read_table(path, **style)
    numeric = list(table.select_dtypes("number"))
    chosen = [name for name in numeric if key(name) in ("amount", "deposit", "deposits")] or numeric
    withdrawals = [name for name in numeric if key(name).startswith("withdraw")]
    if not isinstance(table.index, pd.DatetimeIndex) or len(chosen) != 1 or withdrawals:
        raise DataError(
            f"{printable(path)}: deposits need a column of dates and one named amount, in which a "
            f"withdrawal is negative. The columns are {some(list(table.columns), 12)}."
        )
    return table[chosen[0]].dropna()
