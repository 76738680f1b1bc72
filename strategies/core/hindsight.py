"""Benchmarks that see the whole market. They are never experts, and never advice for tomorrow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..maths import Matrix, Vector, log_wealth_of
from .arena import Arena
from .definition import Definition
from .record import Record
from .rule import Rule


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Vector | Matrix
    """One portfolio for every round, or one row a round."""
    best_so_far: Vector | None = None
    """The best log-wealth over rounds 1..t, where that is known. Otherwise regret follows `weights`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What was chosen, in plain values that JSON can hold."""


class Hindsight(Rule):
    hindsight = True

    def solve(self, arena: Arena) -> Solution:
        return arena.once(self, lambda: self.definition.function(arena, **self.arguments(arena)))

    def play(self, arena: Arena) -> Record:
        solution = self.solve(arena)
        weights = np.empty((arena.rounds + 1, arena.assets))
        weights[:-1] = solution.weights
        weights[-1] = weights[-2]
        return Record(arena, weights, _growth(solution, arena), details=solution.details)

    def comparator(self, arena: Arena) -> Vector:
        solution = self.solve(arena)
        return (
            log_wealth_of(_growth(solution, arena)) if solution.best_so_far is None else solution.best_so_far
        )


def _growth(solution: Solution, arena: Arena) -> Vector:
    return np.einsum("ti,ti->t", np.broadcast_to(solution.weights, arena.relatives.shape), arena.relatives)


def hindsight(function: Callable[..., Solution]) -> Hindsight:
    """Make a benchmark of a function that takes the whole `Arena` and then its parameters."""
    return Hindsight(Definition(function, compiled=True))
