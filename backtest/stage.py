"""What all the results of one run have in common."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ..data import Market, market_of_prices
from ..strategies import Arena, buy_and_hold
from ..strategies.core import Rule
from ..strategies.maths import Matrix, Vector, log_wealth_of
from .comparators import Holding
from .errors import BacktestError
from .frictions import Frictions
from .ledger import execute


def as_market(data: Any) -> Market:
    if isinstance(data, Market):
        return data
    if isinstance(data, pd.DataFrame):
        return market_of_prices(data)
    raise BacktestError(
        f"The market must be a Market or a DataFrame of prices, not {type(data).__name__}. "
        "Use read for a file, download for tickers, and Market.from_prices or from_relatives for an array."
    )


def arena_of(market: Market, cost: float = 0.0) -> Arena:
    """The market as the game needs it."""
    return Arena(
        market.relatives,
        market.assets,
        market.closes,
        market.listed if market.ragged else market.listed[:1],
        cost=cost,
        cash=market.assets.index(market.cash) if market.cash else -1,
        load_prices=partial(getattr, market, "prices"),
    )


@dataclass(frozen=True, eq=False)
class Stage:
    market: Market
    arena: Arena
    against: Rule | Holding

    @property
    def comparator(self) -> Vector:
        """Frictionless log-wealth after each round."""
        if isinstance(self.against, Rule):
            return self.against.comparator(self.arena)
        return self.against.log_wealth

    def held_growth(self, frictions: Frictions) -> Vector:
        """Buy-and-hold's net growth in each round, which strategies are asked to beat."""
        if self.market.ragged:
            return execute(self._held_weights, self.market, frictions).growth
        # With nothing to list or delist, it pays for its first purchase and never trades again.
        growth = self.arena.once("held growth", lambda: buy_and_hold.play(self.arena).growth).copy()
        growth[0] /= 1 + frictions.cost
        return growth

    def held_log_wealth(self, frictions: Frictions) -> float:
        """What it ends with."""
        return float(log_wealth_of(self.held_growth(frictions))[-1])

    @property
    def _held_weights(self) -> Matrix:
        return self.arena.once("held weights", lambda: buy_and_hold.play(self.arena).weights)
