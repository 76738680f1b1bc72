"""Whatever a user holds in memory becomes the checked parts of a market."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..common import AssetIndex, option, printable, some, when
from .errors import DataError
from .faults import Fault, Inspection
from .files.cells import Text
from .files.dates import from_numbers, from_text
from .files.fields import DATE, key
from .listings import Listings, blocks, fill, first_true, last_true, listings_of
from .periods import with_first_close

MAX_CELLS = 250_000_000


def of_prices(table: Any, names: Sequence[str] | None) -> tuple[np.ndarray, tuple[str, ...], pd.Index]:
    prices, assets, dates = unpack(table, names)
    if len(prices) < 2:
        raise DataError("There is only one close, and a round needs two. Give at least two rows of prices.")
    return prices, assets, pd.RangeIndex(len(prices)) if dates is None else dates


def checked(
    prices: np.ndarray, assets: Sequence[str], closes: pd.Index, start: int = 0, **checks: Any
) -> tuple[np.ndarray, Listings, list[str]]:
    """The relatives and listings of prices that have no fault, and notes. It may change `prices`.

    A fault before the close `start` only erases that asset's prices up to it.
    """
    inspection = Inspection(assets, closes, since=start, **checks)
    while True:
        try:
            relatives, listings = inspection.prices(prices)
            return relatives if listings.quoted.all() else fill(relatives), listings, inspection.notes
        except Fault as fault:
            history = prices[:start]
            erased = (history == history) & (np.arange(start)[:, None] <= fault.latest)
            if not erased.any():
                raise
            history[erased] = np.nan


def of_relatives(
    table: Any, names: Sequence[str] | None
) -> tuple[np.ndarray, tuple[str, ...], pd.Index, Listings]:
    relatives, assets, dates = unpack(table, names)
    if dates is None:
        closes = pd.RangeIndex(len(relatives) + 1)
    elif len(dates) > 1 and np.isnan(relatives[0]).all():
        # The empty first row that pct_change leaves is the first close.
        relatives, closes = relatives[1:], dates
    else:
        closes = with_first_close(dates)
    inspect = Inspection(assets, closes)
    mend = f"A relative is 1 + the return, and percent needs {option('kind', 'percent')}."
    zero = first_true(relatives == 0) if inspect.has_zeros(relatives, "relative", mend) else None
    quoted = np.zeros((len(closes), len(assets)), bool)
    np.equal(relatives, relatives, out=quoted[1:])
    first = first_true(quoted)
    seen = np.flatnonzero(first < len(closes))
    quoted[first[seen] - 1, seen] = True
    listings = listings_of(quoted, None if zero is None else _ruin(relatives, quoted, zero))
    inspect.absences(listings, "relative")
    return fill(relatives), assets, closes, listings


def _ruin(relatives: np.ndarray, quoted: np.ndarray, first_zero: np.ndarray) -> np.ndarray:
    """A zero that nothing follows is a bankruptcy. Where assets go on after a zero, as horses do after a
    lost race, the last round's zeros are taken the same way."""
    last = last_true(quoted[1:])
    ruined = relatives[last, np.arange(len(last))] == 0
    if (first_zero < last).any():
        ruined &= last < len(relatives) - 1
    return np.where(ruined, last + 1, len(quoted))


def check_size(rows: int, assets: int) -> None:
    if rows * assets > MAX_CELLS:
        raise DataError(
            f"{rows:,} rows of {assets:,} columns are more than the limit of {MAX_CELLS:,} cells. "
            "Use fewer assets, fewer dates or longer rounds."
        )


def unpack(table: Any, assets: Sequence[str] | None) -> tuple[np.ndarray, tuple[str, ...], pd.Index | None]:
    """A C-contiguous copy of the numbers, oldest first; the assets' names; the dates, if any."""
    dates = None
    if isinstance(table, pd.Series):
        table = table.to_frame("asset0" if table.name is None else table.name)
    if isinstance(table, pd.DataFrame | dict):
        table = pd.DataFrame(table)
        check_size(*table.shape)
        if table.columns.nlevels > 1:
            raise DataError("The columns have two levels. Pick the closes, or pass the table to read().")
        table = _with_date_index(table)
        if isinstance(table.index, pd.DatetimeIndex):
            table = in_order(table)
            dates = table.index
        assets = list(table.columns) if assets is None else assets
    try:
        values = table.to_numpy(float, na_value=np.nan) if _has_extension_types(table) else np.asarray(table)
        values = values[:, None] if values.ndim == 1 else values
        if values.dtype.kind not in "fiu":
            values = values.astype(float)
    except (TypeError, ValueError) as error:
        raise DataError(f"The table must hold numbers alone, a column for each asset: {error}.") from None
    if values.ndim != 2 or not values.size:
        raise DataError(f"The table has shape {values.shape}. It needs rows of dates and columns of assets.")
    check_size(*values.shape)
    copy = np.empty(values.shape)
    for rows in blocks(values):
        copy[rows] = values[rows]
    return copy, _names(assets, values.shape[1]), dates


def _with_date_index(table: pd.DataFrame) -> pd.DataFrame:
    """Dates held as text, as periods or in a first column become a DatetimeIndex."""
    if table.empty or isinstance(table.index, pd.DatetimeIndex):
        return table
    if table.index.dtype.kind in "iu" and key(str(table.columns[0])) in DATE and table.shape[1] > 1:
        table = table.set_index(table.columns[0])
    index = table.index
    if isinstance(index, pd.PeriodIndex):
        return table.set_axis(index.end_time.normalize())
    if index.dtype.kind in "iu" and key(str(index.name)) in DATE:
        dates = from_numbers(index.to_numpy(float))
        return table if dates is None else table.set_axis(dates.of_rows())
    if (
        index.dtype.kind == "O"
        and index.nlevels == 1
        and (text := Text.of(index.astype(str))).date_like.any()
    ):
        return table.set_axis(from_text(text, np.arange(len(index)) + 1, None).of_rows())
    return table


def _has_extension_types(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) and not all(isinstance(t, np.dtype) for t in set(table.dtypes))


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Oldest first, on the clock of the dates' own time zone."""
    dates = pd.DatetimeIndex(table.index).tz_localize(None)
    if dates.hasnans:
        raise DataError(f"Row {dates.isna().argmax() + 1} has no date. Give it one, or remove it.")
    if dates.has_duplicates:
        raise DataError(f"{when(dates[dates.duplicated()][0])} appears twice. Keep one row for each date.")
    return table.set_axis(dates).sort_index()


def _names(assets: Sequence[Any] | None, count: int) -> tuple[str, ...]:
    if assets is None:
        return tuple(f"asset{column}" for column in range(count))
    names = tuple(printable(asset) for asset in assets)
    if len(names) != count:
        raise DataError(f"There are {len(names)} names for {count} assets. Give one name to each column.")
    _refuse_repeats(names)
    return names


def _refuse_repeats(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        index = pd.Index(names)
        raise DataError(
            f"{some(list(index[index.duplicated()].unique()))} appears twice. Name each asset once."
        )


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def positions(
    names: Sequence[str], wanted: str | Sequence[str | int], index: AssetIndex | None = None
) -> list[int]:
    """The columns of assets given by position, or by name in any case. A string may list several."""
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in names else split_names(wanted)
    if not len(wanted):
        raise DataError("No asset was chosen. Name at least one.")
    index = index or AssetIndex(names)
    found = [index.position(asset, DataError) if isinstance(asset, str) else int(asset) for asset in wanted]
    if outside := [column for column in found if not 0 <= column < len(names)]:
        raise DataError(index.unknown(outside[0]))
    _refuse_repeats([names[column] for column in found])
    return found


def by_close(table: Any, closes: pd.Index, earlier: int, what: str) -> pd.DataFrame:
    """Side data under its dates, oldest first. Without dates, it has a row for each close."""
    try:
        frame = _with_date_index(pd.DataFrame(table))
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must be a table by date: {error}") from None
    if frame.empty or frame.columns.nlevels > 1 or frame.index.nlevels > 1:
        raise DataError(f"{what} needs a row for each date, and a column for each asset.")
    if isinstance(frame.index, pd.DatetimeIndex):
        if not isinstance(closes, pd.DatetimeIndex):
            raise DataError(f"{what} has dates, and the market has none. Give one row for each close.")
        try:
            return in_order(frame)
        except DataError as error:
            raise DataError(f"{what}: {error}") from None
    if frame.index.dtype.kind not in "iu" or len(frame) != len(closes) - earlier:
        rows = f"{len(closes) - earlier:,} closes, not {len(frame):,}"
        raise DataError(f"{what} needs dates, or else a row in order for each of the market's {rows}.")
    return frame.set_axis(closes[earlier:])


@dataclass
class Locator:
    """Finds the assets that side data names."""

    index: AssetIndex
    left_out: AssetIndex
    """Assets that the market had once. They are passed over."""
    what: str
    ignore_unknown: bool
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.index)

    def rows(self, names: Any, matter: Any = True) -> np.ndarray:
        """Each name's place in the market, or -1. An unknown name is refused if it `matter`s."""
        found = np.array([-1 if (place := self.index.find(name)) is None else place for name in names], int)
        missed = dict.fromkeys(np.asarray(names, object)[(found < 0) & matter])
        unknown = [name for name in missed if self.left_out.find(name) is None]
        if unknown and not self.ignore_unknown:
            also = f" The same goes for {some(unknown[1:])}." if unknown[1:] else ""
            raise DataError(
                f"{self.what}: {self.index.unknown(unknown[0])}{also} Correct the name, add its prices, "
                f"or go on without it by {option('ignore_unknown', True)}."
            )
        self.notes += [f"{self.what}: left out, with no prices here: {some(unknown)}."] if unknown else []
        return found

    def columns(self, names: pd.Index, matter: Any = True) -> np.ndarray:
        """The same for names that may not repeat. The unlabelled columns of an array stand in order."""
        if isinstance(names, pd.RangeIndex) and len(names) == len(self) and self.index.find(0) is None:
            return np.arange(len(names))
        found = self.rows(names, matter)
        if (twice := pd.Index(found).duplicated() & (found >= 0)).any():
            raise DataError(f"{self.what}: {printable(names[twice][0])} appears twice. Name it once.")
        return found
