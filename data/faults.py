"""Numbers that cannot be right are refused, with the asset and the date."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..common import option, printable, some, when
from .errors import DataError, unknown
from .listings import Listings, cells, first_true, last_true, listings_of, relatives_of

IMPLAUSIBLE_MOVE = 20 * (1 - 1e-12)
"""Either way. The quotient of two decimal prices can round to just under 20."""
SPIKE = 4.5
"""A calm asset that moves so far, and back within three rounds, had a bad price."""
SPLITS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 75, 100, 200, 1000])
MONTH_ROUNDS = 21
ZEROS = "missing", "bankrupt"


class Fault(DataError):
    """A faulty price. Whoever loaded it adds the advice that suits its source."""

    kind: str
    """negative, infinite, zero, jump or split."""
    asset: str
    close: Any
    finding: str
    mend: str
    """Advice that holds for any source. It may be empty."""
    latest: np.ndarray
    """Each asset's last row of closes with this fault, or -1."""
    after: Any
    """The first date after the last such price, if a round is left from there."""


@dataclass
class Inspection:
    assets: Sequence[str]
    closes: pd.Index
    trust_prices: bool = False
    adjust_splits: bool = False
    zeros: str | None = "bankrupt"
    """What a zero means when no price follows it. None asks."""
    raw: Collection[str] | None = None
    """The assets whose closes were not adjusted for splits, if that is known."""
    since: int = 0
    """The first close that notes are about."""
    notes: list[str] = field(default_factory=list)

    def prices(self, prices: np.ndarray) -> tuple[np.ndarray, Listings]:
        """Relatives, NaN in the gaps, and listings. Zeros and splits are mended in `prices`, with a note."""
        if self.zeros not in (None, *ZEROS):
            raise unknown("meaning of zeros", self.zeros, ZEROS)
        ruin = self._ruin(prices) if self.has_zeros(prices, "price") else None
        listings = listings_of(prices == prices, ruin)
        self.absences(listings, "price")
        relatives = relatives_of(prices, listings.quoted)
        lowest, highest = np.fmin.reduce(relatives, axis=None), np.fmax.reduce(relatives, axis=None)
        if highest == np.inf:
            self.refuse("infinite", np.isinf(relatives), relatives, "the price's rise overflows")
        if (lowest < 0.75 or highest > 1.4) and (self.adjust_splits or not self.trust_prices):
            self._splits(prices, relatives)
        if (lowest <= 1 / SPIKE or highest >= SPIKE) and not self.trust_prices:
            self._jumps(relatives)
        return relatives, listings

    def refuse(self, kind: str, faulty: np.ndarray, values: np.ndarray, finding: str, mend: str = "") -> None:
        """Raise if any cell is faulty. The last row of `faulty` is the last close."""
        rows, columns = cells(faulty)
        if not len(rows):
            return
        value, closes = values[rows[0], columns[0]], self.closes[len(self.closes) - len(faulty) :]
        move = f"falls to {value:.3g} of the last" if value < 1 else f"rises {value:.4g} times"
        asset, close = self.assets[int(columns[0])], closes[rows[0]]
        others = [self.assets[other] for other in np.unique(columns).tolist() if other != columns[0]]
        finding = f"{printable(asset)} on {when(close)}: {finding.format(value=value, move=move)}."
        finding += f" The same goes for {some(others)}." if others else ""
        days: Any = closes.to_series().dt.normalize() if isinstance(closes, pd.DatetimeIndex) else None
        later = () if days is None else days[days > days.iloc[rows[-1]]].tolist()
        fault = Fault(f"{finding} {mend or 'Correct it, or leave it empty.'}")
        fault.kind, fault.asset, fault.close, fault.finding, fault.mend = kind, asset, close, finding, mend
        fault.after = later[0] if len(later) > 1 else None
        fault.latest = np.where(faulty.any(axis=0), last_true(faulty) + len(self.closes) - len(faulty), -1)
        raise fault

    def has_zeros(self, values: np.ndarray, what: str, mend: str = "") -> bool:
        """Whether any value is zero. Negative and infinite ones are refused."""
        lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        if highest == np.inf or lowest == -np.inf:
            self.refuse("infinite", np.isinf(values), values, f"the {what} is infinite")
        if lowest < 0:
            self.refuse("negative", values < 0, values, f"the {what} is negative ({{value:g}})", mend)
        return lowest == 0

    def revivals(self, relatives: np.ndarray) -> None:
        """A zero that the asset outlives is likely a gap, unless every round has one, as in a horse race."""
        zero = relatives == 0
        if zero.any() and not zero.any(axis=1).all() and not self.trust_prices:
            zero &= np.arange(len(zero))[:, None] < last_true((relatives > 0) & (relatives != 1))
            mend = f"Leave a missing value empty, or accept it with {option('trust_prices', True)}."
            self.refuse("zero", zero, relatives, "all is lost, yet it moves again later", mend)

    def absences(self, listings: Listings, what: str) -> None:
        absent = [self.assets[asset] for asset in np.flatnonzero(listings.first == len(self.closes)).tolist()]
        if absent:
            raise DataError(f"There is no {what} at all for {some(absent)}. Leave out what has no data.")

    def _ruin(self, prices: np.ndarray) -> np.ndarray:
        """Each asset's row of bankruptcy. A zero that a price follows is a gap."""
        zero, last, rows = prices == 0, last_true(prices > 0), np.arange(len(prices))[:, None]
        final = zero & (rows > last) & (last >= 0) & (self.zeros != "missing")
        if self.zeros is None:
            mend = (
                f"Say {option('zeros', 'missing')} if that is a gap in the feed, "
                f"or {option('zeros', 'bankrupt')} if all was lost."
            )
            self.refuse("zero", final, prices, "the price is zero, and none follows", mend)
        ruin, gaps = first_true(final), first_true(zero & ~final & (rows >= self.since))
        prices[zero & (rows != ruin)] = np.nan
        places = [(gaps[asset], asset, "") for asset in np.flatnonzero(gaps < len(prices))]
        self._note("A price of zero was read as no price", places)
        return ruin

    def _jumps(self, relatives: np.ndarray) -> None:
        with np.errstate(all="ignore"):
            sizes = np.where(relatives > 0, np.maximum(relatives, 1 / relatives), 0)
        mend = f"If that is real, accept it with {option('trust_prices', True)}."
        self.refuse("jump", sizes >= IMPLAUSIBLE_MOVE, relatives, "the price {move} at once", mend)
        spikes = sizes >= SPIKE
        spikes &= spikes.sum(axis=0) < len(relatives) / 4
        for row, asset in zip(*cells(spikes), strict=True):
            move, (before, after) = np.log(relatives[row, asset]), self._around(relatives[:, asset], row)
            levels = move + np.r_[before[::-1][:3].cumsum(), after[:3].cumsum()]
            spikes[row, asset] = (abs(levels) < 0.2).any() and np.median(abs(np.r_[before, after])) < 0.15
        self.refuse("jump", spikes, relatives, "the price {move} and comes straight back", mend)

    def _splits(self, prices: np.ndarray, relatives: np.ndarray) -> None:
        suspect, adjusted, kept = np.zeros(relatives.shape, bool), [], []
        for row, asset, shares, certain in list(self._like_splits(relatives)):
            if not certain:
                kept.append((row + 1, asset, ""))
            elif self.adjust_splits:
                prices[: row + 1, asset] /= shares
                relatives[row, asset] *= shares
                adjusted.append((row + 1, asset, f", {max(shares, 1):g} for {max(1 / shares, 1):g}"))
            else:
                suspect[row, asset] = True
        mend = (
            f"If it is one, say {option('adjust_splits', True)}. "
            f"If the move is real, accept it with {option('trust_prices', True)}."
        )
        self.refuse("split", suspect, relatives, "the price {move} and stays there, as after a split", mend)
        self._note("Adjusted for splits", adjusted)
        self._note("Kept as a real move, though a split would look the same", kept)

    def _like_splits(self, relatives: np.ndarray) -> Iterator[tuple[int, int, float, bool]]:
        """Lasting moves near a split's ratio: round, asset, new shares for one, and whether to act on it.

        Large stocks do halve in a day, but hardly ever land on a third, a quarter or a tenth.
        """
        rows, assets = cells(((relatives < 0.75) & (relatives > 0)) | (relatives > 1.4))
        moves = np.log(relatives[rows, assets])
        nearest = SPLITS[np.searchsorted(np.log(SPLITS[1:] * SPLITS[:-1]) / 2, abs(moves))]
        names = set(self.assets if self.raw is None and self.adjust_splits else self.raw or ())
        raws = np.array([name in names for name in self.assets])[assets]
        misses = abs(abs(moves) - np.log(nearest))
        near = (misses < np.where(raws, 0.15, 0.08)) & (raws & (moves < 0) | (nearest >= 2))
        near &= np.bincount(assets)[assets] < 12 + len(relatives) / 10  # Or such moves are its habit.
        for row, asset, move, ratio, miss, raw in zip(
            *(part[near].tolist() for part in (rows, assets, moves, nearest, misses, raws)), strict=True
        ):
            before, after = self._around(relatives[:, asset], row)
            others = abs(np.r_[before, after])
            usual = float(np.median(others)) if len(others) else 0.0
            # The day's true move comes on top of the ratio, and a bad price is undone soon after.
            undone = (np.r_[before[::-1].cumsum(), after.cumsum()] / move < -2 / 3).any()
            if miss < max(4 * usual, 0.04) and abs(move) > 8 * usual and not undone and len(others):
                certain = ratio >= 2 if raw else ratio >= 3 and len(after) > 0 and len(others) > 1
                yield row, asset, ratio if move < 0 else 1 / ratio, certain

    def _around(self, relatives: np.ndarray, row: int) -> tuple[np.ndarray, np.ndarray]:
        """An asset's log-returns in the month before a round and in the month after, three at least."""
        rounds: Any = MONTH_ROUNDS
        if isinstance(self.closes, pd.DatetimeIndex):
            days = np.ptp(self.closes.to_numpy()[[0, -1]]) / np.timedelta64(1, "D")
            rounds = round(min(max(30 * len(relatives) / days, 3), MONTH_ROUNDS))
        before, after = relatives[:row], relatives[row + 1 :]
        return np.log(before[before > 0][-rounds:]), np.log(after[after > 0][:rounds])

    def _note(self, title: str, places: Sequence[tuple[Any, Any, str]]) -> None:
        places = [place for place in places if place[0] >= self.since]
        shown = [f"{self.assets[asset]} ({when(self.closes[row])}{detail})" for row, asset, detail in places]
        self.notes += [f"{title}: {some(shown)}."] if shown else []
