"""The walk-forward choice: at each refit, follow the trial that has earned most so far."""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np

from ...data import Market
from ...strategies.maths import Matrix, Vector, jit, shortfall
from ..errors import BacktestError
from ..frictions import check_calendar
from .blending import in_order


@dataclass(frozen=True)
class Walk:
    refit: str = "yearly"
    lookback: int | None = None

    def __post_init__(self) -> None:
        check_calendar("Refit", self.refit)
        if not (self.lookback is None or (isinstance(self.lookback, Integral) and 0 < self.lookback < 2**31)):
            raise BacktestError(f"The lookback must be a whole number of rounds, not {self.lookback!r}.")

    def refits(self, market: Market) -> np.ndarray:
        """The closes at which a choice is made. At the first close there is nothing to go by."""
        return np.flatnonzero(market.calendar(self.refit))[1:]

    def scores(self, log_wealth: Vector, refits: np.ndarray) -> Vector:
        """What a trial has earned by each refit. A ruined trial stays last, however long ago that was."""
        now = log_wealth[refits - 1]
        if self.lookback is None:
            return now
        then = np.concatenate([[0.0], log_wealth])[np.maximum(refits - self.lookback, 0)]
        return np.where(now == -np.inf, now, shortfall(now, then))

    def __str__(self) -> str:
        past = "all earlier rounds" if self.lookback is None else f"the last {self.lookback:,} rounds"
        return f"chosen {self.refit} by net wealth over {past}"


class Leaders(NamedTuple):
    """The best trial so far at each refit, and its weights from there to the next."""

    trials: np.ndarray
    scores: Vector
    weights: Matrix

    @classmethod
    def empty(cls, refits: int, rounds: int, assets: int) -> Self:
        return cls(np.full(refits, -1), np.full(refits, -np.inf), np.zeros((rounds + 1, assets)))

    def add(self, other: "Leaders", places: np.ndarray, refits: np.ndarray) -> None:
        """In a tie the earlier trial keeps the lead."""
        _overtake(*self, *other, places, refits)


@jit
def _overtake(
    trials: np.ndarray,
    scores: Vector,
    weights: Matrix,
    other_trials: np.ndarray,
    other_scores: Vector,
    other_weights: Matrix,
    places: np.ndarray,
    refits: np.ndarray,
) -> None:
    aligned = in_order(places) and len(places) == weights.shape[1]
    for k in range(len(refits)):
        if trials[k] >= 0 and not other_scores[k] > scores[k]:
            continue
        trials[k], scores[k] = other_trials[k], other_scores[k]
        for t in range(refits[k], refits[k + 1] if k + 1 < len(refits) else len(weights)):
            for i in range(weights.shape[1]):
                weights[t, i] = other_weights[t, i] if aligned else 0.0
            for i in range(0 if aligned else len(places)):
                weights[t, places[i]] = other_weights[t, i]
