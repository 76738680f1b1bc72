"""Plays a strategy on some of a market's assets, and executes it in the ledger."""

import numpy as np

from ...strategies import Record, Strategy, best_stock, buy_and_hold
from ...strategies.maths import Matrix, spread_rows
from ..frictions import Frictions
from ..result import Result
from ..stage import Stage, arena_of
from .subsets import Subset


def widened(weights: Matrix, columns: np.ndarray, assets: int) -> Matrix:
    """Weights on some assets, as weights on them all."""
    wide = np.zeros((len(weights), assets))
    wide[:, columns] = weights
    return wide


class Universe:
    def __init__(self, whole: Stage, subset: Subset, frictions: Frictions) -> None:
        self._whole, self._subset, self._frictions = whole, np.array(subset), frictions
        everything = np.arange(whole.arena.assets)
        self._own = whole
        if not np.array_equal(subset, everything):
            market = whole.market.select(subset)
            self._own = Stage(market, arena_of(market, frictions.cost), best_stock)
        # With nothing of its own listed, a subset's money goes to the rest of the market, like any weight on
        # an unlisted asset. A mixture of subsets could not follow it into cash.
        self._spills = self._own is not whole and not self._own.market.listed.all()
        self.columns = everything if self._spills else self._subset
        """The positions in the market of the columns of a result's weights."""
        self.held = self.play(buy_and_hold)
        """Buy-and-hold of these assets."""

    def play(self, setting: Strategy) -> Result:
        record = setting.play(self._own.arena)
        stage, guarantee = self._own, setting.check(record)
        if self._spills:
            stage, record = self._whole, self._on_whole(record)
        return Result.of(setting, stage, self._frictions, record, guarantee)

    def _on_whole(self, record: Record) -> Record:
        listed, weights = self._own.market.listed, record.weights.copy()
        spread_rows(weights, listed)
        weights = np.where(listed.any(axis=1, keepdims=True), weights, record.weights)
        return Record.of(self._whole.arena, widened(weights, self._subset, len(self.columns)))
