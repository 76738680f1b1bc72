"""BOA and ML-Poly, which give each expert a rate of its own, from the squares of its regrets.

The forecasters of the same names call the same updates. r is each expert's regret in a round, `squares` is
V = Σ r², and `sums` is BOA's G or ML-Poly's R.
"""

import math

import numpy as np

from ..core import Game, Guarantee, Record, strategy
from ..maths import (
    Matrix,
    Vector,
    gradient,
    jit,
    largest,
    ln,
    pack,
    positions,
    softmax,
    subroutine,
    total,
)
from .gradient import against_crps, play_packed

# No sum of squares of such numbers overflows.
_HUGE = 1e100


@jit
def boa_weights(sums: Vector, squares: Vector) -> Vector:
    """An expert that has had no regret at all has no rate yet, and keeps its 1/N."""
    scores, rated = np.empty(len(sums)), 0
    for i in range(len(sums)):
        eta = 1 / math.sqrt(2.2 * max(squares[i], 1e-300))
        scores[i] = ln(eta) + eta * sums[i] if squares[i] > 0 else -np.inf
        rated += squares[i] > 0
    weights = softmax(scores)
    for i in range(len(sums)):
        weights[i] = (weights[i] * rated if squares[i] > 0 else 1.0) / len(sums)
    return weights


@jit
def boa_update(sums: Vector, squares: Vector, r: Vector) -> None:
    for i in range(len(r)):
        squares[i] += r[i] * r[i]
        sums[i] += r[i] - r[i] * r[i] / math.sqrt(2.2 * max(squares[i], 1e-300))


@jit
def ml_poly_weights(sums: Vector, squares: Vector, widest: float) -> Vector:
    weights = np.empty(len(sums))
    for i in range(len(sums)):
        weights[i] = max(sums[i], 0.0) / max(squares[i] + widest, 1e-300)
    whole = total(weights)
    for i in range(len(sums)):
        weights[i] = weights[i] / whole if whole > 0 else 1 / len(sums)
    return weights


@jit
def ml_poly_update(sums: Vector, squares: Vector, tally: Vector, r: Vector) -> float:
    """`tally` holds B and C. Returns the bound on every R, √(C (max V + B)).

    The weights make Σ r max(R, 0) / (V + B) at most 0, so the potential Σ max(R, 0)² / (V + B) stays below C.
    """
    before = tally[0]
    for i in range(len(r)):
        tally[0] = max(tally[0], r[i] * r[i])
    for i in range(len(r)):
        tally[1] += r[i] * r[i] / max(squares[i] + (before if before > 0 else tally[0]), 1e-300)
        sums[i] += r[i]
        squares[i] += r[i] * r[i]
    return math.sqrt(tally[1] * (largest(squares) + tally[0]))


@jit
def _regrets(g: Vector) -> Vector:
    """g - 1, in place. Both rules ignore scale, and so would take mere rounding for a real difference."""
    for i in range(len(g)):
        g[i] = min(g[i] - 1, _HUGE) if abs(g[i] - 1) > 1e-14 else 0.0
    return g


@subroutine
def _play(game: Game, weights: Vector) -> Vector:
    """Play weights on the listed assets, and return every asset's regret: 0 for the others."""
    g = np.empty(game.assets)
    if game.ragged:
        play_packed(game, weights, positions(game.listed), g)
    else:
        gradient(g, weights, game.play(weights))
    return _regrets(g)


@subroutine
def _listed(game: Game, v: Vector) -> Vector:
    return pack(v, positions(game.listed)) if game.ragged else v


@strategy(compiled=True)
def boa(game: Game) -> None:
    """Bernstein online aggregation: exponential weights, with a rate for each asset.

    Rule: with r = x / w·x - 1, V += r², η = 1 / √(2.2 V) and G += r - η r², play w ∝ η exp(η G).

    These are the rates of the opera package. The paper proves its bound of others, so none is declared.

    Wintenberger, Optimal learning with Bernstein online aggregation, Machine Learning 106, 2017.
    """
    sums, squares = np.zeros(game.assets), np.zeros(game.assets)
    for _ in game.rounds():
        boa_update(sums, squares, _play(game, boa_weights(_listed(game, sums), _listed(game, squares))))


def _promise(record: Record) -> Guarantee:
    """Regret to any CRP is at most √(C (max V + B)), until a ruin. C sums every asset's r² / (V + B), with
    the V and B of the round before, and grows as N ln t while B stands still."""
    bound = _bounds(record.relatives, record.weights)
    return against_crps(record, np.where(record.log_wealth > -np.inf, bound, np.inf))


@jit
def _bounds(relatives: Matrix, weights: Matrix) -> Vector:
    rounds, assets = relatives.shape
    sums, squares, tally = np.zeros(assets), np.zeros(assets), np.zeros(2)
    bounds, g = np.empty(rounds), np.empty(assets)
    for t in range(rounds):
        gradient(g, weights[t], relatives[t])
        bounds[t] = ml_poly_update(sums, squares, tally, _regrets(g))
    return bounds


@strategy(compiled=True, guarantee=_promise)
def ml_poly(game: Game) -> None:
    """Polynomial weights with a rate for each asset: hold those that it regrets not having held.

    Rule: with r = x / w·x - 1, R = Σ r, V = Σ r² and B the greatest r² so far, play w ∝ max(R, 0) / (V + B),
    or equal weights if no R is positive. It can hold a single asset, and so be ruined by one bankruptcy.

    Gaillard, Stoltz and van Erven, A second-order bound with excess losses, COLT 2014.
    """
    sums, squares, tally = np.zeros(game.assets), np.zeros(game.assets), np.zeros(2)
    for _ in game.rounds():
        weights = ml_poly_weights(_listed(game, sums), _listed(game, squares), tally[0])
        ml_poly_update(sums, squares, tally, _play(game, weights))
