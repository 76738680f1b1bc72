import functools

import numpy as np

from ..core import Arena, Record, Solution, hindsight
from ..maths import Mask, Matrix, Vector, add_logs, jit, largest, ln, position, shortfall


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
        return Solution(weights * arena.listed[:-1], best_so_far, details, functools.partial(_regret, arena))
    return Solution(weights, best_so_far, details)


def race(record: Record) -> tuple[Vector, np.ndarray]:
    """After each round: the regret to the best stock, and which that is."""
    best, leaders = _gaps(record.arena, record.growth)
    return best if record.arena.gaps else shortfall(best, record.log_wealth), leaders


def _regret(arena: Arena, growth: Vector) -> Vector:
    return _gaps(arena, growth)[0]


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
    theirs, ours, gaps = np.zeros(assets), np.zeros(assets), np.empty(assets)
    regret, leaders, leader = np.empty(rounds), np.empty(rounds, np.int64), 0
    for t in range(rounds):
        known = seen[t]
        _extend(theirs, ours, relatives[t], listed[t], ln(growth[t]))
        for i in range(assets):
            gap = theirs[i] - ours[i]
            gap = gap if gap == gap else 0.0  # Both are ruined.
            gaps[i] = gap if known[i] else -np.inf
        top = largest(gaps)
        if gaps[leader] < top:
            leader = position(gaps, top)
        regret[t], leaders[t] = top if known[leader] or top > -np.inf else 0.0, leader
    return regret, leaders


@jit
def _extend(theirs: Vector, ours: Vector, x: Vector, listed: Mask, earned: float) -> None:
    """Both sides' log-wealth over each stock's own rounds. Without branches, so that it is vectorised."""
    for i in range(len(x)):
        gain = ln(x[i])
        theirs[i] += gain if listed[i] else 0.0
    for i in range(len(x)):
        ours[i] += earned if listed[i] else 0.0
