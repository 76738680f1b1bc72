"""Invented markets. They keep a real one's names and dates, on which a strategy may rely."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from ...data import Market
from ...strategies import Arena
from ...strategies.maths import Matrix
from ..frictions import FREE, Frictions
from ..simulator import arena_of

ROUNDS = 320
"""Enough for a window of one trading year to fill, and then to move."""
_CROWD = 80
_MOST_EARLIER = 2600


def _noise(shape: tuple[int, ...], seed: int) -> Matrix:
    # The first word of the seed keeps this apart from any market that a user draws from a small seed.
    return np.exp(np.random.default_rng([0x10C3EA17, seed]).normal(0, 0.02, shape))


def invent(
    like: Market, change: Callable[[Matrix], object] | None = None, assets: int = 0, rounds: int = ROUNDS
) -> Market:
    """Random prices, after `change` has worked on them in place. It has earlier closes if `like` has."""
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
    earlier = min(like.earlier, _MOST_EARLIER)
    past = slice(like.earlier - earlier, like.earlier)
    prices = np.vstack([prices[0] * _noise((earlier, assets), 2**32).cumprod(axis=0)[::-1], prices])
    closes = like.whole.closes[past].append(closes) if like.dated else pd.RangeIndex(len(prices))
    market = Market.from_prices(pd.DataFrame(prices, closes, names), trust_prices=True)
    for name, values in like.whole.signals.items():  # The real values, repeated as far as need be.
        rows = np.r_[past, like.earlier + np.arange(rounds + 1) % (like.rounds + 1)]
        table = pd.DataFrame(values[rows[:, None], np.arange(assets) % values.shape[1]], closes, names)
        table.iloc[-1] = table.iloc[-1].fillna(1.0)
        market = market.with_signal(name, table, lag=0)
    market = market.between(closes[earlier]) if earlier else market
    return market.with_cash() if like.cash else market.with_risk_free(0)


def redrawn(market: Market, since: int, frictions: Frictions = FREE) -> Arena:
    """The market with the same listings, but with other returns and signals after close `since`."""
    real, since = market.whole, since + market.earlier
    relatives = real.relatives.copy()
    relatives[since:] = np.where(real.priced[since:-1], _noise(relatives[since:].shape, since + 1), 1.0)
    relatives.flags.writeable = False

    def prices() -> pd.DataFrame:
        table = real.prices
        values = table.to_numpy(copy=True)
        last_known = table.iloc[: since + 1].ffill().iloc[-1].fillna(100.0).to_numpy()
        values[since + 1 :] = last_known * relatives[since:].cumprod(axis=0)
        return pd.DataFrame(values, table.index, table.columns).where(real.quoted)

    signals = {name: values.copy() for name, values in real.signals.items()}
    for values in signals.values():
        later = values[since + 1 :]
        known = np.isfinite(later)
        later[known] = np.random.default_rng(since).choice(values[np.isfinite(values)], known.sum())
    whole = dataclasses.replace(arena_of(real), relatives=relatives, signals=signals, load_prices=prices)
    own = {"relatives": relatives[market.earlier :], "signals": signals, "load_whole": lambda: whole}
    return dataclasses.replace(arena_of(market, frictions), **own)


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


def _coming_and_going(prices: Matrix) -> None:
    prices[:40, 1::3] = prices[:280, 2] = prices[:200, -1] = prices[121:, 3] = np.nan


def changing(like: Market) -> Market:
    """Assets list at closes 40, 200 and 280, one leaves at 120, and one is no member from 60 to 100."""
    market = invent(like, _coming_and_going, assets=max(8, len(like.assets) - bool(like.cash)))
    members = pd.DataFrame(True, market.closes, [name for name in market.assets if name != market.cash])
    members.iloc[60:100, 0] = False
    return market.with_members(members)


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
    "changing members": changing,
}
"""What real data holds sooner or later."""

ADVERSE: dict[str, Callable[[Market], Market]] = {
    "a runaway winner": lambda like: invent(like, _runaway),
    "see-saw prices": lambda like: invent(like, _see_saw),
    "a changing leader": lambda like: invent(like, _changing_leader),
}
"""Where spreading out, chasing the leader and standing still each do worst."""
