import numpy as np

from ..core import Game, NonNegative, strategy
from ..listed import eligible, equal_weights, play_eligible
from .predictors import Window, peak, price_trail
from .steps import stride


@strategy(compiled=True)
def ppt(game: Game, window: Window = 5, epsilon: NonNegative = 100.0) -> None:
    """Peak price tracking: bet that each price returns to its recent high.

    Rule: w ← proj(w + ε (f - f̄)/‖f - f̄‖), with f the highest of the last prices over the last price. As in
    the authors' code, f = x for the first `window` rounds.

    window: how many prices the high is taken from.
    epsilon: the length ε of each step.

    Lai, Dai, Ren and Huang, A peak price tracking-based learning system for portfolio selection, IEEE
    Transactions on Neural Networks and Learning Systems 29, 2018.
    """
    assets, weights = equal_weights(game, window)
    forecast, trail = np.empty(game.assets), price_trail(game, window)
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        peak(forecast, trail, x, t)
        stride(weights, eligible(game, assets, forecast), epsilon)
