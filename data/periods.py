"""The calendar: ranges of dates, periods, and the close before the first."""

import re
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ..common import option, when
from .errors import DataError, unknown

YEAR: Any = pd.Timedelta(days=365.25)
DAY: Any = pd.Timedelta(days=1)
PERIODS = {
    "daily": ("D", 252),
    "weekly": ("W", 52),
    "monthly": ("M", 12),
    "quarterly": ("Q", 4),
    "yearly": ("Y", 1),
}
"""Each period's name in pandas, and how many of it make a year where there are no dates."""
PERIOD_ENDS = {"week-end": "weekly", "month-end": "monthly", "quarter-end": "quarterly", "year-end": "yearly"}
CALENDARS = (*PERIODS, *PERIOD_ENDS)
_RECENT_CLOSES = 2000

Bound = str | date | np.datetime64 | int | None


def period_starts(closes: pd.Index, period: str, rounds_per_year: float) -> np.ndarray:
    if period not in PERIODS:
        raise unknown("period", period, PERIODS)
    code, per_year = PERIODS[period]
    if isinstance(closes, pd.DatetimeIndex):
        number = closes.to_period(code).array.view("int64")
    else:
        # Whole rounds, so that every period is as long as the next: 5 for a week, 21 for a month.
        number = closes.to_numpy() // (1 if period == "daily" else max(round(rounds_per_year / per_year), 1))
    return np.r_[True, np.diff(np.asarray(number)) != 0]


def calendar(closes: pd.Index, name: str, rounds_per_year: float, following: Any = None) -> np.ndarray:
    """`following` is the close after the last, where that is known."""
    if name not in CALENDARS:
        raise unknown("calendar", name, CALENDARS)
    period = PERIOD_ENDS.get(name, name)
    if name in PERIODS or not isinstance(closes, pd.DatetimeIndex):
        return period_starts(closes, period, rounds_per_year)
    following = _next_close(closes) if following is None else following
    return np.r_[True, period_starts(closes.append(pd.DatetimeIndex([following])), period, 0)[2:]]


def _next_close(closes: Any) -> pd.Timestamp:
    """When the next close is to be expected. Holidays are not known."""
    recent = closes[-_RECENT_CLOSES:]
    step, days = usual_step(recent), recent.normalize()
    if step >= DAY:
        return _a_step_from(recent[-1], recent, 1)
    if (recent - days)[-1] < (recent - days).max():
        return recent[-1] + step
    return days[-1] + (pd.offsets.BDay() if (days.day_of_week < 5).all() else DAY)


def usual_step(dates: Any) -> Any:
    return (dates[1:] - dates[:-1]).median() if len(dates) > 1 else DAY


def _a_step_from(date: Any, dates: Any, direction: int) -> pd.Timestamp:
    step = usual_step(dates)
    if step >= 27 * DAY:
        moved = date + pd.DateOffset(months=direction * round(12 * step / YEAR))
        return moved + pd.offsets.MonthEnd(0) if dates.is_month_end.all() else moved
    if step == DAY and (dates.day_of_week < 5).all():
        return date + pd.offsets.BDay(direction)
    return date + direction * step


def instant(bound: Bound, side: str) -> pd.Timestamp:
    """The first instant of a "start", or the last of an "end". A year or a month counts whole."""
    try:
        if isinstance(bound, date | np.datetime64):
            moment: Any = pd.Timestamp(bound).tz_localize(None)
            if moment != moment.normalize():
                return moment
            span: Any = moment.to_period("D")
        elif re.fullmatch(r"\d{8}|\d{4}([-/.]\d\d?){0,2}", text := str(bound).strip()):
            span = pd.Period(re.sub("[/.]", "-", text))
        else:
            raise ValueError(bound)
        return span.start_time if side == "start" else span.end_time
    except ValueError:
        raise DataError(f"{option(side, bound)} is not a date. Write it as YYYY-MM-DD.") from None


def date_range(start: Bound, end: Bound) -> tuple[pd.Timestamp | None, pd.Timestamp | None]:
    first = None if start is None else instant(start, "start")
    last = None if end is None else instant(end, "end")
    if first is not None and last is not None and first > last:
        raise DataError(f"{option('start', start)} is after {option('end', end)}. Swap them.")
    return first, last


def window(closes: pd.Index, start: Bound, end: Bound) -> slice:
    """The closes from `start` to `end`, both included. Without dates they are numbers of closes."""
    options = f"{option('start')} or {option('end')}"
    if isinstance(closes, pd.DatetimeIndex):
        first, last = date_range(start, end)
    elif all(isinstance(bound, int | np.integer | None) for bound in (start, end)):
        first, last = start, end
    else:
        raise DataError(f"This market has no dates, so {options} cannot apply.")
    inside = np.ones(len(closes), bool)
    if first is not None:
        inside &= closes >= first
    if last is not None:
        inside &= closes <= last
    rows = np.flatnonzero(inside)
    if len(rows) < 2:
        asked = f"from {start or 'the start'} to {end or 'the end'}"
        raise DataError(
            f"There is {'only one' if len(rows) else 'no'} close {asked}, and a round needs two. "
            f"The data runs from {when(closes[0])} to {when(closes[-1])}: change {options}."
        )
    return slice(int(rows[0]), int(rows[-1]) + 1)


def with_first_close(dates: Any) -> pd.Index:
    """Dates of rounds, preceded by the close at which the first began, one usual step earlier."""
    if dates[0].year - usual_step(dates) / YEAR < 2:
        raise DataError(f"The dates run from {when(dates[0])} to {when(dates[-1])}. Correct the years.")
    return pd.DatetimeIndex(dates.insert(0, _a_step_from(dates[0], dates, -1)))
