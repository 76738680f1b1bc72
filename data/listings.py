"""Listings, halts, delistings, bankruptcies and membership: who has a price, and who can be held."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..common import option
from .errors import DataError

LATE_ROUNDS = 5
"""Prices missing only in this many last rounds are a halt: feeds publish late."""
FRESH_CLOSES = 4
"""A price this few closes old still counts as the period's close: a weekend and two holidays."""
START_CLOSES = 21
"""How far a start may move to find a close at which every trading asset has a price."""
BLOCK_CELLS = 1 << 17


class Listings(NamedTuple):
    """Asset i has a price life at the closes `first[i] <= t < end[i]`, and a fresh price where `quoted`."""

    first: np.ndarray
    end: np.ndarray
    quoted: np.ndarray
    members: np.ndarray | None = None
    opening: int = 0
    """The close of the first purchase."""

    @staticmethod
    def unbroken(closes: int, assets: int) -> "Listings":
        return Listings(np.zeros(assets, int), np.full(assets, closes), np.ones((closes, assets), bool))

    def priced(self, rows: slice = slice(None)) -> np.ndarray:
        closes = np.arange(*rows.indices(len(self.quoted)), dtype=np.int32)[:, None]
        return (self.first.astype(np.int32) <= closes) & (closes < self.end.astype(np.int32))

    def eligible(self, rows: slice = slice(None)) -> np.ndarray:
        return self.priced(rows) if self.members is None else self.priced(rows) & self.members[rows]

    def listed(self) -> np.ndarray:
        """Who can be held. An asset that joins during a halt waits for its next price, and so never
        earns a move that began before it joined."""
        listed = self.eligible()
        waiting = [(self.opening, asset) for asset in np.flatnonzero(~self.quoted[self.opening])]
        if self.members is not None:
            rows, assets = cells((listed[1:] > listed[:-1]) > self.quoted[1:])
            waiting += zip(rows + 1, assets, strict=True)
        for close, asset in waiting:
            if listed[close, asset]:
                later = self.quoted[close:, asset]
                listed[close : close + later.argmax() if later.any() else None, asset] = False
        return listed

    def first_close(self, start: int) -> int:
        """The first close from `start` at which every asset that trades has a price, or else `start`."""
        rows = slice(start, min(start + START_CLOSES, len(self.quoted) - 1))
        quoted, eligible = self.quoted[rows], self.eligible(rows)
        trading = (quoted & eligible).any(axis=0)
        complete = ~(eligible & ~quoted & trading).any(axis=1)
        return start + int(complete.argmax())

    def rows(self, start: int, stop: int | None = None) -> "Listings":
        """These closes alone, which still know what came before and after them."""
        members = None if self.members is None else self.members[start:stop]
        opening = max(self.opening - start, 0)
        return Listings(self.first - start, self.end - start, self.quoted[start:stop], members, opening)

    def columns(self, assets: list[int]) -> "Listings":
        members = None if self.members is None else self.members.take(assets, axis=1)
        quoted = self.quoted.take(assets, axis=1)
        return Listings(self.first[assets], self.end[assets], quoted, members, self.opening)

    def with_cash(self) -> "Listings":
        always = np.ones(len(self.quoted), bool)
        members = None if self.members is None else np.column_stack([self.members, always])
        quoted = np.column_stack([self.quoted, always])
        return Listings(np.r_[self.first, 0], np.r_[self.end, len(always)], quoted, members, self.opening)


def blocks(table: np.ndarray) -> Iterator[slice]:
    """Runs of rows that fit the processor's cache, so that no temporary is as large as the table."""
    step = max(BLOCK_CELLS // table.shape[1], 32)
    return (slice(start, min(start + step, len(table))) for start in range(0, len(table), step))


def cells(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the true cells, in time order. Much faster than `nonzero` in two dimensions."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def first_true(mask: np.ndarray) -> np.ndarray:
    """Each column's first true row, or the number of rows where it has none."""
    found = np.where(mask[0], 0, len(mask))
    for rows in blocks(mask):
        waiting = found == len(mask)
        if not waiting.any():
            break
        fresh = np.flatnonzero(waiting & mask[rows].any(axis=0))
        found[fresh] = rows.start + mask[rows, fresh].argmax(axis=0)
    return found


def last_true(mask: np.ndarray) -> np.ndarray:
    """Each column's last true row, or -1."""
    return len(mask) - 1 - first_true(mask[::-1])


def listings_of(quoted: np.ndarray, ruin: np.ndarray | None = None) -> Listings:
    """Listings from the closes that have a price. `ruin` is each asset's first close at zero, if any."""
    closes, last = len(quoted), last_true(quoted)
    end = np.where(last >= closes - 1 - LATE_ROUNDS, closes, last)
    if ruin is not None:
        end = np.minimum(end, ruin)
        for asset in np.flatnonzero(ruin < closes):
            quoted[ruin[asset] + 1 :, asset] = False
    return Listings(first_true(quoted), end, quoted)


def relatives_of(prices: np.ndarray, quoted: np.ndarray) -> np.ndarray:
    """Each price over the one before it, across any gap. NaN where a close has no price."""
    with np.errstate(all="ignore"):
        relatives = prices[1:] / prices[:-1]
        if quoted.all():
            return relatives
        rows, assets = cells(quoted[1:] != quoted[:-1])
        by_asset = np.argsort(assets, kind="stable")
        rows, assets = rows[by_asset], assets[by_asset]
        # An asset's edges alternate, so the edge before a resumption is where its halt began.
        resumes = quoted[rows[1:] + 1, assets[1:]] & (assets[1:] == assets[:-1])
        before, after, assets = rows[:-1][resumes], rows[1:][resumes], assets[1:][resumes]
        relatives[after, assets] = prices[after + 1, assets] / prices[before, assets]
    return relatives


def fill(relatives: np.ndarray) -> np.ndarray:
    """In place: an asset without a price shows 1."""
    for rows in blocks(relatives):
        np.putmask(relatives[rows], np.isnan(relatives[rows]), 1.0)
    return relatives


def resampled(
    relatives: np.ndarray, listings: Listings, kept: np.ndarray
) -> tuple[np.ndarray, Listings, Callable[[np.ndarray], np.ndarray]]:
    """Relatives and listings over the `kept` closes alone, and the function that picks their prices."""
    assets = np.arange(relatives.shape[1])
    with np.errstate(all="ignore"):
        growth = np.multiply.reduceat(relatives, kept[:-1], axis=0)
    if not np.isfinite(growth).all() or (growth == 0).sum() > (relatives == 0).sum():
        raise DataError(f"One period's growth is beyond a float's range. Use a shorter {option('period')}.")

    # The close whose price stands for each period, or -1.
    source = np.full((len(kept), len(assets)), -1)
    earliest = np.r_[0, kept[:-1] + 1]
    for age in range(FRESH_CLOSES, -1, -1):
        close = np.maximum(kept - age, earliest)
        np.copyto(source, close[:, None], where=listings.quoted[close])
    end = np.searchsorted(kept, listings.end)
    gone = np.flatnonzero((end < len(kept)) & (listings.first <= listings.end))
    source[end[gone], gone] = listings.end[gone]
    # A listing needs a price to start from, however old.
    first = np.searchsorted(kept, listings.first)
    for asset in np.flatnonzero(first < len(kept)):
        if source[first[asset], asset] < 0:
            source[first[asset], asset] = np.flatnonzero(listings.quoted[: kept[first[asset]] + 1, asset])[-1]

    members = None if listings.members is None else listings.members[kept]
    longer = Listings(first, end, source >= 0, members, int(np.searchsorted(kept, listings.opening)))
    growth[~longer.priced()[:-1]] = 1.0
    return growth, longer, lambda prices: np.where(source >= 0, prices[source, assets], np.nan)
