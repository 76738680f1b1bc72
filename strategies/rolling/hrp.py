import functools
import math

import numpy as np

from ..core import Game, StrategyError, strategy
from ..maths import Indices, Matrix, Vector, combine, dot, jit, total
from .window import Sample, refit

_MOST_REORDERED = 1_000
"""One optimal order takes seconds here, and minutes at three times as many."""


@strategy(warm_up="window")
def hrp(game: Game, window: Sample = 252, reorder: bool = True) -> None:
    """Hierarchical risk parity: split the money between clusters of like assets, again and again.

    Rule: list the assets as the leaves of Ward's tree on the distance √((1-ρ)/2). Halve the list until single
    assets remain. Two halves share in inverse proportion to the variance of their inverse-variance
    portfolios. It solves on due closes, and holds in between. Cash and prices that have not moved get
    nothing, and nor does a new listing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.
    reorder: turn the tree's branches so that neighbouring leaves are closest. For up to 1,000 assets.

    López de Prado, Building diversified portfolios that outperform out of sample, Journal of Portfolio
    Management 42, 2016.
    """
    refit(game, window, functools.partial(_allocate, reorder=reorder))


def _allocate(returns: Matrix, reorder: bool) -> Vector:
    from scipy.cluster.hierarchy import linkage

    if reorder and len(returns) > _MOST_REORDERED:
        raise StrategyError(
            f"it reorders at most {_MOST_REORDERED:,} assets, not {len(returns):,}. Use hrp:reorder=false."
        )
    z = returns - returns.mean(axis=1, keepdims=True)
    products = z @ z.T
    order = _leaves(linkage(_distances(products), "ward", optimal_ordering=reorder))
    weights = np.empty(len(order))
    weights[order] = _bisect(z[order], 1 / products.diagonal()[order])
    return weights


@jit
def _distances(products: Matrix) -> Vector:
    """√((1-ρ)/2) for each pair, row by row."""
    count, k = len(products), 0
    distances = np.empty(count * (count - 1) // 2)
    for i in range(count):
        for j in range(i + 1, count):
            rho = products[i, j] / (math.sqrt(products[i, i]) * math.sqrt(products[j, j]))
            distances[k], k = math.sqrt(max(1 - rho, 0.0) / 2), k + 1
    return distances


@jit
def _leaves(tree: Matrix) -> Indices:
    """From left to right. SciPy's `leaves_list` spends as long on checking the tree as on making it."""
    count = len(tree) + 1
    starts, order = np.zeros(2 * count - 1, np.int64), np.empty(count, np.int64)
    for k in range(count - 2, -1, -1):
        left, right = int(tree[k, 0]), int(tree[k, 1])
        starts[left] = starts[count + k]
        starts[right] = starts[left] + (1 if left < count else int(tree[left - count, 3]))
    for i in range(count):
        order[starts[i]] = i
    return order


@jit
def _bisect(z: Matrix, precisions: Vector) -> Vector:
    """Each asset follows its own half down the list. `precisions` are 1 / variance."""
    weights, variances = np.empty(len(z)), np.empty((len(z), 2))
    for i in range(len(z)):
        weights[i], first, end = 1.0, 0, len(z)
        while end - first > 1:
            middle = (first + end) // 2
            if i == first:  # The first asset to reach a cut works it out for the rest.
                variances[middle, 0] = _variance(z[first:middle], precisions[first:middle])
                variances[middle, 1] = _variance(z[middle:end], precisions[middle:end])
            weights[i] *= variances[middle, int(i < middle)] / total(variances[middle])
            first, end = (first, middle) if i < middle else (middle, end)
    return weights


@jit
def _variance(z: Matrix, precisions: Vector) -> float:
    """Of the inverse-variance portfolio. Two halves without any share equally."""
    r, whole = np.empty(z.shape[1]), total(precisions)
    combine(z, precisions, r)
    return dot(r, r) / (whole * whole) + 1e-300
