import functools

import numpy as np

from ..core import Arena, Solution, hindsight
from ..maths import Mask, Matrix, Vector, minimise_quadratic, simd
from .best_crp import highest_peak, holdings


@hindsight
def best_markowitz(arena: Arena) -> Solution:
    """The long-only constant rebalanced portfolio of highest Sharpe ratio, at a risk-free rate of 0.

    Of several that gain without any risk, it is the one that gains most. If no asset gains on average, it
    is the single asset of highest ratio, cash counting as 0.

    Where assets come and go, the weights are shared among those listed in each round. The ratio can then have
    several peaks. This is the highest that a search from a few starts finds, which need not be the highest.

    Markowitz, Portfolio selection, Journal of Finance 7, 1952.
    """
    returns = arena.relatives - 1
    returns /= max(returns.max(), 1)  # No ratio changes, and no square overflows.
    if arena.gaps:
        weights = _over_listed(returns, arena.listed[:-1])
    else:
        means = returns.mean(axis=0)
        weights = _tangency(returns, means) if means.max() > 0 else _best_single(returns)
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
    start = _guess(moments[:-1, :-1], means - charge, rounds) if assets > 500 else np.zeros(assets)
    weights = np.append(start, 1 - start.sum())
    minimise_quadratic(moments, np.append(means - charge, 0.0), weights)
    return weights[:-1] / weights[:-1].sum()


def _guess(a: Matrix, b: Vector, rank: int) -> Vector:
    """A start for a wide market, found by changing many holdings at once. Zeros if they do not settle."""
    held = b > np.quantile(b, 1 - min(rank / len(b), 1) / 2)
    for _ in range(20):
        if not 0 < held.sum() < rank:
            break
        y, inner = np.zeros(len(b)), a[np.ix_(held, held)]
        y[held] = np.linalg.solve(inner + np.diag(1e-9 * inner.diagonal() + 1e-150), b[held])
        wanted = np.where(held, y > 0, a @ y < b)
        if (wanted != held).sum() < 10 and np.maximum(y, 0).sum() < 1:
            return np.maximum(y, 0)
        held = wanted
    return np.zeros(len(b))


def _best_single(returns: Matrix) -> Vector:
    """Where all lose, mixing lowers the risk, which only makes a negative ratio worse."""
    means = returns.mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(means == 0, 0.0, means / returns.std(axis=0))
    weights = np.zeros(len(means))
    weights[np.lexsort((-means, -ratios))[0]] = 1
    return weights


def _over_listed(returns: Matrix, listed: Mask) -> Vector:
    equal = returns.sum(axis=1, where=listed) / np.maximum(listed.sum(axis=1), 1)
    single = _best_single(np.where(listed, returns, equal[:, None]))
    return highest_peak(functools.partial(_ratio, returns, listed), listed, single)


@simd
def _ratio(returns: Matrix, listed: Mask, weights: Vector) -> tuple[float, Vector]:
    """Σ r / √(Σ r²) for the portfolio's returns r, which rises with the Sharpe ratio, and its gradient."""
    gain, squares = 0.0, 1e-200
    more_gain, more_squares = np.zeros(len(weights)), np.zeros(len(weights))
    for t in range(len(returns)):
        r, whole = 0.0, 1e-200
        for i in range(len(weights)):
            r += weights[i] * listed[t, i] * returns[t, i]
            whole += weights[i] * listed[t, i]
        r, scale = r / whole, 1 / whole
        gain, squares = gain + r, squares + r * r
        for i in range(len(weights)):
            slope = listed[t, i] * (returns[t, i] - r) * scale
            more_gain[i] += slope
            more_squares[i] += r * slope
    for i in range(len(weights)):
        more_gain[i] = (more_gain[i] - gain / squares * more_squares[i]) / squares**0.5
    return gain / squares**0.5, more_gain
