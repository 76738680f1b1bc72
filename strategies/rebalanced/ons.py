import numpy as np

from ..core import Fraction, Game, Positive, strategy
from ..maths import add_outer, descend, face_of, gradient, uniform

# Products of numbers up to this size cannot overflow.
_HUGE = 1e50


@strategy(compiled=True)
def ons(game: Game, delta: Positive = 0.125, beta: Positive = 1.0, eta: Fraction = 0.0) -> None:
    """Online Newton step: play the best portfolio of a quadratic model of the past.

    Rule: with g = x / w·x, A = I + Σ g gᵀ and b = (1 + 1/β) Σ g, find the p on the simplex that minimises
    ½ pᵀAp - δ bᵀp, and play (1-η) p + η/N. A round takes time N².

    The defaults are those of the paper's experiments. Its logarithmic regret needs others, set from the
    worst round to come, so no guarantee is declared.

    delta: the weight of b. Where δ (1 + 1/β) < 1, as by default, it leans towards past losers.
    beta: the smaller, the more b counts.
    eta: the share kept in equal weights.

    Agarwal, Hazan, Kale and Schapire, Algorithms for portfolio management based on the Newton method,
    ICML 2006.
    """
    # On the simplex g·p = (g-1)·p + 1. Summing g - 1 leaves the same minimiser, and A well conditioned.
    assets = game.assets
    pull = min(delta + delta / beta, _HUGE) - 1
    a, b = np.zeros((assets, assets)), np.zeros(assets)
    for i in range(assets):
        a[i, i] = 1
    best, weights, g = np.zeros(assets), uniform(assets), np.empty(assets)
    best[0] = 1  # The first minimiser holds few assets, so it is reached sooner from one than from all.
    face = face_of(a, best)
    for _ in game.rounds():
        gradient(g, weights, game.play(weights))
        for i in range(assets):
            g[i] = min(g[i], _HUGE) - 1
            b[i] += pull * g[i]
        add_outer(a, g, face)
        descend(a, b, best, face)
        for i in range(assets):
            weights[i] = (1 - eta) * best[i] + eta / assets
