import numpy as np

from ..core import Arena, Solution, hindsight
from ..maths import Matrix, Vector, minimise_quadratic
from .best_crp import holdings


@hindsight
def best_markowitz(arena: Arena) -> Solution:
    """The long-only constant rebalanced portfolio of highest Sharpe ratio, at a risk-free rate of 0.

    Of several that gain without any risk, it is the one that gains most. If no asset gains on average, it
    is the single asset of highest ratio, cash counting as 0.

    Markowitz, Portfolio selection, Journal of Finance 7, 1952.
    """
    returns = arena.relatives - 1
    returns /= max(returns.max(), 1)  # No ratio changes, and no square overflows.
    means = returns.mean(axis=0)
    weights = _tangency(returns, means) if means.max() > 0 else _least_bad(returns, means)
    return Solution(weights, details={"weights": holdings(weights, arena)})


def _tangency(returns: Matrix, means: Vector) -> Vector:
    """In proportion to the y ≥ 0 that minimises the mean of ½ (1 - y·r)² (Britten-Jones, 1999).

    A vanishing charge on Σy settles ties, and keeps Σy below half of 1 / charge. So y × charge lies on the
    simplex once an idle asset holds the rest.
    """
    rounds, assets = returns.shape
    charge = 1e-10 * means.max()
    moments = np.pad(returns.T @ returns, (0, 1))
    moments /= rounds * charge
    weights = np.append(np.zeros(assets), 1.0)
    minimise_quadratic(moments, np.append(means - charge, 0.0), weights)
    return weights[:-1] / weights[:-1].sum()


def _least_bad(returns: Matrix, means: Vector) -> Vector:
    """Mixing lowers the risk, which only makes a negative ratio worse."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(means == 0, 0.0, means / returns.std(axis=0))
    weights = np.zeros(len(means))
    weights[np.lexsort((-means, -ratios))[0]] = 1
    return weights
