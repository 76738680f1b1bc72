"""The Bayes mixture of many trials, built up as they finish.

Its weights are Σ_k W_k w_k / Σ_k W_k, where W_k is trial k's wealth so far. Both sums can be taken in parts,
so no trial is kept or played twice, and the parts can come from different machines.
"""

from typing import NamedTuple, Self

import numpy as np

from ...strategies.maths import Matrix, Vector, exp, jit, log_wealth_of, simd


class Blend(NamedTuple):
    """One row for each round and for tomorrow. Wealth is counted in multiples of the richest trial's."""

    top: Vector
    """The highest log-wealth of any trial before the round."""
    wealth: Vector
    """Σ W."""
    positions: Matrix
    """Σ W w."""

    @classmethod
    def empty(cls, rounds: int, assets: int) -> Self:
        return cls(np.full(rounds + 1, -np.inf), np.zeros(rounds + 1), np.zeros((rounds + 1, assets)))

    @classmethod
    def of(cls, weights: Matrix, growth: Vector) -> Self:
        return cls(np.concatenate([[0.0], log_wealth_of(growth)]), np.ones(len(weights)), weights)

    @property
    def weights(self) -> Matrix:
        return self.positions / self.wealth[:, None]

    def add(self, other: "Blend", places: np.ndarray) -> None:
        """`places` says which of these columns each of the other's is."""
        _add(*self, *other, places)


@simd
def _add(
    top: Vector,
    wealth: Vector,
    positions: Matrix,
    other_top: Vector,
    other_wealth: Vector,
    other_positions: Matrix,
    places: np.ndarray,
) -> None:
    aligned = in_order(places)
    for t in range(len(top)):
        share = 1.0
        if other_top[t] > top[t]:
            shrink = exp(top[t] - other_top[t])
            top[t] = other_top[t]
            wealth[t] *= shrink
            for i in range(positions.shape[1]):
                positions[t, i] *= shrink
        elif other_top[t] < top[t]:
            share = exp(other_top[t] - top[t])
        wealth[t] += share * other_wealth[t]
        if aligned:
            for i in range(len(places)):
                positions[t, i] += share * other_positions[t, i]
        else:
            for i in range(len(places)):
                positions[t, places[i]] += share * other_positions[t, i]


@jit
def in_order(places: np.ndarray) -> bool:
    """Whether column i goes to column i. A loop that need not look places up is vectorised."""
    same = True
    for i in range(len(places)):
        same &= places[i] == i
    return same
