import math

import numpy as np

from ..core import Game, Guarantee, Record, strategy
from ..in_hindsight.best_stock import best_stock
from ..listed import listed_so_far
from ..maths import (
    Matrix,
    Vector,
    dot,
    gradient,
    jit,
    largest,
    ln,
    logs,
    pack,
    positions,
    simd,
    softmax,
    store,
    subroutine,
    unpack,
)
from .updates import soft_maximum


def adahedge_bound(record: Record, linear: bool) -> Vector:
    """2 L (√(Σ v_t / L_t) + max_t s_t (2/3 + 1/L_t)), which is the paper's bound if L_t = ln N never changes.

    v_t and s_t are the variance and the range of round t's gains, and L is the latest L_t. The proof is the
    paper's, for 1/η = Σ gap_t / L_t: regret is at most Σ gap_t + L/η, and that at most 2 L/η.
    """
    variances, ranges = _dispersion(record.weights, record.relatives, linear)
    ln_n = np.log(np.maximum(record.arena.seen.sum(axis=1)[: record.rounds], 2))
    ranges[record.growth == 0] = np.inf
    with np.errstate(over="ignore"):
        widest = np.maximum.accumulate(ranges * (2 / 3 + 1 / ln_n))
        return 2 * ln_n * (np.sqrt(np.cumsum(variances / ln_n)) + widest)


def _promise(record: Record) -> Guarantee:
    """Regret to the best stock is at most 2 √(V ln N) + S (2 + (4/3) ln N), until the first bankruptcy.

    V adds up each round's variance of ln x under the weights played, and S is the widest range of ln x
    within a round. A round in which only n of the N had listed counts up to ln N / ln n times over.
    """
    return record.guarantee(best_stock, adahedge_bound(record, False))


@jit
def _gains(weights: Vector, x: Vector, linear: bool) -> Vector:
    """ln x, or its tangent at the strategy's own growth, x / w·x - 1."""
    if not linear:
        return logs(x)
    gains = np.empty(len(x))
    gradient(gains, weights, x)
    for i in range(len(x)):
        gains[i] -= 1
    return gains


@simd
def _dispersion(weights: Matrix, relatives: Matrix, linear: bool) -> tuple[Vector, Vector]:
    """The weighted variance and the range of the gains in each round. That of ln 0 is infinite."""
    variances, ranges = np.zeros(len(relatives)), np.empty(len(relatives))
    for t in range(len(relatives)):
        gains = _gains(weights[t], relatives[t], linear)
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
def _learn(scores: Vector, weights: Vector, gains: Vector, eta: float) -> float:
    """Add the gains to the scores, and return the round's mixability gap."""
    # The leader's weight is 1 over the sum in `soft_maximum`, so that sum need not be taken again.
    before = largest(scores) - math.log(largest(weights)) / eta
    for i in range(len(scores)):
        scores[i] += gains[i]
    gap = soft_maximum(scores, eta) - before - _mean(weights, gains)
    # A bankruptcy's infinite gap would set η to 0 and end all learning about the survivors.
    return gap if 0 < gap < np.inf else 0.0


@subroutine
def follow_adahedge(game: Game, linear: bool) -> None:
    """Play exponential weights on the listed assets' gains. The others gain what the strategy does."""
    scores, gaps, ln_n, listed = np.zeros(game.assets), 0.0, 1.0, positions(game.listed)
    for t in game.rounds():
        if game.ragged or t == 0:
            before, ln_n = ln_n, math.log(max(listed_so_far(game), 2))
            gaps, listed = gaps * (ln_n / before), positions(game.listed)  # A listing leaves η as it is.
        eta, own = ln_n / gaps if gaps > 0 else np.inf, pack(scores, listed)
        weights = _hedge(own, eta)
        x = pack(game.play(unpack(weights, listed, game.assets)), listed)
        gaps += _learn(own, weights, _gains(weights, x, linear), eta)
        if len(own) < len(scores) and not linear:
            growth = dot(weights, x)
            earned = ln(growth if growth > 0 else 1.0)
            for i in range(len(scores)):
                scores[i] += earned
        store(scores, own, listed)


@strategy(compiled=True, guarantee=_promise)
def adahedge(game: Game) -> None:
    """Exponential weights that set their own learning rate: bold while a leader lasts, wary when it changes.

    Rule: w_i ∝ exp(η Σ ln x_i) with η = ln N / Δ, where Δ adds up each past round's mixability gap,
    ln(Σ w_i x_i^η) / η - Σ w_i ln x_i. A bankrupt asset is dropped, and its last round adds no gap.

    De Rooij, van Erven, Grünwald and Koolen, Follow the leader if you can, hedge if you must, JMLR 15, 2014.
    """
    follow_adahedge(game, False)
