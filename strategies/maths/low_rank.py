"""Portfolios from a covariance Σ = Z Zᵀ that is never formed. Z has a row of centred returns for each asset.

With more assets than rounds, Σ has the rank of the window. So Newton's equations are solved with one unknown
for each round, by conjugate gradients, and each of their steps costs one pass over Z.
"""

import math

import numpy as np

from .compiler import jit, simd
from .log_optimal import combine
from .simplex import project
from .vectors import Matrix, Vector, dot, largest

_NEWTON_STEPS = 200


@simd
def multiply(z: Matrix, y: Vector, out: Vector) -> None:
    """out = Z y, over as many columns as y has entries."""
    for i in range(len(out)):
        product = 0.0
        for k in range(len(y)):
            product += z[i, k] * y[k]
        out[i] = product


@simd
def _solve(z: Matrix, d: Vector, ridge: float, c: Vector, residual: Vector, tolerance: float) -> Vector:
    """The y with (ridge I + Zᵀ diag(d) Z - c cᵀ) y = `residual`, which is left shorter than `tolerance`."""
    size = len(residual)
    y, direction, bent = np.zeros(size), np.zeros(size), np.empty(size)
    length = 1.0
    for _ in range(2 * size + 10):
        before, length = length, dot(residual, residual)
        if length <= tolerance * tolerance:
            break
        for k in range(size):
            direction[k] = residual[k] + length / before * direction[k]
        along = dot(c, direction)
        for k in range(size):
            bent[k] = ridge * direction[k] - along * c[k]
        for i in range(len(z)):
            if d[i] > 0:
                product = 0.0
                for k in range(size):
                    product += z[i, k] * direction[k]
                product *= d[i]
                for k in range(size):
                    bent[k] += product * z[i, k]
        step = length / dot(direction, bent)
        for k in range(size):
            y[k] += step * direction[k]
            residual[k] -= step * bent[k]
    return y


@jit
def equalise_risk(z: Matrix, x: Vector) -> bool:
    """Move a positive x to where x_i (Σx)_i = 1 for every i, for rows of length 1 (Spinu, 2013).

    That minimises ½ xᵀΣx - Σ ln x_i. Returns False if there is no minimum, as some x has no risk.
    """
    assets, size = z.shape
    y, nothing, fall, squares = np.empty(size), np.zeros(size), np.empty(assets), np.empty(assets)
    change, moved = np.empty(assets), 1.0
    for _ in range(_NEWTON_STEPS):
        combine(z, x, y)
        variance = dot(y, y)
        if variance < 1e-5 * dot(x, x):
            return False
        multiply(z, y, fall)
        scale, error = math.sqrt(assets / variance), 0.0  # The best multiple of x.
        for i in range(assets):
            x[i] *= scale
            excess = 1 - x[i] * fall[i] * scale
            fall[i], squares[i], error = x[i] * excess, x[i] * x[i], max(error, abs(excess))
        if error < 1e-9 or moved < 1e-9:
            return True
        combine(z, fall, y)
        tolerance = max(0.03 * min(error, moved, 1.0) ** 2, 1e-11)
        multiply(z, _solve(z, squares, 1.0, nothing, y, tolerance), change)
        moved = fallen = 0.0
        for i in range(assets):
            change[i] = fall[i] - squares[i] * change[i]
            moved, fallen = max(moved, abs(change[i] / x[i])), max(fallen, -change[i] / x[i])
        step = 0.5 / max(fallen, 0.5)  # A step that at most halves any x_i is certain to gain.
        for i in range(assets):
            x[i] += step * change[i]
    return False


@jit
def spread_variance(z: Matrix, ridge: float, most: float, y: Vector, weights: Vector) -> bool:
    """Find the weights, none above `most`, that minimise wᵀΣw + ridge × wᵀw. It suits answers that hold many.

    They are the portfolio nearest to Z y, for the y with ridge × y = -Zᵀw, which starts from the last answer.
    Without a ridge that is the most even of the portfolios with no variance. Returns False if it finds none.
    """
    assets, size = z.shape
    scores, along, free = np.empty(assets), np.zeros(assets), np.empty(assets)
    fall, centre, variance = np.empty(size), np.empty(size), 0.0
    for i in range(0, assets, 16):
        variance += dot(z[i], z[i]) * 16 / assets
    enough = 1e-8 if ridge > 0 else 1e-6  # Without a ridge, the variance left is its square.
    multiply(z, y, scores)
    _nearest(weights, scores, along, 0.0, most)
    for _ in range(_NEWTON_STEPS):
        count = _gradient(z, weights, most, ridge, y, fall, free, centre)
        error, unit = math.sqrt(dot(fall, fall)), math.sqrt(variance * dot(weights, weights))
        if error <= enough * unit:
            return True
        # A portfolio without variance would score 0, and no portfolio scores more than this.
        ceiling = min(largest(scores), dot(weights, scores) + (min(most, 1.0) - dot(weights, weights)) / 2)
        if ridge == 0 and (count < size or ceiling < 0):
            break
        tolerance = max(error * min(0.01, 0.1 * error / unit), enough * unit / 2)
        change = _solve(z, free, ridge + 1e-9 * variance, centre, fall, tolerance)
        multiply(z, change, along)
        first = ridge * dot(y, change) + dot(weights, along)
        step = 1.0
        for _ in range(30):
            _nearest(weights, scores, along, step, most)
            slope = ridge * (dot(y, change) + step * dot(change, change)) + dot(weights, along)
            if slope <= 0.3 * abs(first):
                break
            step *= max(0.25, first / (first - slope))
        for k in range(size):
            y[k] += step * change[k]
        for i in range(assets):
            scores[i] += step * along[i]
    for k in range(size):
        y[k] = 0.0
    return False


@simd
def _gradient(
    z: Matrix,
    weights: Vector,
    most: float,
    ridge: float,
    y: Vector,
    fall: Vector,
    free: Vector,
    centre: Vector,
) -> int:
    """Write -Zᵀw - ridge × y, mark the weights that are at no bound, and count them.

    `centre` is the part of their rows that a change in y cannot use, since the weights must sum to 1.
    """
    count = 0
    for k in range(len(y)):
        fall[k], centre[k] = -ridge * y[k], 0.0
    for i in range(len(z)):
        weight, inside = weights[i], 0 < weights[i] < most
        free[i], count = inside, count + inside
        if weight > 0:
            for k in range(len(y)):
                fall[k] -= weight * z[i, k]
                centre[k] += inside * z[i, k]
    for k in range(len(y)):
        centre[k] /= math.sqrt(max(count, 1))
    return count


@jit
def _nearest(weights: Vector, scores: Vector, along: Vector, step: float, most: float) -> None:
    """Project scores + step × along on the simplex. Weights above `most` stay at it, as the rest rise."""
    fixed, mass, left = np.zeros(len(weights), np.bool_), 0.0, 1.0
    while left != mass:
        mass = left
        for i in range(len(weights)):
            weights[i] = -1e300 if fixed[i] else (scores[i] + step * along[i]) / mass
        project(weights)
        for i in range(len(weights)):
            weights[i] = most if fixed[i] else weights[i] * mass
            if weights[i] > most:
                fixed[i], left = True, left - most
