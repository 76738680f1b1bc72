"""Wide, long, two-level and one-asset tables all become one column for each asset."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common import some
from ..errors import DataError, unknown
from . import words
from .cells import Text
from .long import one_row_a_date, pivot, ticker_column
from .lookalikes import resembles_bars
from .table import Table
from .words import key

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


def arrange(table: Table, stem: str, choices: Choices) -> Arranged:
    if (ticker := ticker_column(table)) is not None:
        column = _value_column(table, {c: table.name(c) for c in table.columns if c != ticker}, choices)
        return Arranged(pivot(table, ticker, column, choices.duplicates), [column], table.name(column))
    groups = _fields_by_asset(table)
    if not groups and _is_one_asset(table, choices):
        groups = {stem: {column: table.name(column) for column in table.columns}}
    if not groups:
        return _wide(table, stem, choices)
    chosen = {asset: _value_column(table, fields, choices) for asset, fields in groups.items()}
    columns, first = list(chosen.values()), next(iter(chosen))
    return Arranged(_frame(table, list(chosen), columns, choices), columns, groups[first][columns[0]])


def _fields_by_asset(table: Table) -> dict[str, dict[int, str]]:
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
    priced = {m[1] or m[3] for m in matches.values() if key(m[2]) in words.PRICES}
    if not priced or any(key(name) in words.PRICES for name in names.values()):
        return {}
    for column, name in names.items():
        if (match := matches.get(column)) and (match[1] or match[3]) in priced:
            groups.setdefault(match[1] or match[3], {})[column] = match[2]
        elif table.is_numeric(column) and priced.isdisjoint(
            [*re.split(r"[\s_(',)]", name), *name.rsplit(".", 1)]
        ):
            groups[name] = {column: name}
    return groups


def _is_one_asset(table: Table, choices: Choices) -> bool:
    """Whether the columns are one asset's fields. NAV, LOW and OPEN are tickers too."""
    if choices.column is not None:
        return True
    names = [table.name(column) for column in table.columns if table.is_numeric(column)]
    known = [name for name in names if key(name) in words.FIELDS]
    if 2 * len(known) <= len(names):
        known = [name for name in known if not (name.isupper() and len(name) <= 4)]
    keys = {key(name) for name in known}
    if any(name.lower() in choices.assets for name in names):
        return False
    if len(known) == 1 < len(names) and keys & (words.PRICE | words.RETURN):
        raise DataError(
            f"{some(names, 12)} may be one asset's figures, or several assets. Name the one to read with "
            "--column, or list the assets with --assets."
        )
    priced = any(key(table.name(column)) in words.ADJUSTED | words.CLOSE for column in table.columns)
    return bool(priced or keys & (words.PRICES | words.RETURN)) or len(keys & words.BAR) > 2


def _value_column(table: Table, fields: dict[int, str], choices: Choices) -> int:
    def among(names: frozenset[str]) -> list[int]:
        return [c for c, field in fields.items() if key(field) in names and table.holds_anything(c)]

    if choices.column is not None:
        found = [column for column, field in fields.items() if field.lower() == choices.column.lower()]
        if not found:
            raise unknown("column", choices.column, fields.values())
    else:
        adjusted, returns = among(words.ADJUSTED), among(words.RETURN)
        prices = adjusted or among(words.CLOSE) or among(words.PRICE)
        if choices.kind is None:
            found = adjusted or prices + returns
        else:
            found = prices if choices.kind == "prices" else returns
        if not found:
            known = [column for column, field in fields.items() if key(field) in words.PRICES]
            found = known if choices.kind in (None, "prices") else []
            found = found or [column for column in fields if table.is_numeric(column)]
    if len(found) != 1:
        names = some([fields[column] for column in found or fields], 12)
        raise DataError(f"it is not clear which column to read: {names}. Name it with --column.")
    return found[0]


def _wide(table: Table, stem: str, choices: Choices) -> Arranged:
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
        (columns if usable and key(name) not in words.VOLUME else ignored).append(column)
    if table.dates is None and ignored and ignored[0] == min(table.columns):
        cells = table.columns[ignored[0]]
        first = cells.at(0) if isinstance(cells, Text) else ""
        raise DataError(
            f"the first column holds neither dates nor numbers, but {first!r}. Each row must be a close. "
            "If these are dates, name their form with --date-format."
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
            "--column or, if they are different assets, list them with --assets."
        )
    return Arranged(frame, columns)


def _frame(table: Table, names: list[str], columns: list[int], choices: Choices) -> pd.DataFrame:
    index = pd.Index(names)
    if index.has_duplicates:
        raise DataError(f"two columns are named {index[index.duplicated()][0]}. Rename or remove one.")
    values = np.array([table.numbers(column) for column in columns]).T
    dates = None if table.dates is None else table.dates.of_rows()
    return one_row_a_date(pd.DataFrame(values, dates, index, copy=False), choices.duplicates)
