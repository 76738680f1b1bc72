"""What regret is measured against: a rule, an asset of the market, or prices from outside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..common import AssetIndex, when
from ..data import Market
from ..strategies import resolve
from ..strategies.core import Rule, StrategyError
from ..strategies.maths import Vector, log_wealth_of
from .errors import BacktestError

# An outside price may be this much older than the close that it stands for, as over a holiday abroad.
STALEST = pd.Timedelta(days=7)


@dataclass(frozen=True, eq=False)
class Holding:
    """One thing, bought at the first close and kept."""

    name: str
    log_wealth: Vector

    def __str__(self) -> str:
        return self.name


def comparator_of(against: Rule | str | pd.Series, market: Market) -> Rule | Holding:
    if isinstance(against, pd.Series):
        return _outside(against, market)
    if not isinstance(against, str):
        return resolve(against)
    index = AssetIndex(market.assets)
    if against not in market.assets:
        try:
            return resolve(against)
        except StrategyError as error:
            if ":" in against:
                raise
            if index.find(against) is None:
                raise BacktestError(f"{index.unknown(against)} {error}") from None
    against = market.assets[index.position(against, BacktestError)]
    return Holding(against, log_wealth_of(market.relatives[:, market.assets.index(against)]))


def _outside(prices: pd.Series, market: Market) -> Holding:
    name = "benchmark" if prices.name is None else str(prices.name)
    own = Market.from_prices(prices.dropna().rename(name))
    if not (own.dated and market.dated):
        raise BacktestError(f"To be lined up, both {name} and the market need dates.")
    rows = own.closes.get_indexer(market.closes, method="ffill", tolerance=STALEST)
    if (rows < 0).any():
        missing = when(market.closes[np.argmax(rows < 0)])
        raise BacktestError(f"{name} has no price on {missing} or in the week before. Use other dates.")
    path = np.r_[0.0, log_wealth_of(own.relatives[:, 0])][rows]
    return Holding(name, path[1:] - path[0])
