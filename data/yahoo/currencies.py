"""Prices in many currencies become prices in one."""

import pandas as pd

from ...common import option, some, when
from ..errors import DataError
from ..periods import DAY, Bound
from .fetching import Fetcher, Missing, Unavailable
from .history import History, cached

MINOR_UNITS = {"GBp": ("GBP", 100), "GBX": ("GBP", 100), "ZAc": ("ZAR", 100), "ILA": ("ILS", 100)}
MINOR_UNITS |= {"USX": ("USD", 100), "KWF": ("KWD", 1000)}
OLDEST_RATE = 7 * DAY


def major(currency: str | None) -> tuple[str | None, int]:
    """The currency proper, and how many of Yahoo's units make one. GBp is not GBP."""
    return MINOR_UNITS.get(currency or "", (currency, 1))


def exchange_rates(fetcher: Fetcher, source: str, target: str) -> tuple[pd.Series, History]:
    """What one unit of `source` cost in `target`, from whichever way round Yahoo quotes the pair."""
    direct, inverse = f"{source}{target}=X", f"{target}{source}=X"
    failures = []
    for symbol in sorted((direct, inverse), key=lambda symbol: cached(symbol, False) is None):
        try:
            history = fetcher.history(symbol)
        except (Missing, Unavailable) as failure:
            failures.append(f"{symbol}: {failure}")
            if isinstance(failure, Unavailable):
                break
        else:
            quotes = history.bars["adjusted"].loc[lambda quotes: quotes > 0]
            return (quotes if symbol == direct else 1 / quotes), history
    raise DataError(
        f"There is no exchange rate from {source} to {target} ({'; '.join(failures)}). "
        f"Try again, or choose another {option('currency')}."
    )


def in_one_currency(
    bars: dict[str, pd.DataFrame], rates: dict[str, pd.Series], start: Bound, notes: list[str]
) -> dict[str, pd.DataFrame]:
    early = [s for s in rates if len(bars[s]) and bars[s].index[0] < rates[s].index[0]]
    if early:
        begins = max(rates[symbol].index[0] for symbol in early)
        lack = f"Yahoo's exchange rates for {some(early)} begin on {when(begins)}"
        if start is not None:
            raise DataError(f"{lack}. Use {option('start', when(begins))}, or another {option('currency')}.")
        notes.append(f"{lack}, so the market starts there.")
        bars = {symbol: table.loc[begins:] for symbol, table in bars.items()}
    for symbol, rate in rates.items():
        table = bars[symbol].mul(
            rate.reindex(bars[symbol].index, method="ffill", tolerance=OLDEST_RATE), axis=0
        )
        if table.tail(1).isna().any(axis=None):
            raise DataError(
                f"There is no recent exchange rate for {symbol} on {when(table.index[-1])}. "
                f"Use an earlier {option('end')}, or another {option('currency')}."
            )
        bars[symbol] = table.dropna()
    return bars
