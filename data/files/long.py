"""Long tables, with a row for each date and asset, and dates that come twice."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from ...common import printable, when
from ..errors import DataError
from ..frames import check_size
from . import words
from .cells import Text
from .table import Table
from .words import key

CODES = "ticker", "symbol", "permno"


def one_row_a_date(frame: pd.DataFrame, duplicates: str | None) -> pd.DataFrame:
    if not frame.index.has_duplicates:
        return frame
    dates: Any = frame.groupby(level=0)
    if duplicates is None:
        low, high = dates.min(), dates.max()
        for row, column in np.argwhere((low < high).to_numpy())[:1]:
            raise _two_values(
                low.columns[column], low.index[row], low.iat[row, column], high.iat[row, column]
            )
    return dates.last() if duplicates == "last" else dates.first()


def _two_values(asset: object, date: object, one: object, other: object) -> DataError:
    return DataError(
        f"{printable(asset)} has two values for {when(date)}: {one} and {other}. Remove one, or choose with "
        "--duplicates first or --duplicates last."
    )


def ticker_column(table: Table) -> int | None:
    """In a long table, the column that names each row's asset."""
    keys = {column: key(table.names[column]) for column in table.columns}
    named = [c for c in keys if keys[c] in words.TICKER] or [c for c in keys if keys[c] in words.ASSET]
    if table.dates is None or table.dates.distinct.nunique() > 0.75 * len(table.lines):
        # Where dates do not repeat, numbers under COIN or TIC are that ticker's prices.
        text = [column for column in named if not table.is_numeric(column) or keys[column] in CODES]
        return text[0] if text and (len(keys) == 2 or words.FIELDS & set(keys.values())) else None
    if named:
        return named[0]
    texts = {
        column: len(cells.values)
        for column, cells in table.columns.items()
        if isinstance(cells, Text) and len(cells.values) > 1 and not table.is_numeric(column)
    }
    return max(texts, key=lambda column: texts[column], default=None)


def pivot(table: Table, ticker: int, column: int, duplicates: str | None) -> pd.DataFrame:
    if table.dates is None:
        raise DataError(f"there is a column {table.name(ticker)}, but none of dates. Add one named Date.")
    tickers = table.columns[ticker]
    if not isinstance(tickers, Text):
        codes, numbers = pd.factorize(tickers, use_na_sentinel=False)
        tickers = Text.coded(codes, [f"{number:.0f}".replace("nan", "") for number in numbers])
    if (nameless := (tickers.values == "").to_numpy(bool)).any():
        line = table.lines[tickers.first_row(nameless)]
        raise DataError(f"line {line} names no asset in the column {table.name(ticker)}. Fill it in.")
    names, values = [printable(name) for name in tickers.values], table.numbers(column)
    rows, dates = pd.factorize(table.dates.days(tickers.codes), sort=True)
    check_size(len(dates), len(names))
    places = (rows * len(names)).take(table.dates.codes) + tickers.codes
    if (missing := np.isnan(values)).any():
        places, values = places[~missing], values[~missing]
    grid = np.full(len(dates) * len(names), np.nan)
    grid[places] = values
    repeats = np.count_nonzero(grid == grid) < len(values)
    if repeats and duplicates is None:
        for clash in np.flatnonzero(grid[places] != values)[:1]:
            row, asset = divmod(int(places[clash]), len(names))
            raise _two_values(names[asset], dates[row], values[clash], grid[places[clash]])
    elif repeats:
        kept = ~pd.Index(places).duplicated("last" if duplicates == "last" else "first")
        grid[places[kept]] = values[kept]
    return _one_spelling(grid.reshape(len(dates), -1), dates, names)


def _one_spelling(grid: np.ndarray, dates: Any, names: list[str]) -> pd.DataFrame:
    """AAPL and aapl are one asset, unless both have a price on the same date."""
    firsts: dict[str, int] = {}
    merged = []
    for column, name in enumerate(names):
        first = firsts.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), column)
        if first != column and np.isnan(grid[:, first] + grid[:, column]).all():
            if np.isnan(grid[:, column]).sum() < np.isnan(grid[:, first]).sum():
                names[first] = name
            grid[:, first] = np.fmax(grid[:, first], grid[:, column])
            merged.append(column)
    if merged:
        grid, names = np.delete(grid, merged, axis=1), np.delete(names, merged).tolist()
    return pd.DataFrame(grid, dates, names, copy=False)
