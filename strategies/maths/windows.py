"""Sums over the last few rounds, at a cost that does not grow with the window.

Adding the new round and subtracting the oldest would leave rounding errors behind for ever. Instead, rounds
come in blocks of one window, and each block starts afresh.
"""

import math

import numpy as np

from .compiler import jit, simd
from .vectors import Matrix, Vector


@jit
def sum_trail(window: int, rounds: int, assets: int) -> Matrix:
    """The memory for `slide_sum`: a row for each round of the window, and two more."""
    return np.zeros((min(window, rounds) + 2, assets))


@jit
def slide_sum(sums: Vector, trail: Matrix, v: Vector, t: int) -> None:
    """Take in round t's values, and write the window's sums. Nothing is subtracted, so -∞ is safe."""
    window = len(trail) - 2
    # Rows up to `slot` hold this block's values, and those after it the sums of the last block's suffixes.
    # Row `window` is the empty suffix, and `head` is the sum of this block.
    slot, head = t % window, window + 1
    if slot == 0:
        for k in range(window - 2, 0, -1):
            for i in range(len(v)):
                trail[k, i] += trail[k + 1, i]
    for i in range(len(v)):
        trail[slot, i] = v[i]
        trail[head, i] = v[i] + (trail[head, i] if slot else 0.0)
    for i in range(len(v)):
        sums[i] = trail[head, i] + trail[slot + 1, i]


@jit
def slide_moments(
    means: Vector,
    variances: Vector,
    trails: tuple[Matrix, Matrix],
    v: Vector,
    t: int,
    counts: Vector | None = None,
) -> None:
    """Take in round t's returns, and write the window's means and variances, given two `sum_trail`s.

    A variance that rounding alone could explain is exactly 0. Where values can be missing, give them as 0,
    and say in `counts` how many each asset has had.
    """
    for i in range(len(v)):
        variances[i] = v[i] * v[i]
    slide_sum(variances, trails[1], variances, t)
    slide_sum(means, trails[0], v, t)
    window = len(trails[0]) - 2
    for i in range(len(v)):
        scale = 1 / min(t + 1 if counts is None else max(counts[i], 1.0), window)
        means[i] *= scale
        square = variances[i] * scale
        variance = square - means[i] * means[i]
        variances[i] = variance if variance > 1e-13 * square + 1e-28 else 0.0


@jit
def inverse_roots(variances: Vector) -> None:
    """Replace each variance by 1 over its standard deviation. Zeros stay."""
    for i in range(len(variances)):
        variances[i] = 1 / math.sqrt(variances[i]) if variances[i] > 0 else 0.0


@simd
def slide_products(products: Matrix, ring: Matrix, t: int, window: int, lag: int) -> None:
    """Bring Σ r_(s-lag) r_sᵀ, over the window's rounds s, up to round t.

    Round s is in row s mod len(ring). The ring starts as zeros and is longer than window + lag.
    """
    size, assets = ring.shape
    if t % window:
        new, old = t % size, (t - window) % size
        new_left, old_left = (t - lag) % size, (t - window - lag) % size
        for i in range(assets):
            enters, leaves = ring[new_left, i], ring[old_left, i]
            for j in range(assets):
                products[i, j] += enters * ring[new, j] - leaves * ring[old, j]
        return
    for i in range(assets):
        for j in range(assets):
            products[i, j] = 0.0
        for s in range(max(lag, t - window + 1), t + 1):
            factor, right = ring[(s - lag) % size, i], s % size
            for j in range(assets):
                products[i, j] += factor * ring[right, j]
