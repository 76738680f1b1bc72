import numpy as np

from ..core import Game, strategy
from ..maths import Vector, equalise_risk, jit, pack, positions, store
from .window import (
    Sample,
    covariance_of,
    keep_risky,
    new_moments,
    observe,
    remember,
    root_of,
    seasoned,
    share_equally,
    unscale,
)


@strategy(compiled=True, warm_up="window")
def risk_parity(game: Game, window: Sample = 252) -> None:
    """Let every asset contribute the same share of the portfolio's variance.

    Rule: w ∝ x, where x_i (Σx)_i = 1 for every i, with Σ the sample covariance of returns. It solves on due
    closes, and holds in between. If some long-only portfolio had no risk at all, as in a short window, there
    is no such x, and w_i ∝ 1/σ_i. Cash and prices that have not moved get nothing, and nor does a new listing
    until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.

    Maillard, Roncalli and Teïletche, The properties of equally weighted risk contribution portfolios,
    Journal of Portfolio Management 36, 2010.
    """
    assets, size = game.assets, min(window, len(game.rounds()))
    moments, ring = new_moments(size, assets), np.zeros((assets, size))
    weights, risks = np.empty(assets), np.zeros(assets)  # Each search starts from the last x_i σ_i.
    for t in game.rounds():
        if game.due:
            candidates = game.listed
            span = seasoned(moments.ages, candidates, window, game.cash)
            if keep_risky(candidates, moments.variances, game.cash):
                correlations = covariance_of(moments, ring, t, span, candidates, True)
                among = positions(candidates)
                own = _start(pack(risks, among))
                found = equalise_risk(root_of(correlations), own)
                store(risks, own, among)
                unscale(weights, risks if found else np.ones(assets), correlations)
            else:
                share_equally(weights, candidates)
            game.play(weights)
        else:
            game.hold()
        remember(ring, observe(moments, game.observed, t), t)


@jit
def _start(risks: Vector) -> Vector:
    """Scale to a mean of 1. Newcomers start there, and nobody so far below that the way back is long."""
    mean = 1e-300
    for i in range(len(risks)):
        mean += risks[i] / len(risks)
    for i in range(len(risks)):
        risks[i] = max(risks[i] / mean, 1e-3) if risks[i] > 0 else 1.0
    return risks
