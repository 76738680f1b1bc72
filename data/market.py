"""The market: one validated table of price relatives, with its calendar and its listings."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..common import CASH, AssetIndex, html_table, option, recorded, some, when
from . import frames, periods, rates
from .errors import DataError
from .listings import Listings, first_true, last_true, listings_of, resampled
from .members import membership
from .notes import describe, left_out
from .periods import YEAR, Bound
from .signals import VOLUME, Signal, signal_of

_COPIES_ON_WRITE = not pd.__version__.startswith("2.")


def _frozen(array: np.ndarray) -> np.ndarray:
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """T rounds of N assets. Round t runs from `closes[t]` to `closes[t + 1]` and earns `relatives[t]`.

    Build one with `from_prices`, `from_relatives`, `read`, `download`, `dataset` or `synthetic`.
    """

    # The private tables begin `earlier` closes before the first. The public ones are views of the rest.
    _relatives: np.ndarray
    assets: tuple[str, ...]
    _closes: pd.Index
    _listings: Listings
    _prices: np.ndarray | None = None
    _unadjusted: np.ndarray | None = None
    _signals: Mapping[str, Signal] = field(default_factory=dict)
    _risk_free: np.ndarray | None = None
    _rounds_per_year: float | None = None
    _following: Any = None
    """The close after the last, if the market was cut from a longer one."""
    _universe: tuple[str, ...] = ()
    """Its assets before any were left out. Tables of members and signals may name them all."""
    _remarks: tuple[str, ...] = ()
    _why_this_start: tuple[str, ...] = ()
    earlier: int = 0
    source: str = ""
    delay: int = 0
    currency: str | None = None
    cash: str | None = None

    def __post_init__(self) -> None:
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

    def _repr_html_(self) -> str:
        with np.errstate(all="ignore"):
            growth = np.exp(np.log(self.relatives).sum(axis=0))
        ends = {"first price": first_true(self.quoted), "last price": last_true(self.quoted)}
        labels = {
            name: [when(self.closes[row]) if 0 <= row <= self.rounds else "" for row in rows]
            for name, rows in ends.items()
        }
        table = pd.DataFrame(labels | {"growth": growth}, list(self.assets))
        return html_table(table, repr(self)[1:-1], *self.notes)

    @staticmethod
    def from_prices(
        prices: Any,
        *,
        assets: Sequence[str] | None = None,
        rounds_per_year: float | None = None,
        trust_prices: bool = False,
        adjust_splits: bool = False,
        zeros: str | None = "bankrupt",
        source: str = "prices",
        delay: int = 0,
        currency: str | None = None,
    ) -> "Market":
        """A market from T + 1 rows of prices, as a DataFrame or an array. NaN is no price.

        zeros: `bankrupt` or `missing`, for a zero that no price follows.
        """
        values, names, closes = frames.of_prices(prices, assets)
        relatives, listings, notes = frames.checked(
            values, names, closes, trust_prices=trust_prices, adjust_splits=adjust_splits, zeros=zeros
        )
        market = Market(relatives, names, closes, listings, values, _rounds_per_year=rounds_per_year)
        return replace(market, source=source, delay=delay, currency=currency).noting(*notes)

    @staticmethod
    def from_relatives(
        relatives: Any,
        *,
        assets: Sequence[str] | None = None,
        rounds_per_year: float | None = None,
        source: str = "relatives",
        delay: int = 0,
    ) -> "Market":
        """A market from T rows of relatives. NaN is no price, and a 0 that nothing follows is bankruptcy."""
        parts = frames.of_relatives(relatives, assets)
        return Market(*parts, _rounds_per_year=rounds_per_year, source=source, delay=delay)

    @staticmethod
    def from_history(
        prices: pd.DataFrame,
        start: Bound = None,
        end: Bound = None,
        *,
        common_start: bool = False,
        volume: pd.DataFrame | None = None,
        unadjusted: pd.DataFrame | None = None,
        rounds_per_year: float | None = None,
        source: str = "prices",
        delay: int = 0,
        currency: str | None = None,
        **checks: Any,
    ) -> "Market":
        """`from_prices(prices).between(start, end)`, where only a fault within those dates is refused.

        common_start: without `start`, begin where every asset has a price.
        volume, unadjusted: the money traded and the price of one share, labelled as `prices` are.
        """
        values, universe, closes = frames.of_prices(prices, None)
        rows = periods.window(closes, start, end)
        lifelong = _lifelong(values, rows.stop, zero_is_gap=checks.get("zeros") == "missing")
        kept = np.flatnonzero(lifelong.quoted[rows].any(axis=0)).tolist()
        if not kept:
            raise _no_prices()
        first, why = _first_close(lifelong, universe, closes, rows)
        names, values = tuple(universe[asset] for asset in kept), values[: rows.stop]
        if len(kept) < len(universe):
            values, lifelong = values.take(kept, axis=1), lifelong.columns(kept)
        if common_start and start is None:
            first, why = _common_start(lifelong, names, closes, rows.stop)
        relatives, listings, notes = frames.checked(values, names, closes[: rows.stop], first, **checks)
        # Later prices tell a halt from a delisting, as they do in the longer market.
        ruined = values[last_true(listings.quoted), np.arange(len(kept))] == 0
        listings = listings._replace(end=np.where(ruined, listings.end, lifelong.end))

        def aligned(table: pd.DataFrame) -> np.ndarray:
            if not (table.index.equals(prices.index) and table.columns.equals(prices.columns)):
                table = table.reindex_like(prices)
            numbers = frames.unpack(table, None)[0][: rows.stop]
            return numbers.take(kept, axis=1) if len(kept) < len(universe) else numbers

        market = Market(
            *(relatives, names, closes[: rows.stop], listings, values),
            _unadjusted=None if unadjusted is None else aligned(unadjusted),
            _signals={} if volume is None else Signal.of_volume(aligned(volume), closes[: rows.stop]),
            _rounds_per_year=rounds_per_year,
            _following=closes[rows.stop] if rows.stop < len(closes) else None,
            _universe=universe,
            source=source,
            delay=delay,
            currency=currency,
        )._starting(first, why)
        present = set(market.assets)
        absent = [name for name in universe if name not in present]
        return (replace(market, _remarks=(left_out(absent),)) if absent else market).noting(*notes)

    @cached_property
    def relatives(self) -> np.ndarray:
        """(T, N): each close over the one before. 1 where an asset has no price."""
        return _frozen(self._relatives[self.earlier :])

    @cached_property
    def closes(self) -> pd.Index:
        return self._closes[self.earlier :]

    @property
    def whole(self) -> "Market":
        """The same market with the `earlier` closes that it remembers from before its start."""
        return self._whole if self.earlier else self

    @cached_property
    def _whole(self) -> "Market":
        return replace(self, earlier=0, _why_this_start=())

    @property
    def universe(self) -> tuple[str, ...]:
        """Its assets before `select` or `between` left any out. A table by asset may name them all."""
        return self._universe or self.assets

    @property
    def rounds(self) -> int:
        return len(self.relatives)

    @property
    def dates(self) -> pd.Index:
        """The close at which each round ends."""
        return self.closes[1:]

    @property
    def dated(self) -> bool:
        return isinstance(self._closes, pd.DatetimeIndex)

    @cached_property
    def round_years(self) -> np.ndarray:
        """(T,): the length of each round."""
        if self.dated:
            return _frozen(np.diff(self.closes.to_numpy()) / YEAR.to_timedelta64())
        return _frozen(np.full(self.rounds, 1 / self.rounds_per_year))

    @cached_property
    def years(self) -> float:
        return float(self.round_years.sum()) if self.dated else self.rounds / self.rounds_per_year

    @property
    def rounds_per_year(self) -> float:
        return self.rounds / self.years if self.dated else float(self._rounds_per_year or 252)

    @cached_property
    def quoted(self) -> np.ndarray:
        """(T + 1, N): who has a fresh price at each close, and so can be traded there."""
        return _frozen(self._listings.quoted[self.earlier :])

    @cached_property
    def priced(self) -> np.ndarray:
        """(T + 1, N): who has a price life in the round that starts at each close. The last is tomorrow."""
        return _frozen(self._listings.priced(slice(self.earlier, None))) if self.ragged else self.quoted

    @cached_property
    def listed(self) -> np.ndarray:
        """(T + 1, N): who of those is a member, and so can be held."""
        return _frozen(self._listings.rows(self.earlier).listed()) if self.ragged else self.quoted

    @cached_property
    def ragged(self) -> bool:
        """Whether any asset is ever halted or not listed."""
        _, end, quoted, members, _ = self._listings.rows(self.earlier)
        return not (quoted.all() and (end > self.rounds).all() and (members is None or members.all()))

    @property
    def prices(self) -> pd.DataFrame:
        """(T + 1, N), NaN where there is no price. A market of relatives grows from 1."""
        return self._price_table.copy(deep=not _COPIES_ON_WRITE)

    @cached_property
    def _price_table(self) -> pd.DataFrame:
        if self._prices is None:
            prices = np.ones(self.quoted.shape)
            with np.errstate(all="ignore"):
                np.cumprod(self.relatives, axis=0, out=prices[1:])
            prices[~self.quoted] = np.nan
        else:
            prices = self._prices[self.earlier :]
        return pd.DataFrame(_frozen(prices), self.closes, list(self.assets), copy=False)

    @property
    def share_prices(self) -> pd.Series | None:
        """What one share cost at its last close. None for a market of relatives."""
        prices = self._prices if self._unadjusted is None else self._unadjusted
        if prices is None:
            return None
        rows = last_true(self._listings.quoted)
        last = pd.Series(prices[rows, np.arange(len(self.assets))], list(self.assets))
        if self.cash:
            last[self.cash] = 1.0
        return last

    @property
    def signals(self) -> dict[str, np.ndarray]:
        """By name, the latest value known at each close: (T + 1, N), or (T + 1, 1) for the whole market."""
        return {
            name: _frozen(signal.values[self.earlier :].reshape(self.rounds + 1, -1))
            for name, signal in self._signals.items()
        }

    def signal_dates(self, name: str) -> Any:
        """The date of a signal's newest value that is known at the last close. None if there is none."""
        return self._signals[name].newest

    def signal_is_stale(self, name: str) -> bool:
        """Whether, by its own rhythm and lag, a newer value should have been known at the last close."""
        return self._signals[name].is_stale(self.closes[-1])

    @cached_property
    def risk_free(self) -> np.ndarray | None:
        """(T,): the growth of money in each round, by the stated rate or else the cash asset's, or None."""
        if self._risk_free is not None:
            return _frozen(self._risk_free[self.earlier :])
        return _frozen(self.relatives[:, self.assets.index(self.cash)]) if self.cash else None

    @property
    def risk_free_text(self) -> str:
        """To follow "over a risk-free rate of"."""
        if self.risk_free is None:
            return "0"
        text = rates.described(self.risk_free, self.round_years)
        return f"{text} (the cash asset's)" if self._risk_free is None else text

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Listings, halts, odd prices and whatever was done to the data, a line for each kind."""
        listings = self._listings.rows(self.earlier)
        found = describe(self.relatives, listings, self.listed, self.assets, self.closes, self.cash)
        return *self._why_this_start, *self._remarks, *found

    @cached_property
    def fingerprint(self) -> str:
        """A short digest of names, dates, relatives, listings, signals but volume, and a stated rate."""
        closes = self.closes.to_numpy("datetime64[us]" if self.dated else "int64")
        digest = hashlib.sha256(repr(self.assets).encode() + closes.tobytes())
        for array in (self.relatives, *((self.listed, self.quoted) if self.ragged else ())):
            digest.update(array.data)
        for name in sorted(self._signals.keys() - {VOLUME}):
            digest.update(name.encode())
            digest.update(self.signals[name].data)
        if self._risk_free is not None:
            digest.update(self._risk_free[self.earlier :].tobytes())
        return digest.hexdigest()[:12]

    def calendar(self, period: str) -> np.ndarray:
        """(T + 1,): true at close 0, and at each period's first close (`monthly`) or last (`month-end`).

        Beside assets that trade every day, closes at which the exchanges are shut are passed over.
        """
        if period == "daily" or not (self.dated and self.ragged and (shut := self._shut).any()):
            return periods.calendar(self.closes, period, self.rounds_per_year, self._following)
        following = self._following if self._following and self._following.day_of_week < 5 else None
        due = np.zeros(len(shut), np.bool_)
        due[~shut] = periods.calendar(self.closes[~shut], period, self.rounds_per_year, following)
        return due

    @cached_property
    def _shut(self) -> np.ndarray:
        """The closes after the first at which no asset that rests at weekends has a price."""
        weekend = self.closes.to_series().dt.day_of_week.to_numpy() >= 5
        resting = np.flatnonzero(weekend.any() & ~self.quoted[weekend].any(axis=0))
        listed, quoted = self.listed[1:, resting], self.quoted[1:, resting]
        return np.r_[False, listed.any(axis=1) & ~(listed & quoted).any(axis=1)]

    @recorded
    def resample(self, period: str) -> "Market":
        """One round a period, from the first close to each period's last. Total growth is kept."""
        ends = periods.period_starts(self._closes, period, self.rounds_per_year)
        if self.dated:
            ends = np.r_[ends[1:], True]
        if self.earlier and not ends[self.earlier]:
            # The first close stands in for the end of the period before, so lookbacks count whole periods.
            ends[np.flatnonzero(ends[: self.earlier])[-1:]] = False
        ends[[0, self.earlier, -1]] = True
        kept, earlier = np.flatnonzero(ends), int(ends[: self.earlier].sum())
        relatives, listings, sample = resampled(self._relatives, self._listings, kept)
        return self._with(
            sample,
            lambda name, signal: signal.resampled(kept, self._listings.quoted if name == VOLUME else None),
            _relatives=relatives,
            _listings=listings,
            _closes=self._closes[kept] if self.dated else pd.RangeIndex(-earlier, len(kept) - earlier),
            _risk_free=None if self._risk_free is None else np.multiply.reduceat(self._risk_free, kept[:-1]),
            _rounds_per_year=None if self.dated else (len(relatives) - earlier) / self.years,
            _following=None,
            earlier=earlier,
        )

    @recorded
    def head(self, rounds: int) -> "Market":
        """The first rounds, exactly as this market has them."""
        if rounds < 1:
            raise DataError(f"A market needs at least one round, not {rounds}.")
        if rounds >= self.rounds:
            return self
        stop = self.earlier + rounds + 1
        listings = self._listings.rows(0, stop)
        return self._with(
            lambda prices: prices[:stop],
            lambda _, signal: signal.rows(slice(stop)),
            _relatives=self._relatives[: stop - 1],
            _listings=listings._replace(opening=min(listings.opening, stop - 1)),
            _closes=self._closes[:stop],
            _risk_free=None if self._risk_free is None else self._risk_free[: stop - 1],
            _following=self._closes[stop],
        )

    @recorded
    def between(self, start: Bound = None, end: Bound = None) -> "Market":
        """The closes from `start` to `end`, both included, without the assets that have no price there.

        It begins where every asset that already trades has a price, and remembers the closes before.
        """
        rows = periods.window(self.closes, start, end)
        first, why = _first_close(self._listings.rows(self.earlier), self.assets, self.closes, rows)
        return self.head(rows.stop - 1)._starting(first, why if first else self._why_this_start)

    @recorded
    def select(self, assets: str | Sequence[str | int]) -> "Market":
        """These assets, by name or position, in this order and over the same closes."""
        columns = frames.positions(self.assets, assets, self._index)
        names = tuple(self.assets[column] for column in columns)
        return self._with(
            lambda prices: prices.take(columns, axis=1),
            lambda _, signal: signal.by_asset(lambda values: values.take(columns, axis=1)),
            _relatives=self._relatives.take(columns, axis=1),
            _listings=self._listings.columns(columns),
            _universe=self._universe or self.assets,
            assets=names,
            cash=self.cash if self.cash in names else None,
        )

    @recorded
    def with_cash(self, rate: float | pd.Series = 0.0) -> "Market":
        """One more asset, named `cash`, that earns `rate` a year: 0.03 for 3%, or a Series of such rates."""
        if CASH in self.assets:
            raise DataError(f"The market already has an asset named {CASH}. Add no second one.")
        growth, notes = rates.growth_at(rate, self._closes, self.whole.round_years, self.earlier)
        level = np.r_[1, growth.cumprod()]
        return self._with(
            lambda prices: np.column_stack([prices, level / level[self.earlier]]),
            lambda _, signal: signal.by_asset(lambda values: np.column_stack([values, level * np.nan])),
            _relatives=np.column_stack([self._relatives, growth]),
            _listings=self._listings.with_cash(),
            assets=(*self.assets, CASH),
            cash=CASH,
        ).noting(*notes)

    @recorded
    def with_risk_free(self, rate: float | pd.Series) -> "Market":
        """The yearly rate that money earns and Sharpe ratios are over: 0.03, or a Series by date."""
        growth, notes = rates.growth_at(rate, self._closes, self.whole.round_years, self.earlier)
        return replace(self, _risk_free=growth).noting(*notes)

    @recorded
    def with_members(self, table: Any, *, ignore_unknown: bool = False) -> "Market":
        """An asset can be held only while it is a member: booleans by date, or rows of ticker, start, end.

        ignore_unknown: pass over members that the market has no prices for, where they would be refused.
        """
        locate = frames.Locator(self._index, AssetIndex(self._universe), "The members", ignore_unknown)
        members = membership(table, self._closes, self.earlier, locate)
        cash = np.array([name == self.cash for name in self.assets])
        held = members[self.earlier : -1] & self.priced[:-1] & ~cash
        if (first := int(first_true(held).min())) == self.rounds:
            span = f"{when(self.closes[0])} to {when(self.closes[-1])}"
            raise DataError(f"No asset is a member in any round from {span}. Check the members' dates.")
        market = replace(self, _listings=self._listings._replace(members=members | cash)).noting(
            *locate.notes
        )
        why = f"The market starts on {when(self.closes[first])}, since no member has a price before."
        return market._starting(first, (why,)) if first else market

    @recorded
    def with_signal(
        self, name: str, table: Any, *, lag: float | None = None, ignore_unknown: bool = False
    ) -> "Market":
        """Data for `game.signal(name)`: a Series for the whole market, or a table by asset.

        lag: the calendar days from a value's date until it is known. Sparse signals must state it.
        ignore_unknown: pass over columns that name no asset of the market, where they would be refused.
        """
        locate = frames.Locator(self._index, AssetIndex(self._universe), f"The signal {name}", ignore_unknown)
        signal = signal_of(name, table, lag, self._closes, self.earlier, locate)
        blank = np.flatnonzero(np.isnan(signal.values[-1])) if signal.values.ndim == 2 else ()
        without = [self.assets[asset] for asset in blank if self.assets[asset] != self.cash]
        notes = [f"The signal {name} has no value for {some(without)}."] if without else []
        return replace(self, _signals={**self._signals, name: signal}).noting(*locate.notes, *notes)

    @recorded
    def noting(self, *notes: str) -> "Market":
        """The same market with more notes, which reports will show."""
        return replace(self, _remarks=tuple(dict.fromkeys((*self._remarks, *notes)))) if notes else self

    @cached_property
    def _index(self) -> AssetIndex:
        return AssetIndex(self.assets)

    def _starting(self, first: int, why: tuple[str, ...]) -> "Market":
        """From its close `first` on, without the assets that have no price from there."""
        earlier = self.earlier + first
        closes = self._closes if self.dated else pd.RangeIndex(-earlier, len(self._closes) - earlier)
        listings = self._listings._replace(opening=earlier)
        market = replace(self, earlier=earlier, _closes=closes, _listings=listings, _why_this_start=why)
        present = first_true(market.quoted) < np.minimum(self._listings.end - earlier, len(market.quoted))
        if present.all():
            return market
        if not present.any():
            raise _no_prices()
        absent = [self.assets[asset] for asset in np.flatnonzero(~present)]
        return market.select(np.flatnonzero(present).tolist()).noting(left_out(absent))

    def _with(
        self,
        of_prices: Callable[[np.ndarray], np.ndarray],
        of_signal: Callable[[str, Signal], Signal],
        **changes: Any,
    ) -> "Market":
        """A copy with new fields, and with a change made to its prices and to its signals."""
        tables = {"_prices": self._prices, "_unadjusted": self._unadjusted}
        changed = {name: of_prices(table) for name, table in tables.items() if table is not None}
        signals = {name: of_signal(name, signal) for name, signal in self._signals.items()}
        return replace(self, **changed, _signals=signals, **changes)


def _no_prices() -> DataError:
    return DataError(f"No asset has a price in these dates. Change {option('start')} or {option('end')}.")


def _lifelong(prices: np.ndarray, stop: int, zero_is_gap: bool) -> Listings:
    """Listings by all the prices, unchecked. Zeros that a price from `stop` on shows as gaps are erased."""
    given, zero = prices == prices, prices == 0
    listings = listings_of(given > zero)
    if zero_is_gap or not zero.any():
        return listings
    prices[zero & listings.quoted[stop:].any(axis=0)] = np.nan
    # An asset that will go bankrupt is not sold at the price before.
    return listings._replace(end=listings_of(given).end)


def _first_close(
    listings: Listings, assets: Sequence[str], closes: pd.Index, rows: slice
) -> tuple[int, tuple[str, ...]]:
    """Where a market of these rows begins, and why if that is not the first of them."""
    first = listings.first_close(rows.start) if rows.start else 0
    if first == rows.start or first >= rows.stop - 1:
        return rows.start, ()
    closed = listings.eligible(slice(rows.start, rows.start + 1))[0] & ~listings.quoted[rows.start]
    names = some([assets[asset] for asset in np.flatnonzero(closed).tolist()])
    reason = f"there is no price for {names} on {when(closes[rows.start])}"
    return first, (f"The market starts on {when(closes[first])}, since {reason}.",)


def _common_start(
    listings: Listings, assets: Sequence[str], closes: pd.Index, stop: int
) -> tuple[int, tuple[str, ...]]:
    """The first close at which every asset has a price, and a note. Close 0 if they share no round."""
    youngest = int(listings.first.argmax())
    born = int(listings.first[youngest])
    if born == 0:
        return 0, ()
    if born >= min(listings.end.min(), stop - 1):
        return 0, ("The assets have no round in common, so the market starts with the oldest.",)
    first, _ = _first_close(listings, assets, closes, slice(born, stop))
    everything = option("start", when(closes[0])[:10] if isinstance(closes, pd.DatetimeIndex) else 0)
    return first, (
        f"The market starts on {when(closes[first])}, the first close with a price for every asset: "
        f"{assets[youngest]} is the youngest. {everything} keeps everything.",
    )
