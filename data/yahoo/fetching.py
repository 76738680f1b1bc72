"""One attempt at one symbol, through yfinance, and what its failures mean."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...common import printable
from ..errors import DataError
from ..periods import DAY
from . import history as histories
from .history import History

TIMEOUT_SECONDS = 20


class Missing(Exception):
    """Yahoo answered, and has nothing for the symbol."""


class Unavailable(Exception):
    """Yahoo did not answer properly, and may do so later."""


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
    request = {"period": "max", "auto_adjust": False, "keepna": True, "timeout": TIMEOUT_SECONDS}
    with _yfinance() as yfinance:
        try:
            ticker = yfinance.Ticker(symbol)
            bars = _bars(yfinance, ticker, request)
            if repair:
                # Repair asks for finer bars that may not exist, which must not fail the whole request.
                yfinance.config.debug.hide_exceptions = True
                bars = ticker.history(**request, repair=True)
                if bars.empty:
                    raise Unavailable("the request to repair its prices failed")
        except ImportError:
            raise DataError("--repair needs more packages: pip install 'yfinance[repair]'.") from None
        except (Missing, Unavailable):
            raise
        except Exception as error:
            raise _meaning(yfinance, error) from None
        facts = ticker.history_metadata
        currency, session = facts.get("currency"), facts.get("currentTradingPeriod", {}).get("regular")
    history = History(_closes(bars), currency, str(bars.index.tz), _closing_seconds(session), str(moment))
    finished = history.bars.loc[: history.finished(moment)]
    if finished.empty:
        raise Missing("Yahoo has no finished close for it")
    return replace(history, bars=finished)


def _bars(yfinance: Any, ticker: Any, request: dict[str, Any]) -> Any:
    from curl_cffi.requests.exceptions import HTTPError

    errors = yfinance.exceptions
    try:
        try:
            return ticker.history(**request)
        except (errors.YFTzMissingError, HTTPError):
            # These hide whether the symbol or the server is at fault. A short period brings Yahoo's reason.
            ticker = yfinance.Ticker(ticker.ticker)
            ticker.history(period="5d", timeout=TIMEOUT_SECONDS)
            raise Unavailable("Yahoo gave no time zone for it") from None
    except errors.YFPricesMissingError as error:
        reason = printable(error.yahoo_reason or "")
        if "No data found" in reason:
            raise Missing("Yahoo does not know this symbol, or has delisted it") from None
        if "Data doesn't exist" in reason or ticker.history_metadata.get("symbol"):
            raise Missing("Yahoo has no prices for it") from None
        raise Unavailable(f"Yahoo's server failed ({reason[:80] or 'no reason given'})") from None


def _meaning(yfinance: Any, error: Exception) -> Exception:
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
