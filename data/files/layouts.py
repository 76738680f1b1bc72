"""Wide, long, two-level and one-asset tables all become one column for each asset."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...common import option, printable, some, when
from ..errors import DataError, unknown
from ..frames import check_size
from . import fields
from .cells import Text
from .fields import key
from .lookalikes import resembles_bars
from .table import ParsedSheet

CODES = "ticker", "symbol", "permno"
COMPOUND = re.compile(
    r"(?i)(.*?)[\s._(',]*(?<![a-z])(adj\w*[ ._]?close|adjusted|close|price|open|high|low|volume)"
    r"(?![a-z])[\s._)',]*(.*?)[')]*"
)
"""A two-level name flattened into one, such as AAPL.Close or Close_AAPL."""


@dataclass(frozen=True)
class Choices:
    kind: str | None
    column: str | None
    duplicates: str | None
    assets: frozenset[str]
    """The assets asked for, in lower case."""


@dataclass
class Arranged:
    values: pd.DataFrame
    columns: list[int]
    """The table's columns that the values came from."""
    field: str = ""
    """The name of the column that was chosen, such as Adj Close. A wide table has none."""


def arrange(table: ParsedSheet, stem: str, choices: Choices) -> Arranged:
    if (ticker := _ticker_column(table)) is not None:
        column = _value_column(table, {c: table.name(c) for c in table.columns if c != ticker}, choices)
        return Arranged(_pivot(table, ticker, column, choices.duplicates), [column], table.name(column))
    groups = _fields_by_asset(table)
    if not groups and _is_one_asset(table, choices):
        groups = {stem: {column: table.name(column) for column in table.columns}}
    if not groups:
        return _wide(table, stem, choices)
    chosen = {asset: _value_column(table, headings, choices) for asset, headings in groups.items()}
    columns, first = list(chosen.values()), next(iter(chosen))
    return Arranged(_frame(table, list(chosen), columns, choices), columns, groups[first][columns[0]])


def _fields_by_asset(table: ParsedSheet) -> dict[str, dict[int, str]]:
    """Each asset's columns and their fields, if the header gives both."""
    names = {column: table.name(column) for column in table.columns}
    groups: dict[str, dict[int, str]] = {}
    if table.tickers:
        for column, ticker in enumerate(table.tickers):
            if ticker and column in names and table.is_numeric(column):
                groups.setdefault(ticker, {})[column] = names[column]
        return groups
    matches = {
        c: m for c, name in names.items() if (m := COMPOUND.fullmatch(name)) and bool(m[1]) != bool(m[3])
    }
    priced = {m[1] or m[3] for m in matches.values() if key(m[2]) in fields.PRICES}
    if not priced or any(key(name) in fields.PRICES for name in names.values()):
        return {}
    for column, name in names.items():
        if (match := matches.get(column)) and (match[1] or match[3]) in priced:
            groups.setdefault(match[1] or match[3], {})[column] = match[2]
        elif table.is_numeric(column) and priced.isdisjoint(
            [*re.split(r"[\s_(',)]", name), *name.rsplit(".", 1)]
        ):
            groups[name] = {column: name}
    return groups


def _is_one_asset(table: ParsedSheet, choices: Choices) -> bool:
    """Whether the columns are one asset's fields. NAV, LOW and OPEN are tickers too."""
    if choices.column is not None:
        return True
    names = [table.name(column) for column in table.columns if table.is_numeric(column)]
    known = [name for name in names if key(name) in fields.FIELDS]
    if 2 * len(known) <= len(names):
        known = [name for name in known if not (name.isupper() and len(name) <= 4)]
    keys = {key(name) for name in known}
    if any(name.lower() in choices.assets for name in names):
        return False
    if len(known) == 1 < len(names) and keys & (fields.PRICE | fields.RETURN):
        raise DataError(
            f"{some(names, 12)} may be one asset's figures, or several assets. Name the one to read with "
            f"{option('column')}, or list the assets with {option('assets')}."
        )
    priced = any(key(table.name(column)) in fields.ADJUSTED | fields.CLOSE for column in table.columns)
    return bool(priced or keys & (fields.PRICES | fields.RETURN)) or len(keys & fields.BAR) > 2


def _value_column(table: ParsedSheet, headings: dict[int, str], choices: Choices) -> int:
    def among(names: frozenset[str]) -> list[int]:
        return [c for c, field in headings.items() if key(field) in names and table.holds_anything(c)]

    if choices.column is not None:
        found = [column for column, field in headings.items() if field.lower() == choices.column.lower()]
        if not found:
            raise unknown("column", choices.column, headings.values())
    else:
        adjusted, returns = among(fields.ADJUSTED), among(fields.RETURN)
        prices = adjusted or among(fields.CLOSE) or among(fields.PRICE)
        if choices.kind is None:
            found = adjusted or prices + returns
        else:
            found = prices if choices.kind == "prices" else returns
        if not found:
            known = [column for column, field in headings.items() if key(field) in fields.PRICES]
            found = known if choices.kind in (None, "prices") else []
            found = found or [column for column in headings if table.is_numeric(column)]
    if len(found) != 1:
        names = some([headings[column] for column in found or headings], 12)
        raise DataError(f"it is not clear which column to read: {names}. Name it with {option('column')}.")
    return found[0]


def _wide(table: ParsedSheet, stem: str, choices: Choices) -> Arranged:
    columns, ignored = [], []
    holds_wanted = any(table.name(column).lower() in choices.assets for column in table.columns)
    for column, cells in table.columns.items():
        name = table.name(column)
        if isinstance(cells, Text):
            if holds_wanted and name.lower() not in choices.assets:
                continue
            usable = table.is_numeric(column) or cells.bare.str.match(r"[-+]?\d").any()
        else:
            usable = cells.dtype.kind == "f"
        if not table.names[column] and usable and np.array_equal(table.numbers(column), range(len(cells))):
            continue
        (columns if usable and key(name) not in fields.VOLUME else ignored).append(column)
    if table.dates is None and ignored and ignored[0] == min(table.columns):
        cells = table.columns[ignored[0]]
        first = cells.at(0) if isinstance(cells, Text) else ""
        raise DataError(
            f"the first column holds neither dates nor numbers, but {first!r}. Each row must be a close. "
            f"If these are dates, name their form with {option('date_format')}."
        )
    if not columns:
        raise DataError("no column that could be an asset holds numbers. Is this the right file?")
    if ignored:
        table.notes.append(f"Not read as assets: {some([table.name(column) for column in ignored])}.")
    names = [table.name(c) if table.names[c] or len(columns) > 1 else stem for c in columns]
    frame = _frame(table, names, columns, choices)
    named = any(name.lower() in choices.assets for name in names)
    if choices.kind in (None, "prices") and not named and resembles_bars(list(frame.to_numpy().T)):
        raise DataError(
            f"{some(names, 12)} look like one asset's open, high, low and close. Name the close with "
            f"{option('column')} or, if they are different assets, list them with {option('assets')}."
        )
    return Arranged(frame, columns)


def _frame(table: ParsedSheet, names: list[str], columns: list[int], choices: Choices) -> pd.DataFrame:
    index = pd.Index(names)
    if index.has_duplicates:
        raise DataError(f"two columns are named {index[index.duplicated()][0]}. Rename or remove one.")
    values = np.array([table.numbers(column) for column in columns]).T
    dates = None if table.dates is None else table.dates.of_rows()
    return one_row_a_date(pd.DataFrame(values, dates, index, copy=False), choices.duplicates)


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
        f"{option('duplicates', 'first')} or {option('duplicates', 'last')}."
    )


def _ticker_column(table: ParsedSheet) -> int | None:
    """In a long table, the column that names each row's asset."""
    keys = {column: key(table.names[column]) for column in table.columns}
    named = [c for c in keys if keys[c] in fields.TICKER] or [c for c in keys if keys[c] in fields.ASSET]
    if table.dates is None or table.dates.distinct.nunique() > 0.75 * len(table.lines):
        # Where dates do not repeat, numbers under COIN or TIC are that ticker's prices.
        text = [column for column in named if not table.is_numeric(column) or keys[column] in CODES]
        return text[0] if text and (len(keys) == 2 or fields.FIELDS & set(keys.values())) else None
    if named:
        return named[0]
    texts = {
        column: len(cells.values)
        for column, cells in table.columns.items()
        if isinstance(cells, Text) and len(cells.values) > 1 and not table.is_numeric(column)
    }
    return max(texts, key=lambda column: texts[column], default=None)


def _pivot(table: ParsedSheet, ticker: int, column: int, duplicates: str | None) -> pd.DataFrame:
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
