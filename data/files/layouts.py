"""Wide, long, two-level and one-asset tables all become one column for each asset."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common import option, printable, some, when
from ..adjustments import Stated
from ..errors import DataError, unknown
from ..frames import check_size
from . import fields
from .cells import Text, as_text
from .fields import key, last_word
from .lookalikes import resembles_bars, resembles_figure
from .table import ParsedSheet

COMPOUND = re.compile(
    r"(?i)(.*?)[\s._(',]*(?<![a-z])(adj\w*[ ._]?close|adjusted|close|price|open|high|low|volume)"
    r"(?![a-z])[\s._)',]*(.*?)[')]*"
)
"""A two-level name flattened into one, such as AAPL.Close or Close_AAPL."""


class Choices(NamedTuple):
    kind: str | None
    column: str | None
    duplicates: str | None
    adjust_splits: bool
    add_dividends: bool
    assets: frozenset[str]
    """The assets asked for, in lower case."""

    @property
    def priced(self) -> bool:
        return self.kind in (None, "prices")


class Arranged(NamedTuple):
    values: pd.DataFrame
    columns: list[int]
    """The table's columns that the values came from."""
    field: str = ""
    """The name of the column that was chosen, such as Adj Close. A wide table has none."""
    stated: Stated = lambda _: None
    bars: bool = False
    """Whether the closes stand among bars, and not under the two levels of yfinance, which adjusts them."""


def arrange(table: ParsedSheet, stem: str, choices: Choices) -> Arranged:
    names = {column: table.name(column) for column in table.columns}
    if (ticker := _ticker_column(table)) is not None:
        del names[ticker]
        groups, pivot = {"": names}, _pivot(table, ticker)
    else:
        groups, pivot = _fields_by_asset(table, choices), None
        if not groups and _is_one_asset(table, choices):
            groups = {stem: names}
        if not groups:
            return _wide(table, stem, choices)
    chosen = {asset: _value_column(table, headings, choices) for asset, headings in groups.items()}
    columns, first = list(chosen.values()), next(iter(chosen))
    numbers = [table.numbers(column) for column in columns]
    dates, duplicates = None if pivot else _dates(table, numbers), choices.duplicates

    def frame(assets: Iterable[str], numbers: list[np.ndarray], duplicates: str | None) -> pd.DataFrame:
        return pivot(numbers[0], duplicates) if pivot else _frame(dates, list(assets), numbers, duplicates)

    @cache
    def stated(figure: str) -> pd.DataFrame | None:
        among = {asset: _among(table, groups[asset], fields.STATED[figure]) for asset in groups}
        found = {asset: table.figures(columns[0]) for asset, columns in among.items() if columns}
        return frame(found, [*found.values()], duplicates or "last").reindex_like(values) if found else None

    values = frame(chosen, numbers, duplicates).sort_index()
    bars = bool(_among(table, groups[first], fields.BAR | fields.STATED["volume"])) and not table.tickers
    return Arranged(values, columns, groups[first][columns[0]], stated, bars)


def _fields_by_asset(table: ParsedSheet, choices: Choices) -> dict[str, dict[int, str]]:
    """Each asset's columns and their fields, if the header gives both."""
    names = {column: table.name(column) for column in table.columns}
    groups: dict[str, dict[int, str]] = {}
    if table.tickers:
        for column, ticker in enumerate(table.tickers):
            if ticker and column in names and table.is_numeric(column):
                groups.setdefault(ticker, {})[column] = names[column]
        return groups
    matches = {c: m for c in names if (m := COMPOUND.fullmatch(names[c])) and bool(m[1]) != bool(m[3])}
    priced = {m[1] or m[3] for m in matches.values() if key(m[2]) in fields.PRICES}
    lower = {name.lower() for name in names.values()}
    if not priced or fields.PRICES & set(map(key, lower)) or (choices.column or "?").lower() in lower:
        return {}
    others = []
    for column, name in names.items():
        if (match := matches.get(column)) and (match[1] or match[3]) in priced:
            groups.setdefault(match[1] or match[3], {})[column] = match[2]
        elif table.is_numeric(column) and not priced & {*re.split(r"[\s_(',)]", name), *name.rsplit(".", 1)}:
            others.append(column)
    if not any(asset.lower() in choices.assets for asset in groups):
        others = _assets_among(table, others, choices, alone=False)
    groups |= {names[column]: {column: names[column]} for column in others}
    return dict(sorted(groups.items(), key=lambda group: min(group[1])))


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


def _among(table: ParsedSheet, headings: dict[int, str], keys: frozenset[str]) -> list[int]:
    return [c for c, field in headings.items() if key(field) in keys and table.holds_anything(c)]


def _value_column(table: ParsedSheet, headings: dict[int, str], choices: Choices) -> int:
    among = partial(_among, table, headings)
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
            known = [c for c, field in headings.items() if key(field) in fields.PRICES and choices.priced]
            numeric = [c for c in headings if table.is_numeric(c) and not _is_label(table, c)]
            found = known or [column for column in numeric if not _is_figure(table, column, choices)]
    if len(found) != 1:
        names = some([headings[column] for column in found or headings], 12)
        raise DataError(f"it is not clear which column to read: {names}. Name it with {option('column')}.")
    return found[0]


def _wide(table: ParsedSheet, stem: str, choices: Choices) -> Arranged:
    wanted = [column for column in table.columns if table.name(column).lower() in choices.assets]
    columns, ignored = [], []
    for column, cells in table.columns.items():
        if not isinstance(cells, Text):
            (columns if cells.dtype.kind == "f" else ignored).append(column)
        elif column in wanted or not wanted:
            usable = table.is_numeric(column) or cells.bare.str.match(r"[-+]?\d").any()
            (columns if usable else ignored).append(column)
    if table.dates is None and ignored and ignored[0] == min(table.columns):
        cells = table.columns[ignored[0]]
        raise DataError(
            f"the first column holds neither dates nor numbers, but {as_text(cells).at(0)!r}. Each row must "
            f"be a close. If these are dates, name their form with {option('date_format')}."
        )
    table.notes += [f"Not read as assets: {some([*map(table.name, ignored)])}."] if ignored else []
    columns = columns if wanted else _assets_among(table, columns, choices)
    if not columns:
        raise DataError("no column that could be an asset holds numbers. Is this the right file?")
    names = [table.name(c) if table.names[c] or len(columns) > 1 or wanted else stem for c in columns]
    numbers = [table.numbers(column) for column in columns]
    return Arranged(_frame(_dates(table, numbers), names, numbers, choices.duplicates).sort_index(), columns)


def _assets_among(table: ParsedSheet, columns: list[int], choices: Choices, alone: bool = True) -> list[int]:
    """Labels are left out. Bars, other figures, and an index among shares are a question."""
    labels = [column for column in columns if _is_label(table, column)]
    if named := [table.names[column] for column in labels if table.names[column]]:
        table.notes.append(f"Not read as assets: {some(named)}.")
    names = {column: table.name(column) for column in columns if column not in labels}
    if choices.priced and len(names) <= 12 and resembles_bars([table.figures(column) for column in names]):
        raise DataError(
            f"{some([*names.values()], 12)} look like one asset's open, high, low and close. Name the close "
            f"with {option('column')} or, if they are different assets, list them with {option('assets')}."
        )
    odd = {"index", "level", "total", *(fields.RETURN if choices.priced else ())}
    odd = odd if not alone or any(last_word(name) not in odd for name in names.values()) else set()
    if doubtful := [n for c, n in names.items() if last_word(n) in odd or _is_figure(table, c, choices)]:
        raise not_assets(doubtful, list(names.values()), "prices" if choices.priced else "returns")
    return list(names)


def _is_label(table: ParsedSheet, column: int) -> bool:
    """Whether a column holds row numbers, codes, parts of the date, volumes or dividends, and says so."""
    name, word = table.names[column], last_word(table.names[column])
    if column == 0 and key(name) in fields.ROW_LABEL and table.dates and (word or not key(name)):
        return table.is_whole(column) and bool(np.diff(table.figures(column)).all())
    counter = word in fields.COUNTER or key(name) in fields.CODE or name in ("ID", "TIME", "YEAR", "MONTH")
    beside = word == "volume" or (word and key(name) in fields.BESIDE_PRICES)
    return bool(beside) or (counter and table.is_whole(column))


def _is_figure(table: ParsedSheet, column: int, choices: Choices) -> bool:
    """Among returns, Low or Earnings may name a portfolio of sorted shares."""
    name, word = table.names[column], last_word(table.names[column])
    if not choices.priced:
        return word in ("dividend", "div", "yield", "eps", "turnover")
    if word and (word in fields.FIGURE or key(name) in fields.FIGURE | fields.COUNTER):
        return True
    leads = column == 0 and bool(word) and not all(map(table.is_whole, table.columns))
    return resembles_figure(table.figures(column), leads)


def not_assets(doubtful: list[str], names: list[str], what: str) -> DataError:
    rest = [name for name in names if name not in doubtful]
    return DataError(
        f"{some(doubtful, 12)} may hold something other than an asset's {what}. "
        f"Name the one column to read with {option('column', rest[0] if len(rest) == 1 else None)}, or list "
        f"the assets with {option('assets', ','.join(rest) if 1 < len(rest) <= 30 else None)}."
    )


def _dates(table: ParsedSheet, numbers: list[np.ndarray]) -> pd.DatetimeIndex | None:
    """Each row's close. Exchanges whose closes have rows of their own still share the date."""
    if table.dates is None or table.dates.distinct.is_normalized:
        return table.dates and table.dates.of_rows()
    return table.dates.of_rows(np.array([column == column for column in numbers]).argmax(axis=0))


def _frame(dates: Any, names: list[str], numbers: list[np.ndarray], duplicates: str | None) -> pd.DataFrame:
    index = pd.Index(names)
    if index.has_duplicates:
        raise DataError(f"two columns are named {index[index.duplicated()][0]}. Rename or remove one.")
    return one_row_a_date(pd.DataFrame(np.array(numbers).T, dates, index, copy=False), duplicates)


def one_row_a_date(frame: pd.DataFrame, duplicates: str | None) -> pd.DataFrame:
    if not frame.index.has_duplicates:
        return frame
    dates: Any = frame.groupby(level=0)
    if duplicates is None:
        low, high = dates.min(), dates.max()
        for row, column in np.argwhere((low < high).to_numpy())[:1]:
            raise _two_values(low.columns[column], low.index[row], *(t.iat[row, column] for t in (low, high)))
    return dates.last() if duplicates == "last" else dates.first()


def _two_values(asset: object, date: object, one: object, other: object) -> DataError:
    return DataError(
        f"{printable(asset)} has two values for {when(date)}: {one} and {other}. Remove one, or choose with "
        f"{option('duplicates', 'first')} or {option('duplicates', 'last')}. "
        "If the rows are of different assets, name their column Ticker."
    )


def _ticker_column(table: ParsedSheet) -> int | None:
    """In a long table, the column that names each row's asset."""
    keys = {column: key(table.names[column]) for column in table.columns}
    # A ticker may change or pass to another company, and a permanent number does not.
    ranks = {"permno"}, fields.TICKER, fields.ASSET
    named = next((found for rank in ranks if (found := [c for c in keys if keys[c] in rank])), [])
    if table.dates is None or table.dates.distinct.nunique() > 0.75 * len(table.lines):
        # Where dates do not repeat, numbers under COIN or TIC are that ticker's prices.
        text = [column for column in named if not table.is_numeric(column) or keys[column] in fields.CODE]
        return text[0] if text and (len(keys) == 2 or fields.FIELDS & set(keys.values())) else None
    if named := named or [c for c in keys if last_word(table.names[c]) in ("id", "code")]:
        return named[0]
    texts = {c: len(cells.values) for c, cells in table.columns.items() if isinstance(cells, Text)}
    several = [column for column in texts if texts[column] > 1 and not table.is_numeric(column)]
    return max(several, key=lambda column: texts[column], default=None)


def _pivot(table: ParsedSheet, ticker: int) -> Callable[[np.ndarray, str | None], pd.DataFrame]:
    """What turns a column of a long table into a column for each asset."""
    if table.dates is None:
        raise DataError(f"there is a column {table.name(ticker)}, but none of dates. Add one named Date.")
    tickers = as_text(table.columns[ticker])
    if (nameless := (tickers.values == "").to_numpy(bool)).any():
        line = table.lines[tickers.first_row(nameless)]
        raise DataError(f"line {line} names no asset in the column {table.name(ticker)}. Fill it in.")
    # Some vendors keep a code's leading zeros from spreadsheets with an apostrophe.
    names = [re.sub(r"^'(?=\d+$)", "", printable(name)) for name in tickers.values]
    rows, dates = pd.factorize(table.dates.days(tickers.codes), sort=True)
    check_size(len(dates), len(names))
    every_place = (rows * len(names)).take(table.dates.codes) + tickers.codes

    def pivot(values: np.ndarray, duplicates: str | None) -> pd.DataFrame:
        places, grid = every_place, np.full(len(dates) * len(names), np.nan)
        if (missing := np.isnan(values)).any():
            places, values = places[~missing], values[~missing]
        grid[places] = values
        repeats = np.count_nonzero(grid == grid) < len(values)
        if repeats and duplicates is None:
            for clash in np.flatnonzero(grid[places] != values)[:1]:
                row, asset = divmod(int(places[clash]), len(names))
                raise _two_values(names[asset], dates[row], values[clash], grid[places[clash]])
        elif repeats:
            kept = ~pd.Index(places).duplicated("last" if duplicates == "last" else "first")
            grid[places[kept]] = values[kept]
        return _one_spelling(grid.reshape(len(dates), -1), dates, list(names))

    return pivot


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
