"""Exchange rates: from Yahoo's bars to the rate at the end of each day."""

from typing import Any

import numpy as np
import pandas as pd

from ...common import option
from ..errors import DataError
from ..periods import DAY
from .fetching import Fetcher, Unavailable
from .history import History, cached

MINOR_UNITS = {"GBp": ("GBP", 100), "GBX": ("GBP", 100), "ZAc": ("ZAR", 100), "ILA": ("ILS", 100)}
MINOR_UNITS |= {"USX": ("USD", 100), "KWF": ("KWD", 1000)}
OLDEST_RATE = 7 * DAY
LONG_WEEKEND = 5 * DAY
BAD_TICK = 0.04
"""A rate this far from those on both sides of it, which agree, never traded."""
BAD_EDGE = np.log(1.5)
"""The same for the first or the newest rate, which has only one side."""


def major(currency: str | None) -> tuple[str | None, int]:
    """The currency proper, and how many of Yahoo's units make one. GBp is not GBP."""
    return MINOR_UNITS.get(currency or "", (currency, 1))


def currency_pair(
    fetcher: Fetcher, source: str, target: str, since: pd.Timestamp
) -> tuple[str, History, int]:
    """The pair whichever way round Yahoo quotes it, and the power of its rate that converts `source`."""
    powers = {f"{source}{target}=X": 1, f"{target}{source}=X": -1}
    failures = []
    for symbol in sorted(powers, key=lambda symbol: cached(symbol, False) is None):
        found = fetcher.histories([symbol], since=since)[symbol]
        if isinstance(found, History) and (found.bars["close"].to_numpy() > 0).any():
            return symbol, found, powers[symbol]
        failures.append(f"{symbol}: {'no positive rate' if isinstance(found, History) else found}")
        if isinstance(found, Unavailable):
            break
    raise DataError(
        f"There is no exchange rate from {source} to {target} ({'; '.join(failures)}). "
        f"Try again, or choose another {option('currency')}."
    )


def day_end_rates(history: History) -> Any:
    """A currency's close is the rate at the start of its date, so a day ends with the next bar's."""
    dates: Any = history.bars.index
    starts, (opening, latest) = history.bars["close"].to_numpy(copy=True), history.bars.iloc[-1, :2]
    unfinished = dates[-1] > history.last_date
    live = history.live or (latest if unfinished else np.nan)
    if opening > 0 and (unfinished or abs(latest / live - 1) < 1e-4):
        starts[-1] = opening  # That bar's close is the live quote still.
    follows = np.r_[False, dates[1:] - dates[:-1] <= LONG_WEEKEND]
    ended = np.where(follows, np.roll(dates, 1), dates - pd.offsets.BDay())
    today = (
        pd.offsets.BDay().rollback(history.local(history.live_at).normalize()) if history.live_at else None
    )
    rates = pd.Series(
        np.r_[starts, live], pd.DatetimeIndex(ended).insert(len(ended), max(dates[-1], today or dates[-1]))
    )
    return rates.loc[(rates > 0) & (rates < np.inf)]


def bad_ticks(rates: Any) -> np.ndarray:
    """Rates that leap away and are back within three bars. A devaluation lasts, and stays."""
    level: Any = np.log(rates.where(rates > 0))
    good = level.mask(abs(level - level.rolling(7, center=True, min_periods=1).median()) > BAD_TICK)
    before, after = good.ffill(), good.bfill()
    leap = np.fmin(abs(level - before), abs(level - after))
    at_an_edge = before.isna() | after.isna()
    return np.where(at_an_edge, leap > BAD_EDGE, leap > 3 * abs(after - before))
