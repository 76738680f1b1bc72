"""What a file states beside its closes: splits, previous closes, capital gains, delistings and volumes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common import some, when
from ..adjustments import capital_gain_factors, product_of_later, split_factors
from . import fields
from .fields import key
from .layouts import Arranged

MISSING_RETURNS = -99.99, -999.0
"""How Kenneth French's data library writes a missing return."""
CRSP_CODES = -44.0, -55.0, -66.0, -77.0, -88.0, -99.0
ROUNDING = 5e-4


class History(NamedTuple):
    values: pd.DataFrame
    """Prices, or relatives."""
    traded: pd.DataFrame | None = None
    volume: pd.DataFrame | None = None
    raw: bool = False
    """Whether the closes may hide splits."""


def prices_of(arranged: Arranged, notes: list[str]) -> History:
    prices, field, beside = arranged.values, key(arranged.field), arranged.beside
    if field == "prc":  # CRSP gives the middle of bid and ask a minus sign.
        prices = prices.abs()
    adjusted = field in fields.ADJUSTED
    close = beside(fields.CLOSE) if adjusted else None
    traded = prices if close is None else close.where(close > 0, prices)

    def adjust(title: str, factors: Callable[..., np.ndarray], *stated: pd.DataFrame | None) -> None:
        nonlocal prices
        tables = [table.to_numpy().T for table in stated if table is not None]
        if len(tables) == len(stated):
            with np.errstate(all="ignore"):
                found = np.array([factors(*one) for one in zip(prices.to_numpy().T, *tables, strict=True)]).T
            rows, assets = np.nonzero(abs(found[1:] / found[:-1] - 1) > 1e-9)
            places = [
                f"{prices.columns[a]} ({when(prices.index[r + 1])})"
                for r, a in zip(rows, assets, strict=True)
            ]
            notes.extend([f"{title}: {some(places, 3)}."] if places else [])
            prices = prices * found

    if adjusted and (gains := beside(fields.CAPITAL_GAIN)) is not None:
        adjust("Capital gains now count once", _capital_gains, close, beside(fields.DIVIDEND), gains)
    if not adjusted:
        adjust("Adjusted by the file's factors", lambda _, f: 1 / _carried(f), beside(fields.SHARE_FACTOR))
        adjust("Adjusted to the stated previous close", _to_previous_close, beside(fields.PREVIOUS_CLOSE))
    adjust("Applied the stated splits", split_factors, splits := beside(fields.SPLIT))
    if (delistings := _delistings(arranged)) is not None:
        prices = prices.mask(delistings.notna(), prices.where(prices > 0).ffill() * delistings)
    if field in fields.CLOSE:
        notes.append(f"Read {arranged.field}, which counts dividends only if it was adjusted for them.")
    raw = not adjusted and splits is None and arranged.bars
    return History(prices, traded if field else None, _volume(arranged, traded), raw)


def relatives_of(arranged: Arranged, in_percent: np.ndarray | bool | None) -> History:
    """`in_percent` says which columns of returns are a hundred times too large. None is for relatives."""
    crsp = CRSP_CODES if key(arranged.field) in ("ret", "retx") and not np.any(in_percent) else ()
    values = arranged.values.mask(arranged.values.isin([*MISSING_RETURNS, *crsp]))
    if in_percent is not None:
        values = 1 + values / np.broadcast_to(np.where(in_percent, 100, 1), values.shape[1])
    if (delistings := _delistings(arranged, 100 if np.any(in_percent) else 1)) is not None:
        # Newer CRSP files have put it into the return already.
        values = values.mask(delistings.notna() & (values != delistings), values.fillna(1) * delistings)
    prices = arranged.beside(fields.CLOSE | fields.PRICE)
    return History(values, None, None if prices is None else _volume(arranged, prices.abs()))


def _delistings(arranged: Arranged, scale: float = 1) -> pd.DataFrame | None:
    returns = arranged.beside(fields.DELISTING)
    return None if returns is None else 1 + returns.where(returns >= -scale) / scale


def _volume(arranged: Arranged, traded: pd.DataFrame) -> pd.DataFrame | None:
    """In money. Yahoo counts that of a coin, such as BTC-USD, in money already."""
    if (money := arranged.beside(fields.MONEY_VOLUME)) is not None:
        return money.where(money >= 0)
    if (shares := arranged.beside(fields.VOLUME)) is None or not (shares > 0).to_numpy().any():
        return None
    coins = np.broadcast_to(traded.columns.str.contains(r"-(?:USD|EUR)$"), traded.shape)
    return (money := shares * traded.mask(coins, 1.0)).where(money >= 0)


def _capital_gains(adjusted: np.ndarray, close: np.ndarray, *paid: np.ndarray) -> np.ndarray:
    return capital_gain_factors(close, adjusted, *paid)


def _carried(factors: np.ndarray) -> Any:
    return pd.Series(factors).where(factors > 0).ffill().bfill().fillna(1).to_numpy()


def _to_previous_close(prices: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """An exchange restates the previous close for a split, a bonus issue or a dividend."""
    steps, rows = np.ones(len(prices)), np.flatnonzero(prices > 0)
    ratios = stated[rows[1:]] / prices[rows[:-1]]
    restated = (ratios > 0) & (abs(ratios - 1) > ROUNDING)
    # If it differs on most rows, it is the close of a day that the file leaves out.
    if restated.sum() <= max(len(ratios) / 3, 1):
        steps[rows[1:][restated]] = ratios[restated]
    return product_of_later(steps)
