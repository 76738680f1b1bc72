"""Listings, halts, delistings and bankruptcies: from a table with holes to the game's dense matrix."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..common import option
from .errors import DataError

LATE_ROUNDS = 5
"""Prices missing only in this many last rounds are a halt: feeds publish late."""
FRESH_CLOSES = 4
"""A price this few closes old still counts as the period's close: a weekend and two holidays."""
BLOCK_CELLS = 1 << 17


class Listings(NamedTuple):
    """Asset i can be held from the closes `first[i] <= t < end[i]`, and traded where `quoted[t, i]`."""

    first: np.ndarray
    end: np.ndarray
    quoted: np.ndarray

    def listed(self, rows: slice = slice(None)) -> np.ndarray:
        closes = np.arange(*rows.indices(len(self.quoted)), dtype=np.int32)[:, None]
        return (self.first.astype(np.int32) <= closes) & (closes < self.end.astype(np.int32))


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


def fill(relatives: np.ndarray, listings: Listings) -> np.ndarray:
    """In place: a halted asset shows 1, and one that is not listed the mean of those that are."""
    if listings.quoted.all() and not listings.first.any() and (listings.end >= len(relatives)).all():
        return relatives
    for rows in blocks(relatives):
        block, unlisted = relatives[rows], ~listings.listed(rows)
        np.putmask(block, np.isnan(block), 1.0)
        if unlisted.any():
            np.putmask(block, unlisted, 0.0)
            count = block.shape[1] - unlisted.sum(axis=1)
            mean = np.where(count > 0, block.sum(axis=1) / np.maximum(count, 1), 1.0)
            np.copyto(block, mean[:, None], where=unlisted)
    return relatives


def resampled(
    relatives: np.ndarray, listings: Listings, kept: np.ndarray
) -> tuple[np.ndarray, Listings, Callable[[np.ndarray], np.ndarray]]:
    """Relatives and listings over the `kept` closes alone, and the function that picks their prices."""
    assets = np.arange(relatives.shape[1])
    own = np.where(listings.listed()[:-1], relatives, 1.0)
    with np.errstate(all="ignore"):
        growth = np.multiply.reduceat(own, kept[:-1], axis=0)
    if not np.isfinite(growth).all() or (growth == 0).sum() > (own == 0).sum():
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

    longer = Listings(first, end, source >= 0)
    return fill(growth, longer), longer, lambda prices: np.where(source >= 0, prices[source, assets], np.nan)
