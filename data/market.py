"""The market: one validated table of price relatives, with its calendar and its listings."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..common import CASH, option, some, when
from . import frames
from .errors import DataError
from .listings import Listings, fill, first_true, last_true, resampled
from .notes import describe, left_out
from .periods import YEAR, Bound, period_starts, window


def _frozen(array: np.ndarray) -> np.ndarray:
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """T rounds of N assets. Round t runs from `closes[t]` to `closes[t + 1]` and earns `relatives[t]`.

    `relatives` (T, N) is dense: a halted asset shows 1, and one that is not listed the mean of those
    that are. Build a market with `from_prices`, `from_relatives`, `read`, `download` or `dataset`.
    """

    relatives: np.ndarray
    assets: tuple[str, ...]
    closes: pd.Index
    _listings: Listings
    _prices: np.ndarray | None = None
    _unadjusted: np.ndarray | None = None
    _rounds_per_year: float | None = None
    _remarks: tuple[str, ...] = ()
    source: str = ""
    delay: int = 0
    currency: str | None = None
    cash: str | None = None

    def __post_init__(self) -> None:
        vars(self).update(
            relatives=_frozen(self.relatives), _listings=Listings(*map(_frozen, self._listings))
        )
        if self._rounds_per_year is not None:
            per_year = option("rounds_per_year")
            if self.dated:
                raise DataError(f"This market has dates, which give its years. Leave out {per_year}.")
            if not 0 < self._rounds_per_year < np.inf:
                raise DataError(f"{per_year} must be positive, not {self._rounds_per_year}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Market, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        span = f", {when(self.closes[0])} to {when(self.closes[-1])}" if self.dated else ""
        return f"<Market {self.source}: {self.rounds:,} rounds of {some(self.assets)}{span}>"

    @staticmethod
    def from_prices(
        prices: Any,
        *,
        assets: Sequence[str] | None = None,
        rounds_per_year: float | None = None,
        trust_prices: bool = False,
        source: str = "prices",
        delay: int = 0,
        currency: str | None = None,
    ) -> "Market":
        """A market from T + 1 rows of prices, as a DataFrame or an array. NaN is no price."""
        parts = frames.from_prices(prices, assets, trust_prices)
        return Market(*parts, _rounds_per_year=rounds_per_year, source=source, delay=delay, currency=currency)

    @staticmethod
    def from_relatives(
        relatives: Any,
        *,
        assets: Sequence[str] | None = None,
        rounds_per_year: float | None = None,
        source: str = "relatives",
        delay: int = 0,
    ) -> "Market":
        """A market from T rows of relatives. NaN is no price, and whatever follows a 0 is ignored."""
        parts = frames.from_relatives(relatives, assets)
        return Market(*parts, _rounds_per_year=rounds_per_year, source=source, delay=delay)

    @property
    def rounds(self) -> int:
        return len(self.relatives)

    @property
    def dates(self) -> pd.Index:
        """The close at which each round ends."""
        return self.closes[1:]

    @property
    def dated(self) -> bool:
        return isinstance(self.closes, pd.DatetimeIndex)

    @cached_property
    def years(self) -> float:
        return float(self._round_years().sum()) if self.dated else self.rounds / self.rounds_per_year

    @property
    def rounds_per_year(self) -> float:
        return self.rounds / self.years if self.dated else float(self._rounds_per_year or 252)

    @property
    def quoted(self) -> np.ndarray:
        """(T + 1, N): who has a fresh price at each close, and so can be traded there."""
        return self._listings.quoted

    @cached_property
    def listed(self) -> np.ndarray:
        """(T + 1, N): who can be held in the round that starts at each close. The last is tomorrow."""
        return _frozen(self._listings.listed()) if self.ragged else self.quoted

    @cached_property
    def ragged(self) -> bool:
        """Whether any asset is ever halted or not listed."""
        return not (self.quoted.all() and (self._listings.end > self.rounds).all())

    @property
    def prices(self) -> pd.DataFrame:
        """(T + 1, N), NaN where there is no price. A market of relatives grows from 1."""
        return self._price_table.copy(deep=False)

    @cached_property
    def _price_table(self) -> pd.DataFrame:
        prices = self._prices
        if prices is None:
            prices = np.ones(self.quoted.shape)
            with np.errstate(all="ignore"):
                np.cumprod(np.where(self.listed[:-1], self.relatives, 1), axis=0, out=prices[1:])
            prices[~self.quoted] = np.nan
        return pd.DataFrame(_frozen(prices), self.closes, list(self.assets), copy=False)

    @property
    def share_prices(self) -> pd.Series | None:
        """What one share cost at its last close. None for a market of relatives."""
        prices = self._prices if self._unadjusted is None else self._unadjusted
        if prices is None:
            return None
        last = pd.Series(prices[last_true(self.quoted), np.arange(len(self.assets))], list(self.assets))
        if self.cash:
            last[self.cash] = 1.0
        return last

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Listings, halts, odd prices and whatever was done to the data, a line for each kind."""
        return *self._remarks, *describe(self.relatives, self._listings, self.assets, self.closes, self.cash)

    @cached_property
    def fingerprint(self) -> str:
        """A short digest of names, dates, relatives and listings, whatever their source."""
        closes = self.closes.to_numpy("datetime64[us]" if self.dated else "int64")
        digest = hashlib.sha256(repr(self.assets).encode() + closes.tobytes())
        for array in (self.relatives, *((self.listed, self.quoted) if self.ragged else ())):
            digest.update(array.data)
        return digest.hexdigest()[:12]

    def calendar(self, period: str) -> np.ndarray:
        """(T + 1,): true at close 0 and at the first close of each day, week, month, quarter or year."""
        return period_starts(self.closes, period, self.rounds_per_year)

    def resample(self, period: str) -> "Market":
        """One round a period, from the first close to each period's last. Total growth is kept."""
        ends = self.calendar(period)
        if self.dated:
            ends = np.r_[True, ends[2:], True]
        kept = np.flatnonzero(np.r_[ends[:-1], True])
        relatives, listings, sample = resampled(self.relatives, self._listings, kept)
        if self.dated:
            return self._with(sample, relatives=relatives, _listings=listings, closes=self.closes[kept])
        closes, per_year = pd.RangeIndex(len(kept)), len(relatives) / self.years
        return self._with(
            sample, relatives=relatives, _listings=listings, closes=closes, _rounds_per_year=per_year
        )

    def head(self, rounds: int) -> "Market":
        """The first rounds, exactly as this market has them."""
        if rounds < 1:
            raise DataError(f"A market needs at least one round, not {rounds}.")
        rows = slice(rounds + 1)
        listings = self._listings._replace(quoted=self.quoted[rows])
        relatives, closes = self.relatives[:rounds], self.closes[rows]
        return self._with(lambda prices: prices[rows], relatives=relatives, _listings=listings, closes=closes)

    def between(self, start: Bound = None, end: Bound = None) -> "Market":
        """The closes from `start` to `end`, both included, without the assets that have no price there."""
        rows = window(self.closes, start, end)
        quoted = self.quoted[rows]
        listings = Listings(first_true(quoted), self._listings.end - rows.start, quoted)
        market = self._with(
            lambda prices: prices[rows],
            relatives=fill(self.relatives[rows.start : rows.stop - 1].copy(), listings),
            _listings=listings,
            closes=self.closes[rows] if self.dated else pd.RangeIndex(len(quoted)),
        )
        present = listings.first < np.minimum(listings.end, len(quoted))
        if present.all():
            return market
        if not present.any():
            raise DataError(f"No asset has a price then. Change {option('start')} or {option('end')}.")
        absent = [self.assets[asset] for asset in np.flatnonzero(~present)]
        return market.select(np.flatnonzero(present).tolist()).noting(left_out(absent))

    def select(self, assets: str | Sequence[str | int]) -> "Market":
        """These assets, by name or position, in this order and over the same closes."""
        columns = frames.positions(self.assets, assets)
        names = tuple(self.assets[column] for column in columns)
        listings = Listings(*(part.take(columns, axis=-1) for part in self._listings))
        return self._with(
            lambda prices: prices.take(columns, axis=1),
            relatives=fill(self.relatives.take(columns, axis=1), listings),
            _listings=listings,
            assets=names,
            cash=self.cash if self.cash in names else None,
        )

    def with_cash(self, rate: float = 0.0) -> "Market":
        """One more asset, named `cash`, that earns `rate` a year: 0.03 for 3%."""
        if not -1 < rate < 1:
            raise DataError(f"A yearly rate lies between -1 and 1, not {rate:g}. For 3%, write 0.03.")
        if CASH in self.assets:
            raise DataError(f"The market already has an asset named {CASH}. Add no second one.")
        growth = (1 + rate) ** self._round_years()
        first, end, quoted = self._listings
        quoted = np.column_stack([quoted, np.ones(len(quoted), bool)])
        listings = Listings(np.r_[first, 0], np.r_[end, len(quoted)], quoted)
        return self._with(
            lambda prices: np.column_stack([prices, np.r_[1, growth.cumprod()]]),
            relatives=fill(np.column_stack([self.relatives, growth]), listings),
            _listings=listings,
            assets=(*self.assets, CASH),
            cash=CASH,
        )

    def noting(self, *notes: str) -> "Market":
        """The same market with more notes, which reports will show."""
        return replace(self, _remarks=(*self._remarks, *notes))

    def _round_years(self) -> np.ndarray:
        if self.dated:
            return np.diff(self.closes.to_numpy()) / YEAR.to_timedelta64()
        return np.full(self.rounds, 1 / self.rounds_per_year)

    def _with(self, change: Callable[[np.ndarray], np.ndarray], **changes: Any) -> "Market":
        """A copy with new fields, and with `change` made to the prices that it keeps."""
        tables = {"_prices": self._prices, "_unadjusted": self._unadjusted}
        changed = {name: change(table) for name, table in tables.items() if table is not None}
        return replace(self, **changed, **changes)
