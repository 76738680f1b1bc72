import math

import numpy as np

from ..core import Game, Guarantee, Record, strategy
from ..in_hindsight.best_stock import best_stock
from ..maths import Matrix, Vector, jit, largest, logs, simd, softmax
from .updates import soft_maximum


def _promise(record: Record) -> Guarantee:
    """Regret to the best stock is at most 2 √(V ln N) + S (2 + (4/3) ln N), until the first bankruptcy.

    V adds up each round's variance of ln x under the weights played, and S is the widest range of ln x
    within a round.
    """
    variances, ranges = _dispersion(record.weights, record.relatives)
    ln_n = math.log(record.assets)
    bound = 2 * np.sqrt(np.cumsum(variances) * ln_n) + np.maximum.accumulate(ranges) * (2 + 4 / 3 * ln_n)
    return record.guarantee(best_stock, bound)


@simd
def _dispersion(weights: Matrix, relatives: Matrix) -> tuple[Vector, Vector]:
    """The weighted variance and the range of ln x in each round. A bankruptcy's range is infinite."""
    variances, ranges = np.zeros(len(relatives)), np.empty(len(relatives))
    for t in range(len(relatives)):
        gains = logs(relatives[t])
        mean, highest, variance = _mean(weights[t], gains), largest(gains), 0.0
        for i in range(len(gains)):
            variance += weights[t, i] * (gains[i] - mean) ** 2
            gains[i] = -gains[i]
        lowest = -largest(gains)
        variances[t], ranges[t] = (variance, highest - lowest) if lowest > -np.inf else (0.0, np.inf)
    return variances, ranges


@simd
def _mean(weights: Vector, gains: Vector) -> float:
    mean = 0.0
    for i in range(len(gains)):
        mean += weights[i] * gains[i] if weights[i] > 0 else 0.0
    return mean


@jit
def _hedge(scores: Vector, eta: float) -> Vector:
    """Weights in proportion to exp(η · score). An infinite η shares them among the leaders."""
    top = largest(scores)
    log_weights = np.empty(len(scores))
    for i in range(len(scores)):
        log_weights[i] = 0.0 if scores[i] == top else eta * (scores[i] - top)
    return softmax(log_weights)


@jit
def _learn(scores: Vector, weights: Vector, x: Vector, eta: float) -> float:
    """Add ln x to the scores, and return the round's mixability gap."""
    # The leader's weight is 1 over the sum in `soft_maximum`, so that sum need not be taken again.
    before = largest(scores) - math.log(largest(weights)) / eta
    gains = logs(x)
    for i in range(len(scores)):
        scores[i] += gains[i]
    gap = soft_maximum(scores, eta) - before - _mean(weights, gains)
    # A bankruptcy's infinite gap would set η to 0 and end all learning about the survivors.
    return gap if 0 < gap < np.inf else 0.0


@strategy(compiled=True, guarantee=_promise)
def adahedge(game: Game) -> None:
    """Exponential weights that set their own learning rate: bold while a leader lasts, wary when it changes.

    Rule: w_i ∝ exp(η Σ ln x_i) with η = ln N / Δ, where Δ adds up each past round's mixability gap,
    ln(Σ w_i x_i^η) / η - Σ w_i ln x_i. A bankrupt asset is dropped, and its last round adds no gap.

    De Rooij, van Erven, Grünwald and Koolen, Follow the leader if you can, hedge if you must, JMLR 15, 2014.
    """
    scores, gaps = np.zeros(game.assets), 0.0
    for _ in game.rounds():
        eta = math.log(game.assets) / gaps if gaps > 0 and game.assets > 1 else np.inf
        weights = _hedge(scores, eta)
        x = game.play(weights)
        gaps += _learn(scores, weights, x, eta)
