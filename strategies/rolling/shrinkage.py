"""How far to shrink a sample covariance towards its mean variance.

Ledoit and Wolf, A well-conditioned estimator for large-dimensional covariance matrices, Journal of
Multivariate Analysis 88, 2004.
"""

from typing import NamedTuple

import numpy as np

from ..maths import Mask, Matrix, Vector, combine, dot, jit, simd, total
from .window import Covariance, root_of


class Gram(NamedTuple):
    """The products of each two rounds of the ring, summed over some assets.

    Their squares add up to those of the covariance, and with more assets than rounds they are fewer.
    """

    products: Matrix
    counted: Mask
    rounds: Vector
    """How many rounds it has taken in."""


@jit
def new_gram(size: int, assets: int) -> Gram:
    size = size if assets > size else 0
    return Gram(np.zeros((size, size)), np.zeros(assets, np.bool_), np.zeros(1))


@simd
def ridge_of(covariance: Covariance, gram: Gram, window: int) -> float:
    """The δ for which Σ + δ I is in proportion to the shrunk covariance."""
    z, span = root_of(covariance), covariance.span
    assets, size = z.shape
    squares = 0.0
    if assets > window and span == size:
        squares = _sum_of_squares(gram, covariance.ring, covariance.candidates, covariance.t)
    else:
        for i in range(assets):
            for j in range(i + 1):
                squares += dot(z[i], z[j]) ** 2 * (1 + (j < i))
    lengths = np.zeros(size)
    for i in range(assets):
        for k in range(size):
            lengths[k] += z[i, k] * z[i, k]
    mean = total(lengths) / assets
    noise, distance = dot(lengths, lengths) - squares / span, squares - assets * mean * mean
    return mean * (noise / max(distance - noise, 1e-12 * noise)) if noise > 1e-12 * squares else 0.0


@simd
def _sum_of_squares(gram: Gram, ring: Matrix, candidates: Mask, t: int) -> float:
    """Bring `gram` up to round t, and give the sum of the squared entries of the candidates' covariance."""
    products, size = gram.products, min(t, len(gram.products))
    for i in range(len(ring)):
        if candidates[i] != gram.counted[i]:
            gram.counted[i] = candidates[i]
            for s in range(size):
                r = ring[i, s] if candidates[i] else -ring[i, s]
                for k in range(size):
                    products[s, k] += r * ring[i, k]
    row, column = np.empty(size), np.empty(len(ring))
    for s in range(max(int(gram.rounds[0]), t - size), t):
        slot = s % size
        for i in range(len(ring)):
            column[i] = ring[i, slot] * candidates[i]
        combine(ring, column, row)
        for k in range(size):
            products[slot, k] = products[k, slot] = row[k]
    gram.rounds[0] = t
    for s in range(size):
        row[s] = total(products[s, :size]) / size
    mean, squares = total(row) / size, 0.0
    for s in range(size):
        for k in range(size):
            squares += (products[s, k] - row[s] - row[k] + mean) ** 2
    return squares / (size - 1) ** 2
