import numpy as np

from ..core import Game, strategy
from ..maths import assign, inverse_roots, slide_moments, sum_trail
from .candidates import Sample, confine, keep_risky, returns, seasoned, share_equally


@strategy(compiled=True)
def inverse_volatility(game: Game, window: Sample = 252) -> None:
    """Give each asset the same risk on its own: risk parity without correlations.

    Rule: w_i ∝ 1/σ_i, the standard deviation of its returns. Cash and prices that have not moved get nothing,
    and nor does a new listing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.

    Asness, Frazzini and Pedersen, Leverage aversion and risk parity, Financial Analysts Journal 68, 2012.
    """
    assets, rounds = game.assets, len(game.rounds())
    weights, ages, means, variances = np.empty(assets), np.zeros(assets), np.zeros(assets), np.zeros(assets)
    trails = sum_trail(window, rounds, assets), sum_trail(window, rounds, assets)
    for t in game.rounds():
        candidates = seasoned(ages, game.listed, window, game.cash)
        if keep_risky(candidates, variances, game.cash):
            assign(weights, variances)
            inverse_roots(weights)
            confine(weights, candidates)
        else:
            share_equally(weights, candidates)
        slide_moments(means, variances, trails, returns(game.play(weights)), t)
