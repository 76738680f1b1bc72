"""Invented markets. They keep a real one's names and dates, on which a strategy may rely."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from ...data import Market
from ...strategies import Arena
from ...strategies.maths import Matrix
from ..simulator import arena_of

ROUNDS = 320
"""Enough for a window of one trading year to fill, and then to move."""
_CROWD = 80


def _noise(shape: tuple[int, ...], seed: int) -> Matrix:
    # The first word of the seed keeps this apart from any market that a user draws from a small seed.
    return np.exp(np.random.default_rng([0x10C3EA17, seed]).normal(0, 0.02, shape))


def invent(
    like: Market, change: Callable[[Matrix], object] | None = None, assets: int = 0, rounds: int = ROUNDS
) -> Market:
    """Random prices, after `change` has worked on them in place."""
    names = [name for name in like.assets if name != like.cash]
    assets = assets or len(names)
    names = [*names, *(f"extra {number}" for number in range(len(names), assets))][:assets]
    prices = 100 * _noise((rounds + 1, assets), 0).cumprod(axis=0)
    if change:
        change(prices)
    closes = like.closes[: rounds + 1]
    if len(closes) <= rounds:
        later = pd.bdate_range(closes[-1], periods=rounds + 2 - len(closes))[1:] if like.dated else None
        closes = pd.RangeIndex(rounds + 1) if later is None else closes.append(later)
    market = Market.from_prices(pd.DataFrame(prices, closes, names), trust_prices=True)
    return market.with_cash() if like.cash else market


def redrawn(market: Market, since: int) -> Arena:
    """The market with the same listings, but with other returns from round `since` on."""
    relatives = market.relatives.copy()
    relatives[since:] = _noise(relatives[since:].shape, since + 1)
    relatives.flags.writeable = False

    def prices() -> pd.DataFrame:
        real = market.prices
        values = real.to_numpy(copy=True)
        last_known = real.iloc[: since + 1].ffill().iloc[-1].fillna(100.0).to_numpy()
        values[since + 1 :] = last_known * relatives[since:].cumprod(axis=0)
        return pd.DataFrame(values, real.index, real.columns).where(market.quoted)

    return dataclasses.replace(arena_of(market), relatives=relatives, load_prices=prices)


def _flat(prices: Matrix) -> None:
    prices[:] = 100.0


def _identical(prices: Matrix) -> None:
    prices[:] = prices[:, :1]


def _listed_late(prices: Matrix) -> None:
    prices[:40, 1::2] = prices[:280, 1] = np.nan


def _halted(prices: Matrix) -> None:
    prices[10:12, 0] = prices[200:290, 1] = prices[-2:, -1] = np.nan


def _delisted(prices: Matrix) -> None:
    prices[50:, 0] = prices[290:, -1] = np.nan


def _bankrupt(prices: Matrix) -> None:
    for close, asset in (45, 0), (290, -1):
        prices[close, asset], prices[close + 1 :, asset] = 0.0, np.nan


def _runaway(prices: Matrix) -> None:
    prices[:, -1] *= 1.1 ** np.arange(len(prices))


def _see_saw(prices: Matrix) -> None:
    prices[:] = 100.0
    prices[1::2, ::2], prices[2::2, ::2] = 150.0, 66.0


def _changing_leader(prices: Matrix) -> None:
    closes = np.arange(len(prices))
    prices *= 1.1 ** (closes[:, None] // 80 % prices.shape[1] == np.arange(prices.shape[1])).cumsum(axis=0)


def _several(like: Market, change: Callable[[Matrix], None]) -> Market:
    return invent(like, change, assets=max(3, len(like.assets) - bool(like.cash)))


AWKWARD: dict[str, Callable[[Market], Market]] = {
    "flat prices": lambda like: invent(like, _flat),
    "one asset": lambda like: invent(like, assets=1),
    "one round": lambda like: invent(like, rounds=1),
    "identical assets": lambda like: invent(like, _identical),
    "more assets than rounds": lambda like: invent(
        like, assets=max(_CROWD, len(like.assets)), rounds=_CROWD - 10
    ),
    "late listings": lambda like: _several(like, _listed_late),
    "halts": lambda like: _several(like, _halted),
    "delistings": lambda like: _several(like, _delisted),
    "bankruptcies": lambda like: _several(like, _bankrupt),
}
"""What real data holds sooner or later."""

ADVERSE: dict[str, Callable[[Market], Market]] = {
    "a runaway winner": lambda like: invent(like, _runaway),
    "see-saw prices": lambda like: invent(like, _see_saw),
    "a changing leader": lambda like: invent(like, _changing_leader),
}
"""Where spreading out, chasing the leader and standing still each do worst."""
