import numpy as np

from ..core import Fraction, Game, Positive, reserve, strategy
from ..listed import where_listed
from ..maths import Mask, Vector, add_outer, descend, face_of, gradient, jit, total, uniform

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
    reserve(2.0 * assets * assets)
    pull = min(delta + delta / beta, _HUGE) - 1
    a, b = np.zeros((assets, assets)), np.zeros(assets)
    ones = np.empty(assets)
    for i in range(assets):
        a[i, i] = ones[i] = 1
    best, weights, g = np.zeros(assets), uniform(assets), np.empty(assets)
    best[0] = 1  # The first minimiser holds few assets, so it is reached sooner from one than from all.
    face = face_of(a, best)
    for _ in game.rounds():
        gradient(g, weights, game.play(weights))
        for i in range(assets):
            g[i] = min(g[i], _HUGE) - 1
            b[i] += pull * g[i]
        add_outer(a, g, face)
        if game.ragged and _sell_unlisted(best, game.listed):
            face = face_of(a, best)
        listed = where_listed(game, ones, 0.0)
        count = total(listed)
        if count:
            descend(a, where_listed(game, b, -np.inf), best, face)
            for i in range(assets):
                weights[i] = (1 - eta) * best[i] + eta / count * listed[i]


@jit
def _sell_unlisted(best: Vector, listed: Mask) -> bool:
    """Hand their weight to one listed asset, if possible one that is held. False if nothing moved."""
    heir, sold = -1, 0.0
    for i in range(len(best)):
        if listed[i] and (heir < 0 or best[i] > best[heir]):
            heir = i
    for i in range(len(best)):
        if heir >= 0 and not listed[i]:
            sold, best[heir], best[i] = sold + best[i], best[heir] + best[i], 0.0
    return sold > 0
