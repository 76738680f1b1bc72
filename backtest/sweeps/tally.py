"""What is kept of a run of trials. Tallies add up, so batches can be played anywhere."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ...strategies.maths import Matrix, Vector
from .blending import Blend
from .bootstrap import RESAMPLES
from .walking import Leaders


class Figures(NamedTuple):
    """One trial's row in the table."""

    final_wealth: float
    log_wealth: float
    cagr: float
    sharpe: float
    max_drawdown: float
    turnover: float
    excess_return: float
    excess_sharpe: float
    lead: float
    held: bool | None


class Best(NamedTuple):
    trial: int
    log_wealth: float
    columns: np.ndarray
    weights: Matrix


@dataclass(eq=False)
class Tally:
    columns: np.ndarray
    """The position in the market of each column of the weights. A batch of pairs needs only a few."""
    blend: Blend
    leaders: Leaders
    errors: Vector
    """The largest bootstrap error of any trial, in each resample."""
    best: Best | None = None
    figures: dict[int, Figures] = field(default_factory=dict)
    block_sums: list[Matrix] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)

    @classmethod
    def empty(cls, columns: np.ndarray, rounds: int, refits: int) -> Self:
        """`columns` must be in rising order."""
        size = rounds, len(columns)
        return cls(columns, Blend.empty(*size), Leaders.empty(refits, *size), np.zeros(RESAMPLES))

    def add(self, other: "Tally", refits: np.ndarray) -> None:
        self.failures |= other.failures
        if other.best is None:
            return
        places = np.searchsorted(self.columns, other.columns)
        self.blend.add(other.blend, places)
        self.leaders.add(other.leaders, places, refits)
        np.maximum(self.errors, other.errors, out=self.errors)
        if self.best is None or other.best.log_wealth > self.best.log_wealth:
            self.best = other.best
        self.figures |= other.figures
        self.block_sums += other.block_sums
