"""What is kept of many trials. Totals add up, so no trial is kept or played twice, wherever it is played."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ...strategies.core import ExpertAccount
from ...strategies.maths import Mask, Matrix, Vector, exp, jit, log_wealth_of, simd
from .luck import RESAMPLES


class Figures(NamedTuple):
    """One trial's row in the table."""

    final_wealth: float
    log_wealth: float
    cagr: float
    sharpe: float
    max_drawdown: float
    turnover: float
    value: float
    irr: float
    excess_return: float
    excess_sharpe: float
    lead: float
    held: bool | None


class Best(NamedTuple):
    trial: int
    log_wealth: float
    columns: np.ndarray
    weights: Matrix
    margin: bool
    holds: Mask | None
    notes: tuple[str, ...]


class MixtureSums(NamedTuple):
    """The Bayes mixture's weights are Σ W k w / Σ W k, over each trial's wealth W, the part k of that which
    its coming trade leaves, and its weights w.

    There is a row for each close. Wealth is counted in multiples of the richest trial's.
    """

    top: Vector
    """The highest log-wealth of any trial."""
    wealth: Vector
    """Σ W."""
    kept: Vector
    """Σ W k."""
    positions: Matrix
    """Σ W k w, once multiplied by `scale`. So one trial's weights serve without a copy."""
    scale: Vector

    @classmethod
    def empty(cls, rounds: int, assets: int) -> Self:
        wealth, kept = np.zeros((2, rounds + 1))
        return cls(wealth - np.inf, wealth, kept, np.zeros((rounds + 1, assets)), np.ones(rounds + 1))

    @classmethod
    def of(cls, expert: ExpertAccount) -> Self:
        top = np.concatenate([[0.0], log_wealth_of(expert.growth)])
        return cls(top, np.ones(len(top)), expert.kept, expert.weights, expert.kept)

    @property
    def weights(self) -> Matrix:
        return self.positions / self.kept[:, None]

    def add(self, other: "MixtureSums", places: np.ndarray) -> None:
        """`places` says which of these columns each of the other's is."""
        _add(*self[:-1], *other, places)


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


@dataclass(eq=False)
class Totals:
    columns: np.ndarray
    """The position in the market of each column of the weights. A batch of pairs needs only a few."""
    mixture: MixtureSums
    leaders: Leaders
    errors: Vector
    """The largest bootstrap error of any trial, in each resample."""
    best: Best | None = None
    figures: dict[int, Figures] = field(default_factory=dict)
    by_cost: dict[int, list[Figures]] = field(default_factory=dict)
    block_sums: list[Matrix] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    margin: bool = False
    """Whether any trial went short, borrowed or kept money out of the market."""
    ruined: bool = False
    """Whether any may have lost more than it had."""

    @classmethod
    def empty(cls, columns: np.ndarray, rounds: int, refits: int) -> Self:
        """`columns` must be in rising order."""
        size = rounds, len(columns)
        return cls(columns, MixtureSums.empty(*size), Leaders.empty(refits, *size), np.zeros(RESAMPLES))

    def add(self, other: "Totals", refits: np.ndarray) -> None:
        self.failures |= other.failures
        if other.best is None:
            return
        places = np.searchsorted(self.columns, other.columns)
        self.mixture.add(other.mixture, places)
        self.leaders.add(other.leaders, places, refits)
        np.maximum(self.errors, other.errors, out=self.errors)
        if self.best is None or other.best.log_wealth > self.best.log_wealth:
            self.best = other.best
        self.figures |= other.figures
        self.by_cost |= other.by_cost
        self.block_sums += other.block_sums
        self.margin |= other.margin
        self.ruined |= other.ruined


@simd
def _add(
    top: Vector,
    wealth: Vector,
    kept: Vector,
    positions: Matrix,
    other_top: Vector,
    other_wealth: Vector,
    other_kept: Vector,
    other_positions: Matrix,
    other_scale: Vector,
    places: np.ndarray,
) -> None:
    aligned = _in_order(places)
    for t in range(len(top)):
        share = 1.0
        if other_top[t] > top[t]:
            shrink = exp(top[t] - other_top[t])
            top[t] = other_top[t]
            wealth[t] *= shrink
            kept[t] *= shrink
            for i in range(positions.shape[1]):
                positions[t, i] *= shrink
        elif other_top[t] < top[t]:
            share = exp(other_top[t] - top[t])
        wealth[t] += share * other_wealth[t]
        kept[t] += share * other_kept[t]
        share *= other_scale[t]
        if aligned:
            for i in range(len(places)):
                positions[t, i] += share * other_positions[t, i]
        else:
            for i in range(len(places)):
                positions[t, places[i]] += share * other_positions[t, i]


@jit
def _in_order(places: np.ndarray) -> bool:
    """Whether column i goes to column i. A loop that need not look places up is vectorised."""
    same = True
    for i in range(len(places)):
        same &= places[i] == i
    return same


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
    aligned = _in_order(places) and len(places) == weights.shape[1]
    for k in range(len(refits)):
        if trials[k] >= 0 and not other_scores[k] > scores[k]:
            continue
        trials[k], scores[k] = other_trials[k], other_scores[k]
        for t in range(refits[k], refits[k + 1] if k + 1 < len(refits) else len(weights)):
            for i in range(weights.shape[1]):
                weights[t, i] = other_weights[t, i] if aligned else 0.0
            for i in range(0 if aligned else len(places)):
                weights[t, places[i]] = other_weights[t, i]
