"""What regret is measured against: a rule, an asset of the market, or prices from outside it."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ..common import AssetIndex, option, printable, some, when
from ..data import Market, market_of_prices, read
from ..strategies import resolve
from ..strategies.core import Rule, StrategyError
from ..strategies.maths import Vector, log_wealth_of, shortfall
from .errors import BacktestError

# An outside price may be this much older than the close that it stands for, as over a holiday abroad.
STALEST = pd.Timedelta(days=7)

Against = Rule | str | os.PathLike | pd.Series | pd.DataFrame | Market


@dataclass(frozen=True, eq=False)
class Holding:
    """One thing, kept for as long as it is listed."""

    market: Market
    """It alone, on the run's closes."""
    given: Against
    """What named it."""

    @property
    def name(self) -> str:
        return self.market.assets[0]

    @cached_property
    def growth(self) -> Vector:
        return np.where(self.market.listed[:-1, 0], self.market.relatives[:, 0], 1.0)

    @cached_property
    def log_wealth(self) -> Vector:
        return log_wealth_of(self.growth)

    def regret(self, growth: Vector) -> Vector:
        """Over the rounds in which it was listed."""
        return shortfall(self.log_wealth, log_wealth_of(np.where(self.market.listed[:-1, 0], growth, 1.0)))

    def __str__(self) -> str:
        return self.name


def comparator_of(against: Against, market: Market) -> Rule | Holding:
    given = against
    if isinstance(against, str) and against not in market.assets:
        index = AssetIndex(market.assets)
        try:
            return resolve(against)
        except StrategyError as error:
            if index.find(against) is None:
                if not Path(against).expanduser().is_file():
                    if ":" in against:
                        raise
                    raise BacktestError(f"{index.unknown(against)} {error}") from None
                against = Path(against)
    if isinstance(against, str):
        return Holding(market.select([against]), against)
    if isinstance(against, os.PathLike):
        against = read(against)
    if isinstance(against, Market):
        if len(against.assets) > 1:
            raise BacktestError(
                f"A benchmark is one series of prices, but {printable(against.source)} has "
                f"{some(against.assets)}. Keep one."
            )
        return Holding(_outside(against.whole.prices.iloc[:, 0], market, checked=True), given)
    if isinstance(against, pd.DataFrame) and against.shape[1] == 1:
        against = against.iloc[:, 0]
    if isinstance(against, pd.Series):
        return Holding(_outside(against, market), given)
    return resolve(cast(Rule, against))


def _outside(prices: pd.Series, market: Market, checked: bool = False) -> Market:
    name = "benchmark" if prices.name is None else str(prices.name)
    table = prices.dropna().to_frame(name)
    own = Market.from_prices(table, trust_prices=True) if checked else market_of_prices(table)
    if not (own.dated and market.dated):
        raise BacktestError(f"To be lined up, both {name} and the market need dates.")
    rows = own.closes.get_indexer(market.closes, method="ffill", tolerance=STALEST)
    latest = own.closes.searchsorted(market.closes, "right")
    steps = np.diff(latest[(latest > 0) & (latest < len(own.closes))])
    if (stale := int((steps == 0).sum())) > max(len(steps) / 2, 4):  # Its beta would be near 0.
        longer = option("period", python="market.resample")
        raise BacktestError(
            f"{name} has no new price at {stale:,} of the market's closes. Give it as often as the market's "
            f"prices, or make the rounds longer with {longer}."
        )
    if (rows < 0).any():
        missing = when(market.closes[np.argmax(rows < 0)])
        ends = {"start": own.closes[0]} if rows[0] < 0 < rows.max() else {}
        ends |= {"end": own.closes[-1]} if rows[-1] < 0 < rows.max() else {}
        mend = " and ".join(option(end, when(date)) for end, date in ends.items()) or "other dates"
        raise BacktestError(f"{name} has no price on {missing} or in the week before. Use {mend}.")
    levels = pd.DataFrame({name: own.prices.to_numpy()[rows, 0]}, market.closes)
    return Market.from_prices(levels, trust_prices=True, source=name)
