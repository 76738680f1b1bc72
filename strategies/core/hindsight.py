"""Benchmarks that see the whole market. They are never experts, and never advice for tomorrow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..maths import Matrix, Vector, reallocate_rows
from .arena import Arena
from .definition import Definition
from .record import LazyRegret, Record
from .rule import Rule


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Vector | Matrix
    """One portfolio for every round, or one row a round."""
    best_so_far: Vector | None = None
    """The best log-wealth over rounds 1..t, where that is known. Otherwise regret follows `weights`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What was chosen, in plain values that JSON can hold."""
    regret: Callable[[Vector], Vector] | None = None
    """Regret after each round from someone's growth, where it is no gap between two log-wealths."""


class Hindsight(Rule):
    hindsight = True

    def solve(self, arena: Arena) -> Solution:
        return arena.once(self, lambda: self.definition.function(arena, **self.arguments(arena)))

    def play(self, arena: Arena) -> Record:
        solution = self.solve(arena)
        weights = np.empty((arena.rounds + 1, arena.assets))
        weights[:-1] = solution.weights
        weights[-1] = weights[-2]
        if arena.gaps:
            reallocate_rows(weights, arena.listed)
        elif np.ndim(solution.weights) == 1:  # It usually holds few assets.
            held = np.flatnonzero(weights[0])
            growth = np.einsum("ti,i->t", arena.relatives[:, held], weights[0, held])
            return Record(arena, weights, growth, details=solution.details)
        return Record.of(arena, weights, details=solution.details)

    def comparator(self, arena: Arena) -> Vector:
        best_so_far = self.solve(arena).best_so_far
        return super().comparator(arena) if best_so_far is None else best_so_far

    def regret(self, arena: Arena, growth: Vector) -> Vector | LazyRegret:
        own = self.solve(arena).regret
        return own(growth) if own else super().regret(arena, growth)


def hindsight(function: Callable[..., Solution]) -> Hindsight:
    """Make a benchmark of a function that takes the whole `Arena` and then its parameters."""
    return Hindsight(Definition(function, compiled=True))
