import numpy as np

from ..core import Arena, Solution, hindsight
from ..maths import Vector, log_optimal


@hindsight
def best_crp(arena: Arena) -> Solution:
    """The constant rebalanced portfolio that ends richest.

    Rule: maximise Σ ln w·x. The certificate, T ln max_i mean_t(x_ti / w·x_t), is the most by which any
    other CRP's final log-wealth could be higher, in nats.

    As a comparator it is this one portfolio in every round, not the best of the rounds so far.

    Cover, Universal portfolios, Mathematical Finance 1, 1991.
    """
    weights = np.full(arena.assets, 1 / arena.assets)
    certificate = log_optimal(arena.relatives, np.arange(arena.rounds), weights)
    return Solution(weights, details={"weights": holdings(weights, arena), "certificate": certificate})


def holdings(weights: Vector, arena: Arena) -> dict[str, float]:
    """The weights that are not zero, by name, largest first."""
    held = sorted(weights.nonzero()[0], key=lambda i: -weights[i])
    return {arena.names[i]: float(weights[i]) for i in held}
