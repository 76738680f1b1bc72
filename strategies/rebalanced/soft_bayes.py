import math
from typing import Annotated

import numpy as np

from ..core import Game, Guarantee, Range, Record, Unset, strategy
from ..listed import listed_so_far
from ..maths import Indices, Matrix, Vector, gradient, jit, largest, ln
from .gradient import against_crps, play_softmax

_FIRST_RATE = 0.5


def _promise(record: Record, eta: float | None) -> Guarantee | None:
    """Regret to any CRP after t rounds is at most ln N / η + η/(1-η) × min(N t, max_i Σ_t (g_ti - 1)²),
    for 0 < η < 1. The first term of the minimum holds however wild the market is.

    With eta=tuned it is at most ln N / η + D, with that round's η and D.
    """
    if eta is None:
        counts = np.full(record.rounds, record.arena.seen.sum(axis=1)[: record.rounds], np.int64)
        return against_crps(record, _tuned_bound(record.relatives, record.weights, counts))
    if not 0 < eta < 1:
        return None
    at_worst = record.assets * np.arange(1, record.rounds + 1)
    variation = np.minimum(at_worst, _largest_variation(record.relatives, record.weights))
    with np.errstate(over="ignore"):
        return against_crps(record, np.log(record.assets) / eta + eta / (1 - eta) * variation)


@jit
def _largest_variation(relatives: Matrix, weights: Matrix) -> Vector:
    rounds, assets = relatives.shape
    highest, sums, g = np.empty(rounds), np.zeros(assets), np.empty(assets)
    for t in range(rounds):
        gradient(g, weights[t], relatives[t])
        for i in range(assets):
            sums[i] += (g[i] - 1) * (g[i] - 1)
        highest[t] = largest(sums)
    return highest


@jit
def _tuned_bound(relatives: Matrix, weights: Matrix, counts: Indices) -> Vector:
    """An asset's Σ ln(1 + η r) / η stays below ln N / η while η falls, and Σ r is at most D above it."""
    rounds, assets = relatives.shape
    bound, shortfalls, g, eta = np.empty(rounds), np.zeros(assets), np.empty(assets), _FIRST_RATE
    for t in range(rounds):
        gradient(g, weights[t], relatives[t])
        coming = _retune(shortfalls, g, eta, counts[t], t)
        bound[t], eta = math.log(max(counts[t], 1)) / eta + largest(shortfalls), coming
    return bound


@jit
def _retune(shortfalls: Vector, g: Vector, eta: float, count: int, t: int) -> float:
    """Add round t to each asset's part of D, and return the next rate."""
    for i in range(len(g)):
        shortfalls[i] += g[i] - 1 - ln(1 + eta * (g[i] - 1)) / eta
    n = max(count, 2)
    balanced, worst_case = math.log(n) / max(largest(shortfalls), 1e-300), math.log(n) / (2 * n * (t + 1))
    return min(eta, max(balanced, math.sqrt(worst_case)))


@jit
def _climb(log_weights: Vector, g: Vector, eta: float) -> None:
    for i in range(len(g)):
        log_weights[i] += ln(1 - eta + eta * g[i])


@strategy(compiled=True, guarantee=_promise)
def soft_bayes(
    game: Game, eta: Annotated[float | None, Range(least=0, most=1), Unset("tuned")] = 0.05
) -> None:
    """Go only part of the way to the Bayes update, so that no single round can wipe out a weight.

    Rule: w_i ← w_i (1 - η + η g_i), with g = x / w·x.

    eta: the part of the way. 0 keeps equal weights, and 1 is buy-and-hold. tuned starts at 1/2 and falls
        to ln N / D, but not below the paper's rate for the worst case, √(ln N / 2Nt). D is the largest
        Σ r - ln(1 + η r) / η of any asset, with r = g - 1. When η falls to η', weights are raised to η'/η.

    Orseau, Lattimore and Legg, Soft-Bayes: Prod for mixtures of experts with log-loss, ALT 2017.
    """
    log_weights, g = np.zeros(game.assets), np.empty(game.assets)
    shortfalls, rate = np.zeros(game.assets), _FIRST_RATE if eta is None else eta
    for t in game.rounds():
        count = listed_so_far(game) if eta is None else 0
        play_softmax(game, log_weights, g)
        _climb(log_weights, g, rate)
        if eta is None:
            before, rate = rate, _retune(shortfalls, g, rate, count, t)
            for i in range(game.assets):
                log_weights[i] *= rate / before
