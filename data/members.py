"""Who belongs to an index, or to any other universe, at each close."""

from typing import Any

import numpy as np
import pandas as pd

from ..common import option, printable, when
from .errors import DataError
from .files.cells import Text
from .files.dates import from_numbers, from_text
from .files.fields import ASSET, MISSING, TICKER, key
from .frames import Locator, by_close
from .listings import LATE_ROUNDS
from .periods import DAY

START = {"start", "startdate", "from", "fromdate", "begin", "added", "dateadded", "joined", "mbrstartdt"}
END = {
    "end",
    "enddate",
    "ending",
    "to",
    "todate",
    "thru",
    "until",
    "removed",
    "dateremoved",
    "left",
    "mbrenddt",
}
_ANSWERS = dict.fromkeys(["true", "yes", "y", "x", "1", "1.0"], True)
_ANSWERS |= dict.fromkeys(["false", "no", "n", "0", "0.0", ""], False)


def spell_columns(names: Any) -> list[Any] | None:
    """The names of the ticker, start and end columns, if these are the columns of spells."""
    found = [[name for name in names if key(str(name)) in known] for known in (TICKER, ASSET, START, END)]
    columns = [found[0] or found[1], *found[2:]]
    return [named[0] for named in columns] if all(columns) else None


def membership(table: Any, closes: pd.Index, earlier: int, locate: Locator) -> np.ndarray:
    """(closes, assets): who is a member."""
    if isinstance(table, list | tuple) and table and all(_is_spell(row) for row in table):
        table = pd.DataFrame(table, columns=["ticker", "start", "end"])
    elif isinstance(table, dict):
        table = pd.DataFrame(table)
    if isinstance(table, pd.DataFrame):
        for frame in table, table.reset_index(allow_duplicates=True):
            if columns := spell_columns(frame.columns):
                return _of_spells([frame[column] for column in columns], closes, earlier, locate)
    frame = by_close(table, closes, earlier, "A table of members without the columns ticker, start and end")
    # A row stands until the next. Before the first there is no member.
    rows = np.searchsorted(frame.index.to_numpy(), closes.to_numpy(), side="right")
    answers = np.vstack([np.zeros(frame.shape[1], bool), _booleans(frame)])[rows]
    columns = locate.columns(frame.columns, answers[earlier:].any(axis=0))
    members = np.zeros((len(closes), len(locate)), bool)
    members[:, columns[columns >= 0]] = answers[:, columns >= 0]
    return members


def _is_spell(row: Any) -> bool:
    return isinstance(row, list | tuple) and len(row) == 3 and isinstance(row[0], str)


def _booleans(frame: pd.DataFrame) -> np.ndarray:
    values = frame.to_numpy()
    if values.dtype == bool:
        return values
    codes, distinct = pd.factorize(values.ravel())
    answers = [_ANSWERS.get(str(value).strip().lower()) for value in distinct]
    if None in answers:
        row, column = divmod(int(np.argmax(codes == answers.index(None))), values.shape[1])
        raise DataError(
            f"The members have {printable(values[row, column])!r} under {printable(frame.columns[column])} "
            f"on {when(frame.index[row])}. Give true or false by date and asset, or the columns ticker, "
            "start and end."
        )
    return np.array([*answers, False])[codes].reshape(values.shape)


def _of_spells(columns: list[Any], closes: pd.Index, earlier: int, locate: Locator) -> np.ndarray:
    """Both days of a spell count, a blank is open, and spells that overlap are one."""
    if not isinstance(closes, pd.DatetimeIndex):
        raise DataError(
            "Spells of membership need a market with dates. Give a row of booleans for each close."
        )
    tickers, starts, ends = columns
    if tickers.isna().any():
        raise DataError(f"Spell {tickers.isna().argmax() + 1} of the members has no ticker. Name it.")
    starts, ends = spell_dates(starts, ends)
    if len(reversed_ := np.flatnonzero(starts > ends)):
        row = reversed_[0]
        raise DataError(
            f"{printable(tickers.iloc[row])} leaves the members on {when(ends[row])}, before it joins on "
            f"{when(starts[row])}. Swap or correct the dates."
        )
    days = closes.to_numpy("datetime64[D]")
    first = np.where(starts.isna(), 0, np.searchsorted(days, starts.to_numpy("datetime64[D]")))
    stop = np.searchsorted(days, (ends + DAY).to_numpy("datetime64[D]"))  # A blank sorts last.
    assets = locate.rows(tickers, np.maximum(first, earlier) < stop)
    if earlier + 1 < (last := stop.max(initial=0)) < len(closes) - LATE_ROUNDS:
        ended = when(closes[last - 1].normalize())
        sooner = option("end", ended, python=f'market.between(end="{ended}")')
        raise DataError(
            f"No asset is a member after {ended}, when the last spell ends. "
            f"Leave the end of a current spell blank, or use {sooner}."
        )
    members = np.zeros((len(closes), len(locate)), bool)
    for asset, begin, end in zip(assets, first, stop, strict=True):
        if asset >= 0:
            members[begin:end, asset] = True
    return members


def spell_dates(starts: Any, ends: Any, date_format: str | None = None) -> tuple[Any, Any]:
    """Both columns as dates of one format, with NaT for a blank."""
    cells = pd.Series([*starts, *ends], dtype=object)
    text: Any = cells.map(lambda cell: "" if pd.isna(cell) else _as_text(cell))
    # Vendors end a current spell in a word, or in a year that pandas cannot hold.
    given = ~(
        text.str.lower().isin([*MISSING, "present", "current", "now"])
        | text.str.match(r".*\b(2[3-9]\d\d|9999)\b|9999")
    )
    dates = np.full(len(cells), "NaT", "datetime64[us]")
    if given.any():
        found = from_numbers(text[given].to_numpy(float)) if text[given].str.isdigit().all() else None
        if found is None or found.distinct.hasnans:
            found = from_text(Text.of(text[given]), np.flatnonzero(given) % len(starts) + 2, date_format)
        dates[given] = found.distinct.normalize()[found.codes]
    return pd.DatetimeIndex(dates[: len(starts)]), pd.DatetimeIndex(dates[len(starts) :])


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}"
    return f"{cell:%Y-%m-%d}" if hasattr(cell, "strftime") else str(cell).strip()
