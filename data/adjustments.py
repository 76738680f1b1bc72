"""Splits and distributions that a source lists, but has not applied to its prices exactly once.

Each function of factors takes one asset's columns, in which NaN is no price.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..common import some, when

Stated = Callable[[str], Any]
"""A source's figure of some name, as a table that is labelled as its prices are, or None."""

ROUNDING = 5e-4
NEAR_ROWS = 5
"""A source may apply an event this many closes away from its stated date."""
CLEAR_SPLIT = np.log(1.4)
"""Only so large a ratio can be recognised away from its date."""
STRONG_EVIDENCE = 8.0
"""The log-likelihood ratio of four standard deviations."""


def product_of_later(factors: np.ndarray) -> np.ndarray:
    """For each row, the product of the factors in the rows after it."""
    return np.r_[np.asarray(factors, float)[:0:-1].cumprod()[::-1], 1.0][: len(factors)]


def split_factors(prices: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """Removes the jumps that stated splits have left. A ratio is 4 for four shares from one."""
    steps, rows = np.ones(len(prices)), np.flatnonzero(prices > 0)
    moves, rows = np.diff(np.log(prices[rows])), rows[1:]
    for row in np.flatnonzero((ratios > 0) & (ratios != 1)):
        at, size = int(np.searchsorted(rows, row)), np.log(ratios[row])
        if at == len(rows) or not (prices[:row] > 0).any():
            continue
        near = np.arange(max(at - NEAR_ROWS, 0), min(at + NEAR_ROWS + 1, len(rows)))
        # 1 where the price falls by the ratio, and -1 where it comes back.
        jumps = (abs(moves[near] + size) < 0.06) * 1 - (abs(moves[near] - size) < 0.06)
        if abs(size) < CLEAR_SPLIT or not jumps.any() or jumps.sum() not in (0, 1):
            # A small ratio is easily taken for a day's move, so it must explain more than those do.
            usual = abs(np.r_[moves[max(at - 30, 0) : at], moves[at + 1 : at + 31]])
            doubt = min(6 * float(np.median(usual)), 0.2) if len(usual) else 0.0
            jumps = (near == at) * int(abs(moves[at]) - abs(moves[at] + size) > doubt)
        moves[near] += jumps * size
        steps[rows[near]] /= float(ratios[row]) ** jumps
    return product_of_later(steps)


def dividend_factors(
    close: np.ndarray, adjusted: np.ndarray, dividends: np.ndarray, gains: np.ndarray
) -> np.ndarray:
    """Counts the payouts that the adjusted closes show no sign of, on their date or near it."""
    steps, rows = np.ones(len(close)), np.flatnonzero((close > 0) & (adjusted > 0))
    paying = np.flatnonzero((dividends > 0) | (gains > 0))
    at = np.searchsorted(rows, paying)
    paying, at = (part[(at > 0) & (at < len(rows))] for part in (paying, at))
    before, share = close[rows[at - 1]], adjusted[rows] / close[rows]
    parts = np.nan_to_num([dividends[paying], gains[paying]]) / before
    paid, least = parts.sum(axis=0), parts.max(axis=0)
    counted = share[(at + NEAR_ROWS).clip(max=len(rows) - 1)] / share[(at - 1 - NEAR_ROWS).clip(0)] - 1
    # A large payout that leaves the price where it was is in the wrong unit.
    real = (paid < 1) & ((least < 0.1) | (close[rows[at]] / before < 1 - least / 2))
    missed = real & (abs(counted) < paid / 200)
    steps[paying[missed]] = 1 - paid[missed]
    return product_of_later(steps)


def capital_gain_factors(
    close: np.ndarray, adjusted: np.ndarray, dividends: np.ndarray, gains: np.ndarray
) -> np.ndarray:
    """Counts a fund's capital gains once in its adjusted closes.

    Yahoo may add a gain to the dividend and then adjust for both, or leave the gain out. The price falls by
    what was really paid, which decides. Where a gain is too small for that, the fund's other gains do.
    """
    steps, rows = np.ones(len(close)), np.flatnonzero((close > 0) & (adjusted != 0) & np.isfinite(adjusted))
    before, after = rows[:-1], rows[1:]
    dividend, gain = (np.nan_to_num(paid[after]) / close[before] for paid in (dividends, gains))
    relative = close[after] / close[before]
    counted = 1 - relative * adjusted[before] / adjusted[after]
    included = dividend >= gain
    wrong, right = dividend + gain * included, dividend + gain * ~included
    suspects = np.flatnonzero((abs(counted - wrong) < gain / 2) & (right < 1))
    quiet = relative[dividend + gain == 0]
    variance = max(float(np.mean((quiet - 1) ** 2)) if len(quiet) else 0.0, 0.002**2)
    relative, counted, right = relative[suspects], counted[suspects], right[suspects]
    evidence = ((relative + counted - 1) ** 2 - (relative + right - 1) ** 2) / (2 * variance)
    mended = evidence + (evidence.sum() - evidence).clip(-STRONG_EVIDENCE, STRONG_EVIDENCE) > 0
    steps[after[suspects[mended]]] = (1 - right[mended]) / (1 - counted[mended])
    return product_of_later(steps)


def previous_close_factors(prices: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """An exchange restates the previous close for a split, a bonus issue or a dividend."""
    steps, rows = np.ones(len(prices)), np.flatnonzero(prices > 0)
    ratios = stated[rows[1:]] / prices[rows[:-1]]
    restated = (ratios > 0) & (abs(ratios - 1) > ROUNDING)
    # If it differs on many rows, it is the close of a day that the table leaves out.
    if restated.sum() <= max(len(ratios) / 3, 1):
        steps[rows[1:][restated]] = ratios[restated]
    return product_of_later(steps)


def _share_factors(prices: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    return 1 / pd.Series(divisors).where(divisors > 0).ffill().bfill().fillna(1).to_numpy()


def adjusted_as_stated(prices: pd.DataFrame, adjusted: bool, stated: Stated, notes: list[str]) -> Any:
    """A table of prices with every stated event counted once. Each change earns a note."""
    steps: list[tuple[str, Callable[..., np.ndarray], list[str]]] = [
        ("Divided by the stated factors", _share_factors, ["share factor"]),
        ("Adjusted to the stated previous close", previous_close_factors, ["previous close"]),
    ]
    if adjusted:
        once = lambda prices, gains, close, paid: capital_gain_factors(close, prices, paid, gains)  # noqa: E731
        steps = [("Capital gains now count once", once, ["capital gain", "close", "dividend"])]
    for title, factors_of, names in [*steps, ("Applied the stated splits", split_factors, ["split"])]:
        if all(stated(name) is not None for name in names):
            columns = zip(*(table.to_numpy().T for table in (prices, *map(stated, names))), strict=True)
            with np.errstate(all="ignore"):
                factors = np.array([factors_of(*asset) for asset in columns]).T
            changes = np.argwhere(abs(factors[1:] / factors[:-1] - 1) > 1e-9)
            places = [f"{prices.columns[asset]} ({when(prices.index[row + 1])})" for row, asset in changes]
            notes += [f"{title}: {some(places, 3)}."] if places else []
            prices = prices * factors
    if (final := stated("delisting")) is not None:
        prices = prices.mask(final >= -1, prices.where(prices > 0).ffill() * (1 + final))
    return prices


def with_delistings(relatives: pd.DataFrame, returns: pd.DataFrame) -> pd.DataFrame:
    """A delisting return comes on top of the last return, unless it is that return."""
    return relatives.mask((returns >= -1) & (relatives != 1 + returns), relatives.fillna(1) * (1 + returns))


def volume_in_money(stated: Stated, prices: Any) -> Any:
    """Yahoo counts that of a coin, such as BTC-USD, in money already."""
    if stated("money") is not None or prices is None or (shares := stated("volume")) is None:
        return stated("money")
    coins = np.broadcast_to(prices.columns.str.contains(r"-(?:USD|EUR)$"), prices.shape)
    return (
        (shares * prices.abs().mask(coins, 1.0)).where(shares >= 0) if (shares > 0).any(axis=None) else None
    )
