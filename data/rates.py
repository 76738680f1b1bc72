"""Yearly rates of interest, as the growth of money in each round."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..common import option, when
from .errors import DataError
from .frames import by_close
from .periods import DAY, YEAR, usual_step

REGULAR = 24
"""So many rates are a published series, which should not stop. Fewer may be a list of changes."""


def growth_at(rate: Any, closes: pd.Index, years: np.ndarray, earlier: int) -> tuple[np.ndarray, list[str]]:
    """Each round earns the latest rate known at its start. And a note, if the rates end early."""
    if isinstance(rate, Real):
        if not -1 < float(rate) < 1:
            raise DataError(f"A yearly rate lies between -1 and 1, not {rate:g}. For 3%, write 0.03.")
        return (1 + float(rate)) ** years, []
    if not isinstance(rate, pd.Series) or rate.dtype.kind not in "fiu":
        raise DataError("A yearly rate is a number, such as 0.03 for 3%, or a Series of numbers by date.")
    known: Any = by_close(rate, closes, earlier, "The series of rates").iloc[:, 0].astype(float).dropna()
    if known.empty:
        raise DataError("The series of rates is empty.")
    if (wild := known[known.abs() >= 1]).size:
        raise DataError(
            f"A yearly rate lies between -1 and 1, not {wild.iloc[0]:g} as on {when(wild.index[0])}. "
            "For 3%, write 0.03: divide percentages by 100."
        )
    dates, first, last = known.index, closes[earlier], closes[-2]
    if dates[0] > first:
        later = option("start", when(dates[0]), python=f'market.between("{when(dates[0])}")')
        mend = f", or use {later}" if dates[0] <= last else ""
        raise DataError(
            f"The rates begin on {when(dates[0])}, after the first close, {when(first)}. "
            f"Give a longer series{mend}."
        )
    notes = []
    if isinstance(closes, pd.DatetimeIndex) and (overdue := last - dates[-1] - usual_step(dates)) > 31 * DAY:
        ended = when(dates[-1])
        if len(dates) >= REGULAR and overdue > YEAR:
            sooner = option("end", ended, python=f'market.between(end="{ended}")')
            mend = f", or use {sooner}" if dates[-1] > first else ""
            raise DataError(
                f"The rates end on {ended}, and the market on {when(closes[-1])}. Give a longer series{mend}."
            )
        notes.append(f"The last rate, {known.iloc[-1]:.2%} on {ended}, stands to the end.")
    # Remembered closes from before the first rate, in which no money is held, take that rate.
    rows = np.maximum(np.searchsorted(dates.to_numpy(), closes[:-1].to_numpy(), side="right") - 1, 0)
    return (1 + known.to_numpy()[rows]) ** years, notes


def described(growth: np.ndarray, years: np.ndarray) -> str:
    logs = np.log(growth)
    mean = f"{round(100 * float(np.expm1(logs.sum() / years.sum())), 2) + 0.0:g}% a year"
    return mean if np.ptp(logs / years) < 1e-6 else f"{mean} on average"
