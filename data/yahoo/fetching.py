"""Requests to Yahoo, through yfinance: when one is needed, what its failure means, and its retries."""

import logging
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

import pandas as pd

from ...common import Cancelled, Executor, Progress, current_task, option, printable, when
from ..errors import DataError
from ..periods import DAY
from . import history as histories
from .history import COLUMNS, History, cached, store

REQUEST = {"period": "max", "auto_adjust": False, "keepna": True, "timeout": 20}
IN_FLIGHT = 4
RETRY_SECONDS = 1, 2, 4, 8
RATE_LIMIT_SECONDS = 15, 30, 60, 120
GIVE_UP_AFTER = 5
"""Symbols in a row for which Yahoo is unavailable."""
_log = logging.getLogger("logwealth")


class Failure(Exception):
    """Why a symbol has no history."""


class Missing(Failure):
    """Yahoo answered, and has nothing for the symbol."""


class Unavailable(Failure):
    """Yahoo did not answer properly, and may do so later."""


class RateLimited(Unavailable):
    """Yahoo refuses this client, whatever the symbol."""


class Fetcher:
    """Histories up to `end`: from the cache where it will do, and otherwise from Yahoo."""

    def __init__(self, end: pd.Timestamp | None, refresh: bool, offline: bool) -> None:
        if refresh and offline:
            raise DataError(
                f"{option('refresh', True)} contradicts {option('offline', True)}. Leave out one."
            )
        self.end, self.refresh, self.offline = end, refresh, offline
        self._outages = 0
        self._in_flight = threading.Semaphore(IN_FLIGHT)
        self._limited = threading.Event()
        self._turn = threading.Lock()
        self._refusals = 1  # In a row, once limited.

    def histories(
        self,
        symbols: Sequence[str],
        repair: bool = False,
        progress: Progress | None = None,
        since: pd.Timestamp | None = None,
    ) -> dict[str, History | Failure]:
        """since: the moment after which an entry must have been fetched, for its live quote to serve."""
        found: dict[str, Any] = {}
        wanted = []
        for symbol in symbols:
            entry = None if self.refresh else cached(symbol, repair)
            covers = entry and entry.covers(self.end)
            usable = entry and (covers if since is None else pd.Timestamp(entry.fetched) >= since)
            found[symbol] = entry if usable or (self.offline and self.end is None) else None
            if self.offline and not found[symbol]:
                lack = f"the cache covers only up to {when(entry.last_date)}" if entry else "not in the cache"
                found[symbol] = Missing(f"{lack}, and {option('offline', True)} forbids a download")
            final = entry and usable and covers and entry.kind is not None
            if not (self.offline or (entry and final and not entry.may_have_changed(self.end))):
                wanted.append(symbol)
        if wanted:
            with _yfinance():
                # Two more threads read replies while four wait for theirs. A repair changes a shared setting.
                executor = Executor(1 if repair else IN_FLIGHT + 2)
                outcomes = executor.map(lambda symbol: self._renew(symbol, found[symbol], repair), wanted)
                for done, outcome in enumerate(outcomes):
                    found[wanted[done]] = outcome
                    if progress:
                        progress(f"Fetching {wanted[done]}", (done + 1) / len(wanted))
        return found

    def _renew(self, symbol: str, entry: History | None, repair: bool) -> History | Failure:
        """An entry that covers the dates stands in at once if Yahoo has nothing better."""
        # During an outage the first symbols' waits speak for the rest.
        waits = [] if self._outages or entry else list(RETRY_SECONDS)
        while True:
            try:
                history = fetch(symbol, repair, partial(self._request, entry is None))
            except Failure as failure:
                if isinstance(failure, Missing | RateLimited) or not waits or self._outages >= GIVE_UP_AFTER:
                    self._outages = self._outages + 1 if isinstance(failure, Unavailable) else 0
                    return entry or failure
                _log.info("%s: %s. Trying again in %d s.", symbol, failure, waits[0])
                pause(waits.pop(0))
            else:
                self._outages = 0
                store(symbol, repair, history)
                return history

    def _request(self, patient: bool, **request: Any) -> Any:
        """After the first sign of a rate limit, requests go one at a time, and all wait while one does."""
        from yfinance.exceptions import YFRateLimitError

        with self._in_flight:
            if not self._limited.is_set():
                try:
                    return self._send(request)
                except YFRateLimitError:
                    self._limited.set()
        with self._turn:
            while True:
                if patient and 0 < self._refusals <= len(RATE_LIMIT_SECONDS):
                    seconds = RATE_LIMIT_SECONDS[self._refusals - 1]
                    _log.warning(
                        "Yahoo is limiting the rate of requests. All wait %d s, then slow down.", seconds
                    )
                    pause(seconds)
                try:
                    reply = self._send(request)
                except YFRateLimitError:
                    self._refusals += patient
                    if not patient or self._refusals > len(RATE_LIMIT_SECONDS):
                        raise
                else:
                    self._refusals = 0
                    return reply

    def _send(self, request: dict[str, Any]) -> Any:
        from yfinance.data import YfData

        if self._outages >= GIVE_UP_AFTER:
            raise Unavailable(f"not tried, after {GIVE_UP_AFTER} failures in a row")
        return YfData().get(**request)


def pause(seconds: int) -> None:
    for _ in range(seconds):
        if current_task().stop.value:
            raise Cancelled
        time.sleep(1)


@contextmanager
def _yfinance() -> Iterator[None]:
    """yfinance printing nothing. Its settings are process-wide, so are put back."""
    import yfinance

    logger = logging.getLogger("yfinance")
    hidden, level = yfinance.config.debug.hide_exceptions, logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        yfinance.config.debug.hide_exceptions = hidden
        logger.setLevel(level)


def fetch(symbol: str, repair: bool, get: Callable[..., Any]) -> History:
    """One attempt at all of a symbol's daily bars. yfinance makes its requests through `get`."""
    import yfinance

    def ticker_in(zone: str) -> Any:
        ticker: Any = yfinance.Ticker(symbol)
        ticker._tz = zone  # Saves a request for the zone, which the reply names anyway.
        ticker._data = SimpleNamespace(get=get, cache_get=get)  # Its own cache would replay a failure.
        return ticker

    moment, ticker = histories.now(), ticker_in("UTC")
    yfinance.config.debug.hide_exceptions = False
    try:
        bars: Any = ticker.history(**REQUEST)
        if repair:
            # Repair asks for finer bars that may not exist, which must not fail the whole request.
            yfinance.config.debug.hide_exceptions = True
            ticker = ticker_in(str(bars.index.tz))
            bars = ticker.history(**REQUEST, repair=True)
    except (Failure, Cancelled):
        raise
    except Exception as error:
        raise _meaning(yfinance, ticker, error) from None
    if repair and bars.empty:
        raise Unavailable("the request to repair its prices failed")
    facts, zone = ticker.history_metadata, str(bars.index.tz)
    names = ["Open", "Close", "Adj Close", "Volume", "Dividends", "Capital Gains", "Stock Splits"]
    table = bars.reindex(columns=names, fill_value=0).to_numpy(float)
    history = History(
        pd.DataFrame(table, bars.index.tz_localize(None).normalize().as_unit("us"), COLUMNS),
        facts.get("currency"),
        zone,
        _closing_seconds(facts.get("currentTradingPeriod", {}).get("regular")),
        str(moment),
        facts.get("instrumentType") or "",
        facts.get("regularMarketPrice"),
        str(facts.get("regularMarketTime") or "") or None,
    )
    if history.bars["close"].loc[: history.last_date].isna().all():
        raise Missing("Yahoo has no finished close for it")
    return history


def _meaning(yfinance: Any, ticker: Any, error: Any) -> Exception:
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
        return RateLimited("Yahoo is limiting the rate of requests (429)")
    if isinstance(error, yfinance.exceptions.YFDataException):
        return Unavailable("Yahoo is down for maintenance")
    if type(error).__module__ == "peewee":
        return DataError(f"yfinance's own cache failed ({error}). Delete py-yfinance in your cache folder.")
    # Without curl_cffi, yfinance's own handler of a network error raises an AttributeError.
    cause = error.__context__ if isinstance(error, AttributeError) else error
    if isinstance(cause, OSError) and not isinstance(cause, ValueError):
        return Unavailable(f"the network failed ({type(cause).__name__})")
    return Unavailable(f"Yahoo's server sent an error or an unreadable reply ({type(error).__name__})")


def _closing_seconds(session: Any) -> float:
    if not session:
        return DAY.total_seconds()
    start, end = (session[edge].tz_localize(None) for edge in ("start", "end"))
    # Some sessions open on the evening before the date that they carry.
    return (end - (start + (end - start) / 2).normalize()).total_seconds()
