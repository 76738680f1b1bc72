"""`download`: tickers become one market, or the run stops and says which failed."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...common import option, some, when
from ..errors import DataError
from ..frames import check_size
from ..market import Market
from ..periods import Bound, date_range, window
from .currencies import exchange_rates, in_one_currency, major
from .fetching import Fetcher, Missing, Unavailable
from .history import History
from .symbols import Tickers, hint, symbols_of

SAME_CLOSE = pd.Timedelta(minutes=30)


def download(
    tickers: Tickers,
    start: Bound = None,
    end: Bound = None,
    *,
    currency: str | None = None,
    refresh: bool = False,
    offline: bool = False,
    repair: bool = False,
    trust_prices: bool = False,
    progress: Callable[[str, float], None] | None = None,
) -> Market:
    """Total-return daily closes from Yahoo, from `start` to `end` inclusive, in one currency.

    Without `start` that is all history, and without `currency` it is the first ticker's.
    """
    symbols, (first, last) = symbols_of(tickers), date_range(start, end)
    if refresh and offline:
        raise DataError(f"{option('refresh', True)} contradicts {option('offline', True)}. Leave out one.")
    if currency is not None and not re.fullmatch("[A-Za-z]{3}", currency):
        raise DataError(f"{option('currency', currency)} is not a currency's code, such as USD or EUR.")
    fetcher = Fetcher(last, refresh, offline)
    found = _histories(fetcher, symbols, first, repair, progress or (lambda label, fraction: None))

    own = {symbol: major(history.currency)[0] for symbol, history in found.items()}
    target = major(currency.upper())[0] if currency else own[symbols[0]]
    if None in own.values() and {target, *own.values()} != {None}:
        nameless = some([symbol for symbol in symbols if own[symbol] is None])
        raise DataError(f"Yahoo names no currency for {nameless}, so it cannot be converted. Leave it out.")
    rates = {
        c: exchange_rates(fetcher, c, target)
        for c in dict.fromkeys(own.values())
        if c and target and c != target
    }

    # Every series must be known up to the last close, or a stale one would pass for halted or delisted.
    everything = [*found.values(), *(history for _, history in rates.values())]
    known = min(history.complete_through() for history in everything)
    notes = ["Prices were repaired by yfinance, whose rules are heuristic."] if repair else []
    if not all(history.covers(last) for history in everything):
        notes.append(f"Offline: the cache ends on {when(known)}, and later closes are not included.")
    if rates:
        notes.append(f"Converted from {some(list(rates))} to {target} at each day's exchange rate.")
    bars = {}
    for symbol, history in found.items():
        bars[symbol] = history.bars.loc[first:last].loc[:known] / major(history.currency)[1]
    if rates:
        bars = in_one_currency(bars, {s: rates[c][0] for s, c in own.items() if c in rates}, start, notes)
    if empty := [symbol for symbol in symbols if bars[symbol].empty]:
        raise DataError(f"{some(empty)} has no close in the dates that all the data covers. Leave it out.")

    closes = pd.DatetimeIndex(
        np.unique(np.concatenate([table.index for table in bars.values()])), name="Date"
    )
    window(closes, start, end)
    check_size(len(closes), len(symbols))
    adjusted, traded = np.full((2, len(symbols), len(closes)), np.nan)
    for asset, table in enumerate(bars.values()):
        rows = closes.searchsorted(table.index)
        adjusted[asset, rows], traded[asset, rows] = table["adjusted"], table["traded"]
    delay = int(_close_at_different_times(found.values(), closes[-1]))
    if delay:
        notes.append(f"These assets close at different times, so the default is {option('delay', 1)}.")
    prices = pd.DataFrame(adjusted.T, closes, symbols, copy=False)
    market = Market.from_prices(
        prices, trust_prices=trust_prices, source="Yahoo", delay=delay, currency=target
    )
    return replace(market, _unadjusted=traded.T.copy()).noting(*notes)


def _histories(
    fetcher: Fetcher, symbols: list[str], first: Any, repair: bool, progress: Callable[[str, float], None]
) -> dict[str, History]:
    found: dict[str, History] = {}
    failed: dict[str, list[str]] = {}
    for done, symbol in enumerate(symbols):
        progress(f"Fetching {symbol}", done / len(symbols))
        try:
            history = fetcher.history(symbol, repair)
        except (Missing, Unavailable) as failure:
            failed.setdefault(str(failure), []).append(symbol + hint(symbol) * isinstance(failure, Missing))
            continue
        if history.bars.loc[first : fetcher.end].empty:
            span = f"{when(history.bars.index[0])} to {when(history.bars.index[-1])}"
            failed.setdefault(f"no close in these dates; its prices run from {span}", []).append(symbol)
        else:
            found[symbol] = history
    progress("Fetched", 1.0)
    if failed:
        lines = "".join(f"\n  {', '.join(names)}: {reason}" for reason, names in failed.items())
        raise DataError(
            f"{len(symbols) - len(found):,} of {len(symbols):,} tickers failed:{lines}\n"
            "Correct them, leave them out or try again. What was fetched is kept, so a rerun resumes."
        )
    return found


def _close_at_different_times(found: Iterable[History], date: Any) -> bool:
    # Within a zone the latest close stands for all, lest one fetched on a half day look different.
    latest: dict[tuple[str, bool], float] = {}
    for history in found:
        exchange = history.zone, history.closing_seconds > 23 * 3600
        latest[exchange] = max(latest.get(exchange, 0), history.closing_seconds)
    noon = date + pd.Timedelta(hours=12)
    moments = [noon.tz_localize(zone) + pd.Timedelta(seconds=s) for (zone, _), s in latest.items()]
    return max(moments) - min(moments) > SAME_CLOSE
