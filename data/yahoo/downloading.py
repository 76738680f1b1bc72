"""`download`: tickers become one market, or the run stops and says which failed."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...common import Progress, option, recorded, some, when
from ..errors import DataError
from ..faults import Fault
from ..frames import check_size
from ..market import Market
from ..periods import Bound, date_range
from .currencies import OLDEST_RATE, bad_ticks, currency_pair, day_end_rates, major
from .fetching import Fetcher, Missing
from .history import HOUR, History
from .symbols import Tickers, hint, symbols_of

SAME_CLOSE = HOUR / 2
YIELDS = "^IRX", "^FVX", "^TNX", "^TYX"
NO_TOTAL_RETURN = {
    "INDEX": "Most indexes leave out dividends, so a fund that tracks one is the fairer asset",
    "FUTURE": "Yahoo joins futures contracts as they are, so each roll shows as a return",
}
BAD_TICKS = "Exchange rates that leap and come back were dropped as bad ticks"


@recorded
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
    adjust_splits: bool = False,
    progress: Progress | None = None,
) -> Market:
    """Total-return daily closes from Yahoo, from `start` to `end` inclusive, in one currency.

    Without `start` it begins when all have a price, and without `currency` it is in the first ticker's.
    """
    symbols, (first, last) = symbols_of(tickers), date_range(start, end)
    fetcher = Fetcher(last, refresh, offline)
    if currency is not None and not re.fullmatch("[A-Za-z]{3}", currency):
        raise DataError(f"{option('currency', currency)} is not a currency's code, such as USD or EUR.")
    if (yields := [symbol for symbol in symbols if symbol in YIELDS]) and yields != symbols:
        rate = option("cash", yields[0], python=f'market.with_cash(quotes("{yields[0]}") / 100)')
        raise DataError(f"{yields[0]} is a yield, not a price. Leave it out, and earn it with {rate}.")
    found = _Download(fetcher, first, symbols, repair, progress)
    target = found.convert(currency)
    delay = int(found.converted or _close_at_different_times(found.histories.values(), found.last_close))
    if delay:
        why = "Closes and exchange rates are set" if found.converted else "These assets close"
        found.notes.append(f"{why} at different times, so the default is {option('delay', 1)}.")
    prices, traded, volume = found.panels()
    market_from = partial(
        Market.from_history,
        prices,
        end=end,
        common_start=True,
        volume=volume if volume.notna().any(axis=None) else None,
        unadjusted=traded,
        trust_prices=trust_prices,
        adjust_splits=adjust_splits,
        raw=(),
        source="Yahoo",
        delay=delay,
        currency=target,
    )
    try:
        market = market_from(start)
    except Fault as fault:
        ways = [f"leave {fault.asset} out"] * (len(symbols) > 1)
        if later := _start_after(fault, market_from):
            ways.insert(0, f"begin after it with {option('start', when(later))}")
        if not (repair or offline):
            ways.append(f"try yfinance's heuristics with {option('repair', True)}")
        accept = fault.mend if fault.kind in ("jump", "split") else ""
        advice = f"You can {'also ' * bool(accept)}{', or '.join(ways)}." if ways else ""
        raise DataError(" ".join(filter(None, (fault.finding, accept, advice)))) from None
    return market.noting(*found.notes, *found.corrected(market.closes[0]))


def quotes(symbol: str, end: Bound = None, *, refresh: bool = False, offline: bool = False) -> pd.Series:
    """A symbol's finished closes as Yahoo gives them. For a yield such as ^IRX, percent of any sign."""
    (symbol,), (_, last) = symbols_of([symbol]), date_range(None, end)
    history = Fetcher(last, refresh, offline).histories([symbol])[symbol]
    if not isinstance(history, History):
        raise DataError(f"{symbol} could not be downloaded: {history}.")
    return history.bars["close"].loc[: history.last_date].loc[:last].dropna().rename(symbol)


class _Download:
    """The tickers' closes up to the last date that is known for all, and what was done to them."""

    def __init__(
        self, fetcher: Fetcher, first: Any, symbols: list[str], repair: bool, progress: Progress | None
    ) -> None:
        self.fetcher, self.first, self.converted = fetcher, first, False
        self.notes = ["Prices were repaired by yfinance, whose rules are heuristic."] if repair else []
        self.corrections: dict[str, dict[str, Any]] = {}
        self.bars: dict[str, Any] = {}
        self.histories: dict[str, Any] = fetcher.histories(symbols, repair, progress)
        failed: dict[str, list[str]] = {}
        for symbol, history in self.histories.items():
            reason = self._read(symbol, history) if isinstance(history, History) else str(history)
            if reason:
                failed.setdefault(reason, []).append(symbol + hint(symbol) * isinstance(history, Missing))
        if failed:
            lines = "".join(f"\n  {', '.join(names)}: {reason}" for reason, names in failed.items())
            raise DataError(
                f"{sum(map(len, failed.values())):,} of {len(symbols):,} tickers failed:{lines}\n"
                "Correct them, leave them out or try again. What was fetched is kept, so a rerun resumes."
            )
        self._note_old_entries(self.histories)
        for kind, lack in NO_TOTAL_RETURN.items():
            named = [s for s in symbols if self.histories[s].kind == kind and not s.endswith("TR")]
            self.notes += [f"{lack}: {some(named)}."] if named else []
        # Every series must be known up to the last close, or a stale one would pass for halted or delisted.
        behind = [symbol for symbol in symbols if not self.histories[symbol].covers(fetcher.end)]
        self._end_on(min(history.complete_through() for history in self.histories.values()), behind)

    def _read(self, symbol: str, history: History) -> str | None:
        """Returns why the symbol has no close to offer, if so."""
        bars, corrections = history.closes(in_todays_shares=self.fetcher.end is None)
        for what, dates in corrections.items():
            self.corrections.setdefault(what, {})[symbol] = dates
        if history.kind == "CURRENCY" or symbol.endswith("=X"):
            # Beside other assets a currency must close when they do, not a day before.
            alone = all(other.endswith("=X") for other in self.histories)
            rates = bars["adjusted"] if alone else day_end_rates(history).loc[history.bars.index[0] :]
            rates = rates.loc[rates > 0]
            rates = self._without_bad_ticks(symbol, rates).loc[: history.last_date]
            bars = pd.DataFrame({"adjusted": rates, "traded": rates, "volume": np.nan})
        if bars.empty:
            return "Yahoo has no finished close for it"
        if self._dates(bars).empty:
            span = f"{when(bars.index[0])} to {when(bars.index[-1])}"
            return f"no close in these dates; its prices run from {span}"
        self.bars[symbol] = bars / major(history.currency)[1]
        return None

    def _dates(self, bars: Any) -> Any:
        """Those asked for. Earlier ones serve lookbacks, and later ones tell halts from delistings."""
        return bars.loc[self.first : self.fetcher.end].index

    def _without_bad_ticks(self, symbol: str, rates: Any) -> Any:
        bad = bad_ticks(rates)
        self.corrections.setdefault(BAD_TICKS, {})[symbol] = rates.index[bad]
        return rates.loc[~bad]

    def _note_old_entries(self, histories: dict[str, History]) -> None:
        if old := [symbol for symbol, history in histories.items() if history.kind is None]:
            self.notes.append(
                f"Cached by an earlier version, and renewed once Yahoo can be asked: {some(old)}. Such "
                "entries lack volume, live exchange rates, and the checks of splits and capital gains."
            )

    def _end_on(self, known: Any, behind: list[str]) -> None:
        if behind and self.fetcher.offline:
            self.notes.append(f"Offline: the cache ends on {when(known)}, and later closes are not included.")
        elif behind:
            self.notes.append(
                f"The market ends on {when(known)}: the next close of {some(behind)} has not come."
            )
        self.bars = {symbol: bars.loc[:known] for symbol, bars in self.bars.items()}
        if empty := [symbol for symbol, bars in self.bars.items() if self._dates(bars).empty]:
            raise DataError(
                f"{some(empty)} has no close in the dates that all the data covers. Leave it out."
            )
        self.last_close = max(self._dates(bars)[-1] for bars in self.bars.values())

    def convert(self, currency: str | None) -> str | None:
        """Put all prices in this currency, or else the first ticker's, and return it."""
        own = {symbol: major(history.currency)[0] for symbol, history in self.histories.items()}
        target = major(currency.upper())[0] if currency else next(iter(own.values()))
        if None in own.values() and {target, *own.values()} != {None}:
            nameless = some([symbol for symbol in own if own[symbol] is None])
            raise DataError(
                f"Yahoo names no currency for {nameless}, so it cannot be converted. Leave it out."
            )
        sources = [source for source in dict.fromkeys(own.values()) if source and source != target]
        for source in sources:
            self._convert([symbol for symbol in own if own[symbol] == source], source, str(target))
        if sources:
            self.converted = True
            self.notes.append(f"Converted from {some(sources)} to {target} at the rate of each day's end.")
        return target

    def _convert(self, symbols: list[str], source: str, target: str) -> None:
        histories = [self.histories[symbol] for symbol in symbols]
        since = max(
            self.histories[symbol].finished_at(self._dates(self.bars[symbol])[-1]) for symbol in symbols
        )
        pair, history, power = currency_pair(self.fetcher, source, target, since)
        self._note_old_entries({pair: history})
        if pd.Timestamp(history.fetched) < since:
            self._end_on(min(each.finished(history.fetched) for each in histories), [pair])
        rates = self._without_bad_ticks(pair, day_end_rates(history)) ** power
        begins, another = rates.index[0], f"or another {option('currency')}"
        if early := [symbol for symbol in symbols if self._dates(self.bars[symbol])[0] < begins]:
            lack = f"Yahoo's exchange rates for {some(early)} begin on {when(begins)}"
            if self.first is not None or any(self._dates(bars)[-1] <= begins for bars in self.bars.values()):
                later = f"Use {option('start', when(begins))}" if begins < self.last_close else "Leave it out"
                raise DataError(f"{lack}. {later}, {another}.")
            self.notes.append(f"{lack}, so earlier closes are left out.")
            self.bars = {symbol: bars.loc[begins:] for symbol, bars in self.bars.items()}
        for symbol in symbols:
            bars, last = self.bars[symbol], self._dates(self.bars[symbol])[-1]
            rate = rates.reindex(bars.index, method="ffill", tolerance=OLDEST_RATE)
            if np.isnan(rate[last]):
                ends = when(rates.loc[:last].index[-1])
                raise DataError(
                    f"There is no recent exchange rate for {symbol} on {when(last)}. "
                    f"Use {option('end', ends)}, {another}."
                )
            self.bars[symbol] = bars.mul(rate, axis=0).loc[rate.notna()]

    def panels(self) -> list[pd.DataFrame]:
        """Adjusted closes, traded closes and volume, on every date on which any ticker has a close."""
        dates = np.unique(np.concatenate([bars.index for bars in self.bars.values()]))
        closes = pd.DatetimeIndex(dates, name="Date")
        check_size(len(closes), len(self.bars))
        panels = np.full((3, len(self.bars), len(closes)), np.nan)
        for asset, bars in enumerate(self.bars.values()):
            panels[:, asset, closes.searchsorted(bars.index)] = bars.to_numpy().T
        return [pd.DataFrame(panel.T, closes, list(self.bars), copy=False) for panel in panels]

    def corrected(self, first: Any) -> Iterable[str]:
        """A note for each kind of correction that touches the market."""
        for what, by_symbol in self.corrections.items():
            inside = {
                s: dates[(first <= dates) & (dates <= self.last_close)] for s, dates in by_symbol.items()
            }
            named = [
                f"{s} ({some([when(d) for d in dates], 2)})" for s, dates in inside.items() if len(dates)
            ]
            if named:
                yield f"{what}: {some(named, 3)}."


def _start_after(fault: Fault, market_from: Callable[[Any], Market]) -> Any:
    """The start that passes this fault and every later one, if there is one."""
    while fault.after is not None:
        try:
            market_from(fault.after)
        except Fault as later:
            fault = later
        except DataError:
            break
        else:
            return fault.after
    return None


def _close_at_different_times(histories: Iterable[History], date: Any) -> bool:
    # Within a zone the latest close stands for all, lest one fetched on a half day look different.
    latest: dict[tuple[str, bool], History] = {}
    for history in sorted(histories, key=lambda history: history.closing_time):
        latest[history.zone, history.closing_time > 23 * HOUR] = history
    seasons = (pd.Timestamp(date.year, month, 15) for month in (1, 7))
    moments = ([history.finished_at(day) for history in latest.values()] for day in seasons)
    return any(max(each) - min(each) > SAME_CLOSE for each in moments)
