import numpy as np

from ..core import Count, Game, NonNegative, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import slide_sum, sum_trail
from .steps import scale, toward


@strategy(compiled=True)
def wmamr(game: Game, window: Count = 5, epsilon: NonNegative = 0.5) -> None:
    """Weighted moving average mean reversion: PAMR on the mean of the last few rounds.

    Rule: w ← proj(w - max(0, w·m - ε) / ‖m - m̄‖² × (m - m̄)), with m the mean of the last relatives.

    window: how many rounds are averaged, or all while there are fewer. 1 is PAMR.
    epsilon: the growth ε above which the weights move.

    Gao and Zhang, Weighted moving average passive aggressive algorithm for online portfolio selection, 2013.
    """
    assets, weights = equal_weights(game, window)
    recent, trail = np.empty(game.assets), sum_trail(window, len(game.rounds()), game.assets)
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        slide_sum(recent, trail, x, t)
        scale(recent, -1 / min(t + 1, window))
        toward(weights, eligible(game, assets, recent), -epsilon)
