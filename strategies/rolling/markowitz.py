"""The rules that minimise a quadratic in the covariance."""

from typing import Annotated

from ..core import Positive, Range, Strategy, ensemble
from .frontier import capped_frontier, frontier
from .window import Sample


@ensemble()
def min_variance(
    window: Sample = 252, shrink: bool = False, most: Annotated[float, Range(above=0, most=1)] = 1.0
) -> Strategy:
    """Hold the long-only portfolio whose recent returns varied least.

    Rule: w minimises wᵀΣw, with Σ the sample covariance of returns. Cash and prices that have not moved get
    nothing, and nor does a new listing until it has a window of its own. With `shrink` or `most` it solves on
    due closes, and holds in between.

    window: how many of the latest rounds count, or all while there are fewer.
    shrink: pull Σ towards its mean variance, as Ledoit and Wolf (2004) do. With more assets than rounds,
        the sample's own least variance is mostly luck, and can be 0.
    most: the limit on each weight. What too few assets have no room for stays in cash.

    Markowitz, Portfolio selection, Journal of Finance 7, 1952.
    """
    rule = capped_frontier(most=most, on_due=True) if most < 1 else frontier
    return rule(window=window, on_due=True, shrink=True) if shrink else rule(window=window)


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


@ensemble()
def max_diversification(window: Sample = 252) -> Strategy:
    """Hold the long-only portfolio whose risk is the smallest share of its assets' own.

    Rule: w maximises w·σ / √(wᵀΣw), with Σ the sample covariance of returns. So w_i ∝ y_i / σ_i, where y has
    the least variance under the correlations. It solves on due closes, and holds in between. Cash and prices
    that have not moved get nothing, and nor does a new listing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.

    Choueifaty and Coignard, Toward maximum diversification, Journal of Portfolio Management 35, 2008.
    """
    return frontier(window=window, correlations=True, on_due=True)
