"""What the results of one run have in common: a market, its frictions, and a comparator."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ..data import Market, market_of_prices
from ..strategies import Arena, Record, best_stock, buy_and_hold
from ..strategies.core import ExpertAccount, Rule
from ..strategies.maths import Vector
from .comparators import Holding
from .errors import BacktestError
from .frictions import FREE, Frictions
from .ledger import Account, execute


def as_market(data: Any) -> Market:
    if isinstance(data, Market):
        return data
    if isinstance(data, pd.DataFrame):
        return market_of_prices(data)
    raise BacktestError(
        f"The market must be a Market or a DataFrame of prices, not {type(data).__name__}. "
        "Use read for a file, download for tickers, and Market.from_prices or from_relatives for an array."
    )


def arena_of(market: Market, frictions: Frictions = FREE) -> Arena:
    """The market as the game needs it."""
    return Arena(
        market.relatives,
        market.assets,
        market.closes,
        market.listed if market.ragged else market.listed[:1],
        market.priced if market.ragged else market.priced[:1],
        due=True if frictions.rebalance == "daily" else market.calendar(frictions.rebalance),
        elapsed=np.r_[0.0, market.round_years.cumsum()],
        cost=frictions.cost,
        cash=market.assets.index(market.cash) if market.cash else -1,
        signals=market.whole.signals,
        load_prices=partial(getattr, market, "prices"),
        load_whole=partial(arena_of, market.whole) if market.earlier else None,
        ledger=partial(_expert_account, market, frictions) if frictions.cost else None,
    )


def _expert_account(market: Market, frictions: Frictions, record: Record) -> ExpertAccount:
    kept = execute(record.weights, market, Frictions(frictions.cost_bps), halts=False).kept
    return ExpertAccount(record.growth * kept, np.ones(len(record.weights)), record.weights)


@dataclass(frozen=True, eq=False)
class Simulator:
    market: Market
    frictions: Frictions
    against: Rule | Holding = best_stock
    origin: "Simulator | None" = None
    """The run of which this is a variant under other frictions. They share what frictions do not change."""

    @cached_property
    def arena(self) -> Arena:
        return arena_of(self.market, self.frictions)

    def under(self, **changes: Any) -> "Simulator":
        frictions = Frictions.of(self.market, self.frictions, **changes)
        return replace(self, frictions=frictions, origin=self.origin or self)

    def execute(self, record: Record, by_asset: bool = False) -> Account:
        return execute(record.weights, self.market, self.frictions, by_asset=by_asset)

    @property
    def comparator(self) -> Vector:
        """Frictionless log-wealth after each round."""
        if isinstance(self.against, Rule):
            return self.against.comparator((self.origin or self).arena)
        return self.against.log_wealth

    @cached_property
    def benchmark_growth(self) -> Vector:
        """The net growth in each round that strategies are asked to beat: buy-and-hold's."""
        arena = (self.origin or self).arena
        return self.execute(arena.once("buy-and-hold", lambda: buy_and_hold.play(arena))).growth
