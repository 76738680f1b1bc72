"""Requests to Yahoo, through yfinance: when one is needed, what its failure means, and its retries."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import sleep
from typing import Any

import numpy as np
import pandas as pd

from ...common import option, printable, when
from ..errors import DataError
from ..periods import DAY
from . import history as histories
from .history import History, cached, store

REQUEST = {"period": "max", "auto_adjust": False, "keepna": True, "timeout": 20}
WAITS_SECONDS = 1, 2, 4, 8
GIVE_UP_AFTER = 5
"""Symbols in a row for which Yahoo is unavailable."""
_log = logging.getLogger("logwealth")


class Missing(Exception):
    """Yahoo answered, and has nothing for the symbol."""


class Unavailable(Exception):
    """Yahoo did not answer properly, and may do so later."""


@dataclass
class Fetcher:
    """Histories from the cache where it will do, and otherwise from Yahoo."""

    end: pd.Timestamp | None
    refresh: bool
    offline: bool
    outages: int = 0

    def history(self, symbol: str, repair: bool = False) -> History:
        history = None if self.refresh else cached(symbol, repair)
        if self.offline:
            forbidden = f"{option('offline', True)} forbids a download"
            if history is None:
                raise Missing(f"not in the cache, and {forbidden}")
            if self.end is not None and not history.covers(self.end):
                raise Missing(
                    f"the cache covers only up to {when(history.complete_through())}, and {forbidden}"
                )
            return history
        if history is None or not history.covers(self.end) or history.may_have_come_late(self.end):
            history = self._with_retries(symbol, repair)
            store(symbol, repair, history)
        return history

    def _with_retries(self, symbol: str, repair: bool) -> History:
        if self.outages >= GIVE_UP_AFTER:
            raise Unavailable(f"not tried, after {GIVE_UP_AFTER} failures in a row")
        # During an outage one symbol's wait speaks for the rest.
        waits = [] if self.outages else list(WAITS_SECONDS)
        while True:
            try:
                history = fetch(symbol, repair)
            except Unavailable as failure:
                if not waits:
                    self.outages += 1
                    raise
                _log.info("%s: %s. Trying again in %d s.", symbol, failure, waits[0])
                sleep(waits.pop(0))
            else:
                self.outages = 0
                return history


@contextmanager
def _yfinance() -> Iterator[Any]:
    """yfinance raising its errors and printing nothing. Its settings are process-wide, so are put back."""
    import yfinance

    logger = logging.getLogger("yfinance")
    hidden, level = yfinance.config.debug.hide_exceptions, logger.level
    yfinance.config.debug.hide_exceptions = False
    logger.setLevel(logging.CRITICAL)
    # It remembers replies, failures included, and would replay them to a retry.
    yfinance.data.YfData.cache_get.cache_clear()  # pyright: ignore
    try:
        with warnings.catch_warnings(action="ignore"):
            yield yfinance
    finally:
        yfinance.config.debug.hide_exceptions = hidden
        logger.setLevel(level)


def fetch(symbol: str, repair: bool) -> History:
    """All of a symbol's finished daily closes."""
    moment = histories.now()
    with _yfinance() as yfinance:
        ticker = yfinance.Ticker(symbol)
        ticker._tz = "UTC"  # Saves a request for the zone, which the reply names anyway.
        try:
            bars = ticker.history(**REQUEST)
            if repair:
                # Repair asks for finer bars that may not exist, which must not fail the whole request.
                yfinance.config.debug.hide_exceptions = True
                ticker = yfinance.Ticker(symbol)
                ticker._tz = str(bars.index.tz)
                bars = ticker.history(**REQUEST, repair=True)
        except Exception as error:
            raise _meaning(yfinance, ticker, error) from None
        if repair and bars.empty:
            raise Unavailable("the request to repair its prices failed")
        facts = ticker.history_metadata
        currency, session = facts.get("currency"), facts.get("currentTradingPeriod", {}).get("regular")
    history = History(_closes(bars), currency, str(bars.index.tz), _closing_seconds(session), str(moment))
    finished = history.bars.loc[: history.finished(moment)]
    if finished.empty:
        raise Missing("Yahoo has no finished close for it")
    return replace(history, bars=finished)


def _meaning(yfinance: Any, ticker: Any, error: Exception) -> Exception:
    if isinstance(error, yfinance.exceptions.YFPricesMissingError):
        reason = printable(error.yahoo_reason or "")
        if "No data found" in reason:
            return Missing("Yahoo does not know this symbol, or has delisted it")
        if "Data doesn't exist" in reason or ticker.history_metadata.get("symbol"):
            return Missing("Yahoo has no prices for it")
        return Unavailable(f"Yahoo's server failed ({reason[:80] or 'no reason given'})")
    if isinstance(error, ImportError):
        return DataError(f"{option('repair', True)} needs more packages: pip install 'yfinance[repair]'.")
    if isinstance(error, yfinance.exceptions.YFRateLimitError):
        return Unavailable("Yahoo is limiting the rate of requests (429)")
    if isinstance(error, yfinance.exceptions.YFDataException):
        return Unavailable("Yahoo is down for maintenance")
    if type(error).__module__ == "peewee":
        return DataError(f"yfinance's own cache failed ({error}). Delete py-yfinance in your cache folder.")
    if isinstance(error, OSError) and not isinstance(error, ValueError):
        return Unavailable(f"the network failed ({type(error).__name__})")
    return Unavailable(f"Yahoo's server sent an error or an unreadable reply ({type(error).__name__})")


def _closing_seconds(session: Any) -> float:
    if not session:
        return DAY.total_seconds()
    start, end = (session[edge].tz_localize(None) for edge in ("start", "end"))
    # Some sessions open on the evening before the date that they carry.
    return (end - (start + (end - start) / 2).normalize()).total_seconds()


def _closes(bars: Any) -> pd.DataFrame:
    close, adjusted = bars["Close"].astype(float), bars["Adj Close"].astype(float)
    if adjusted.equals(close):
        # Where a reply has no adjusted closes, yfinance copies the plain ones without a word.
        paid = (bars["Dividends"] / close.ffill().shift()).fillna(0)
        adjusted = close * _product_of_later(1 - paid)
    traded = close * _product_of_later(bars["Stock Splits"].replace(0, 1))
    closes = pd.DataFrame({"adjusted": adjusted, "traded": traded.fillna(adjusted)})
    closes.index = bars.index.tz_localize(None).normalize().as_unit("us")
    return closes.dropna()


def _product_of_later(factors: Any) -> np.ndarray:
    return np.r_[factors.to_numpy(float)[:0:-1].cumprod()[::-1], 1.0][: len(factors)]
