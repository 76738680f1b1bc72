import functools

import numpy as np

from ..core import Game, StrategyError, strategy
from ..maths import Matrix, Vector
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
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    if reorder and len(returns) > _MOST_REORDERED:
        raise StrategyError(
            f"it reorders at most {_MOST_REORDERED:,} assets, not {len(returns):,}. Use hrp:reorder=false."
        )
    z = returns - returns.mean(axis=1, keepdims=True)
    deviations = np.linalg.norm(z, axis=1)
    z /= deviations[:, None]
    distances = np.sqrt(np.maximum(1 - squareform(z @ z.T, checks=False), 0) / 2)
    order = leaves_list(linkage(distances, "ward", optimal_ordering=reorder))
    # Running sums would lose a small asset's digits, so each half is summed afresh.
    scaled, precisions = (z / deviations[:, None])[order], deviations[order] ** -2
    weights, clusters = np.ones(len(order)), [(0, len(order))]
    for first, end in clusters:
        middle = (first + end) // 2
        halves = slice(first, middle), slice(middle, end)
        portfolios = [scaled[half].sum(axis=0) / precisions[half].sum() for half in halves]
        left, right = (r @ r + 1e-300 for r in portfolios)
        weights[halves[0]] *= right / (left + right)
        weights[halves[1]] *= left / (left + right)
        clusters += [(half.start, half.stop) for half in halves if half.stop - half.start > 1]
    return weights[np.argsort(order)]
