import functools
from typing import Any

import numpy as np

from ..core import Arena, Record, Solution, hindsight
from ..maths import Mask, Matrix, Vector, add_logs, jit, largest, ln, position, shortfall

# Finite stand-ins for -∞, so that the ruin of both sides cancels, and a stock that has yet to list is last.
_RUIN, _UNSEEN = -1e200, -1e300


@hindsight
def best_stock(arena: Arena) -> Solution:
    """Everything in the one asset that ends richest, while it is listed, and in cash outside.

    As a comparator it is the best stock over the rounds so far, so its identity can change along the way.
    Each stock is compared over the rounds in which it was listed, and regret is the largest gap.

    Cover, Universal portfolios, Mathematical Finance 1, 1991.
    """
    best_so_far, leaders = _gaps(arena, np.ones(arena.rounds))
    weights = np.zeros(arena.assets)
    weights[leaders[-1]] = 1
    details = {"asset": arena.names[leaders[-1]]}
    if arena.gaps:
        while_listed: Any = np.zeros(arena.relatives.shape, np.bool_)
        while_listed[:, leaders[-1]] = arena.listed[:-1, leaders[-1]]
        return Solution(while_listed, best_so_far, details, functools.partial(_regret, arena, best_so_far))
    return Solution(weights, best_so_far, details)


def race(record: Record) -> tuple[Vector, np.ndarray]:
    """After each round: the regret to the best stock, and which that is."""
    best, leaders = _gaps(record.arena, record.growth)
    return best if record.arena.gaps else shortfall(best, record.log_wealth), leaders


def _regret(arena: Arena, to_cash: Vector, growth: Vector) -> Vector:
    return to_cash if (growth == 1).all() else _gaps(arena, growth)[0]


def _gaps(arena: Arena, growth: Vector) -> tuple[Vector, np.ndarray]:
    """Where every stock is always listed, the leader is the same whoever asks, and `growth` is left out."""
    if arena.gaps:
        return _ragged_race(arena.relatives, arena.listed, arena.seen, growth)
    return arena.once("race", lambda: _race(arena.relatives))


@jit
def _race(relatives: Matrix) -> tuple[Vector, np.ndarray]:
    rounds, assets = relatives.shape
    log_wealth, best, leaders = np.zeros(assets), np.empty(rounds), np.empty(rounds, np.int64)
    leader = 0
    for t in range(rounds):
        add_logs(log_wealth, relatives[t], 1.0)
        best[t] = largest(log_wealth)
        if log_wealth[leader] < best[t]:
            leader = position(log_wealth, best[t])
        leaders[t] = leader
    return best, leaders


@jit
def _ragged_race(relatives: Matrix, listed: Mask, seen: Mask, growth: Vector) -> tuple[Vector, np.ndarray]:
    rounds, assets = relatives.shape
    gaps, counted = np.zeros(assets), np.empty(assets)
    regret, leaders, leader = np.empty(rounds), np.empty(rounds, np.int64), 0
    for t in range(rounds):
        _extend(gaps, counted, relatives[t], listed[t], seen[t], max(ln(growth[t]), _RUIN))
        top = largest(counted)
        if counted[leader] < top:
            leader = position(counted, top)
        regret[t] = 0.0 if top < _UNSEEN / 2 else top if abs(top) < -_RUIN / 2 else top * np.inf
        leaders[t] = leader
    return regret, leaders


@jit
def _extend(gaps: Vector, counted: Vector, x: Vector, listed: Mask, seen: Mask, earned: float) -> None:
    """Each stock's lead over its own rounds. Without branches, so that it is vectorised."""
    for i in range(len(x)):
        gaps[i] += (max(ln(x[i]), _RUIN) - earned) * listed[i]
        counted[i] = gaps[i] + _UNSEEN * (not seen[i])
