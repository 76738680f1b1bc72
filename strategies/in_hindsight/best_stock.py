import numpy as np

from ..core import Arena, Solution, hindsight
from ..maths import Matrix, Vector, add_logs, jit, largest, position


@hindsight
def best_stock(arena: Arena) -> Solution:
    """Everything in the one asset that ends richest.

    As a comparator it is the best stock over the rounds so far, so its identity can change along the way.

    Cover, Universal portfolios, Mathematical Finance 1, 1991.
    """
    best_so_far, leaders = race(arena)
    weights = np.zeros(arena.assets)
    weights[leaders[-1]] = 1
    return Solution(weights, best_so_far, {"asset": arena.names[leaders[-1]]})


def race(arena: Arena) -> tuple[Vector, np.ndarray]:
    """After each round: the log-wealth of the leading asset, and which it is."""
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
