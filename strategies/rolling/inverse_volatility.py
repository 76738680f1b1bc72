import numpy as np

from ..core import Game, strategy
from ..maths import assign, inverse_roots
from .window import Sample, confine, keep_risky, new_moments, observe, seasoned, share_equally


@strategy(compiled=True, warm_up="window")
def inverse_volatility(game: Game, window: Sample = 252) -> None:
    """Give each asset the same risk on its own: risk parity without correlations.

    Rule: w_i ∝ 1/σ_i, the standard deviation of its returns. Cash and prices that have not moved get nothing,
    and nor does a new listing until it has a window of its own.

    window: how many of the latest rounds count, or all while there are fewer.

    Asness, Frazzini and Pedersen, Leverage aversion and risk parity, Financial Analysts Journal 68, 2012.
    """
    weights, moments = np.empty(game.assets), new_moments(min(window, len(game.rounds())), game.assets)
    for t in game.rounds():
        candidates = game.listed
        seasoned(moments.ages, candidates, window, game.cash)
        if keep_risky(candidates, moments.variances, game.cash):
            assign(weights, moments.variances)
            inverse_roots(weights)
            confine(weights, candidates)
        else:
            share_equally(weights, candidates)
        game.play(weights)
        observe(moments, game.observed, t)
