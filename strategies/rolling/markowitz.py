import numpy as np

from ..core import Game, Positive, Strategy, ensemble, strategy
from ..maths import (
    Mask,
    Matrix,
    Vector,
    assign,
    jit,
    minimise_quadratic,
    slide_moments,
    slide_products,
    sum_trail,
)
from .candidates import Sample, confine, keep_risky, returns, seasoned, share_equally

# A mean return so low that the asset is never bought.
_BARRED = -1e150


@ensemble()
def min_variance(window: Sample = 252) -> Strategy:
    """Hold the long-only portfolio whose recent returns varied least.

    Rule: w minimises wᵀΣw, with Σ the sample covariance of returns. Cash and prices that have not moved get
    nothing, and nor does a new listing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.

    Markowitz, Portfolio selection, Journal of Finance 7, 1952.
    """
    return frontier(window=window, appetite=0)


@ensemble()
def mean_variance(window: Sample = 252, risk_aversion: Positive = 5.0) -> Strategy:
    """Hold the long-only portfolio with the best recent balance of return and risk.

    Rule: w maximises μ·w - (γ/2) wᵀΣw, with μ and Σ the sample mean and covariance of returns. Cash competes
    like any other asset. A new listing gets nothing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.
    risk_aversion: γ. 1 is close to `kelly`, and higher is more cautious.

    Markowitz, Portfolio selection, Journal of Finance 7, 1952.
    """
    return frontier(window=window, appetite=min(1 / risk_aversion, 1e50))


@strategy(compiled=True)
def frontier(game: Game, window: int, appetite: float) -> None:
    """Play the w that minimises ½ wᵀΣw - appetite × μ·w, starting each search from the last answer."""
    assets, window = game.assets, min(window, len(game.rounds()))
    optimum, equal, ages = np.zeros(assets), np.empty(assets), np.zeros(assets)
    means, variances, rewards = np.zeros(assets), np.zeros(assets), np.empty(assets)
    trails = sum_trail(window, window, assets), sum_trail(window, window, assets)
    ring = np.zeros((window + 1, assets))
    products, covariance = np.zeros((assets, assets)), np.empty((assets, assets))
    for t in game.rounds():
        candidates = seasoned(ages, game.listed, window, game.cash)
        judged = t >= 2 if appetite > 0 else keep_risky(candidates, variances, game.cash)
        if judged:
            _covariance(covariance, products, means, variances, min(t, window))
            _rewards(rewards, means, appetite, candidates)
            confine(optimum, candidates)
            minimise_quadratic(covariance, rewards, optimum)
        else:
            share_equally(equal, candidates)
        r = returns(game.play(optimum if judged else equal))
        assign(ring[t % len(ring)], r)
        slide_moments(means, variances, trails, r, t)
        slide_products(products, ring, t, window, 0)


@jit
def _covariance(out: Matrix, products: Matrix, means: Vector, variances: Vector, count: int) -> None:
    for i in range(len(means)):
        scale, whole = 1 / (count - 1) if variances[i] > 0 else 0.0, count * means[i]
        for j in range(len(means)):
            out[i, j] = (products[i, j] - whole * means[j]) * scale if variances[j] > 0 else 0.0


@jit
def _rewards(out: Vector, means: Vector, appetite: float, candidates: Mask) -> None:
    for i in range(len(out)):
        out[i] = appetite * means[i] if candidates[i] else _BARRED
