"""A column of dates. One format holds for all of it, and two that both fit are never guessed between."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common import option
from ..errors import DataError
from ..periods import DAY
from .cells import WEEKDAY, Text

TIME = r"[T, ]+(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?((?i:[ap]m))?$"
ZONE = r"(:\d\d(?:\.\d+)?(?: ?(?i:[ap]m))?) ?(?:Z|[A-Z]{1,3}[CT])? ?(?:[-+]\d\d:?(?:\d\d)?)?$"

ORDERS = {
    "ymd": ["%Y-%m-%d", "%y-%m-%d", "%Y%m%d"],
    "dmy": ["%d-%m-%Y", "%d-%m-%y"],
    "mdy": ["%m-%d-%Y", "%m-%d-%y"],
}
NAMED_MONTHS = ["%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y", "%Y-%b-%d", "%d%b%Y", "%d%b%y"]
MONTHS = ["%Y-%m", "%m-%Y", "%b-%Y", "%b-%y", "%Y-%b", "%YM%m"]
DIGITS = [
    (18000101, "%Y%m%d", 0 * DAY),
    (180001, "%Y%m", pd.offsets.MonthEnd(0)),
    (1800, "%Y", pd.offsets.YearEnd(0)),
]


class Dates(NamedTuple):
    """Row r has the date `distinct[codes[r]]`."""

    codes: np.ndarray
    distinct: Any

    def days(self, assets: np.ndarray | int = 0) -> Any:
        """`distinct` without the time of day, so that exchanges line up, unless these are intraday bars."""
        days = self.distinct.normalize()
        if days.equals(self.distinct):
            return days
        stamps, dates = (
            len(pd.unique(pd.factorize(labels)[0][self.codes] + np.int64(len(days)) * assets))
            for labels in (self.distinct, days)
        )
        if dates < 0.75 * stamps:
            return self.distinct
        # Midnight east of Greenwich, written in UTC, falls on the day before: Monday's close on a Sunday.
        later = (self.distinct + DAY / 2).normalize()
        sunday, weekend = pd.Series(days.day_of_week == 6), pd.Series(later.day_of_week >= 5)
        clocks = self.distinct - days if weekend.any() else np.zeros(len(days))
        early, late = (np.asarray(day.groupby(clocks).transform("any"), bool) for day in (sunday, weekend))
        return days.where(late | ~early, later)

    def of_rows(self, assets: np.ndarray | int = 0) -> pd.DatetimeIndex:
        return self.days(assets)[self.codes]

    def at_times(self, clock: Text) -> "Dates":
        """These dates with the times of day that a column of their own gives."""
        times = _times(Text.of(clock.values.str.replace(ZONE, r"\1", regex=True))).fillna(0 * DAY)
        codes, distinct = pd.factorize(self.distinct.normalize()[self.codes] + times[clock.codes])
        return Dates(codes, distinct)


def from_numbers(numbers: np.ndarray) -> Dates | None:
    """Dates written as 20240131, 202401, 2024, a spreadsheet's serial day or Unix time, or else None."""
    codes, found = pd.factorize(numbers)
    distinct = np.asarray(found, float)
    low, high = float(distinct.min()), float(distinct.max())
    for smallest, pattern, end in DIGITS:
        if smallest <= low and high < smallest * 1.25 and not (distinct % 1).any():
            dates = pd.to_datetime(distinct.astype(int).astype(str), format=pattern, errors="coerce")
            return Dates(codes, dates + end)
    if low >= 10_000 and high < 80_000:
        return Dates(codes, pd.to_datetime(distinct, unit="D", origin="1899-12-30").round("s"))
    for unit, scale in ("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9):
        # Near 1970, only whole minutes that lie days apart are taken for Unix time.
        early = 4e4 < (high - low) / scale / len(distinct) < 4e7 and not (distinct % (60 * scale)).any()
        if max(high, -low) < 5e9 * scale and (low >= 1e8 * scale or early):
            return Dates(codes, pd.to_datetime(distinct, unit=unit))
    return None


def from_text(text: Text, lines: np.ndarray, date_format: str | None) -> Dates:
    """The dates on their own clock: an offset such as +01:00 is dropped, never converted."""
    values = text.values
    if date_format and date_format not in ORDERS:
        return _only_reading(text, {date_format: _by_pattern(values, date_format)}, lines)
    times: Any = 0 * DAY
    if values.str.contains(":", regex=False).any():
        values = values.str.replace(ZONE, r"\1", regex=True)
        times = _times(Text.of(values.str.replace(r"^.*?(\b|T)(\d\d?:)", r" \2", regex=True)))
        values = values.str.replace(TIME, "", regex=True)
    if values.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
        readings = {"YYYY-MM-DD": _by_pattern(values, "%Y-%m-%d") + times}
    else:
        readings = {pattern: days + times for pattern, days in _readings(values, date_format).items()}
    return _only_reading(text, readings, lines)


def _times(clock: Text) -> Any:
    times = "2000-01-01 " + clock.values.where(clock.values.str.contains(":"), "0:00")
    moments = pd.DatetimeIndex(pd.to_datetime(times, format="mixed", errors="coerce", utc=True))
    return (moments - moments.normalize())[clock.codes]


def _by_pattern(values: Any, pattern: str) -> pd.DatetimeIndex:
    try:
        dates: Any = pd.DatetimeIndex(pd.to_datetime(values, format=pattern, errors="coerce"))
    except (ValueError, re.error):
        mend = "Give dmy, mdy, ymd, or a pattern such as %d%m%Y."
        raise DataError(f"{option('date_format', pattern)} does not fit. {mend}") from None
    dates = dates.tz_localize(None)
    if "%y" in pattern:
        century = pd.DateOffset(years=100)
        dates = dates.where(~(dates > pd.Timestamp.now() + 3653 * DAY), dates - century)
    return dates if "%d" in pattern or "%j" in pattern else dates + pd.offsets.MonthEnd(0)


def _readings(values: Any, order: str | None) -> dict[str, pd.DatetimeIndex]:
    if values.str.fullmatch(r"\d{4}-?Q[1-4]").all():
        return {"quarters": pd.PeriodIndex(values, freq="Q").to_timestamp(how="end").normalize()}
    if order is None and values.str.fullmatch(r"\d\d?\.\d\d?\.\d{4}").all():
        order = "dmy"
    values = values.str.replace(WEEKDAY, "", regex=True)
    values = values.str.replace(r"(\d)(?:st|nd|rd|th)", r"\1", regex=True)
    values = values.str.replace("([A-Za-z]{3})[A-Za-z]+", r"\1", regex=True)
    values = values.str.replace("[-/., 年月日]+", "-", regex=True).str.strip("-")
    numeric = ORDERS[order] if order else [pattern for patterns in ORDERS.values() for pattern in patterns]
    probe = values.iloc[:: max(len(values) // 8, 1)]
    patterns = [p for p in (*numeric, *NAMED_MONTHS, *MONTHS) if _by_pattern(probe, p).notna().any()]
    return {pattern: _by_pattern(values, pattern) for pattern in patterns or numeric[:1]}


def _only_reading(text: Text, readings: dict[str, pd.DatetimeIndex], lines: np.ndarray) -> Dates:
    whole = [dates for dates in readings.values() if not dates.hasnans]
    if not whole:
        pattern = min(readings, key=lambda pattern: readings[pattern].isna().sum())
        row = text.first_row(readings[pattern].isna())
        raise DataError(
            f"line {lines[row]}: {text.at(row)!r} is not a date of the form {pattern}. One format must "
            f"hold for the whole column: correct the date, or name the format with {option('date_format')}."
        )
    # 15/01/24, 16/01/24 are days in a row, not the 24th of January in different years.
    if len(whole) > 1:
        whole = [dates for dates in whole if _usual_step(dates) < 360 * DAY] or whole
    for other in whole[1:]:
        if not other.equals(whole[0]):
            value = int((other != whole[0]).argmax())
            row = text.first_row(np.arange(len(other)) == value)
            raise DataError(
                f"line {lines[row]}: {text.at(row)!r} may be {whole[0][value]:%d %B %Y} or "
                f"{other[value]:%d %B %Y}. Say whether the day or the month is first, with "
                f"{option('date_format', 'dmy')}, mdy or ymd."
            )
    return Dates(text.codes, whole[0])


def _usual_step(dates: Any) -> Any:
    return dates.sort_values().diff().median() if len(dates) > 1 else DAY
