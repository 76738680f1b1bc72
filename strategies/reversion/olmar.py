import numpy as np

from ..core import Fraction, Game, NonNegative, strategy
from ..listed import eligible, equal_weights, play_eligible
from .predictors import Window, moving_average, price_trail, smooth
from .steps import toward


@strategy(compiled=True)
def olmar(game: Game, window: Window = 5, epsilon: NonNegative = 10.0) -> None:
    """Online moving average reversion: bet that prices return to their recent mean.

    Rule: w ← proj(w + max(0, ε - w·f) / ‖f - f̄‖² × (f - f̄)), with f the mean of the last prices over the
    last price. As in the authors' code, round 1 changes nothing, and f = x for the first `window` rounds.

    window: how many prices are averaged.
    epsilon: the growth ε asked of the forecast. Well above 1, nearly everything goes on one asset.

    Li and Hoi, On-line portfolio selection with moving average reversion, ICML 2012.
    """
    assets, weights = equal_weights(game, window)
    forecast, trail = np.empty(game.assets), price_trail(game, window)
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        moving_average(forecast, trail, x, t)
        if t > 0:
            toward(weights, eligible(game, assets, forecast), epsilon)


@strategy(compiled=True)
def olmar_ema(game: Game, alpha: Fraction = 0.5, epsilon: NonNegative = 10.0) -> None:
    """OLMAR with an exponential moving average of prices.

    Rule: f ← α + (1-α) f/x from f = 1, then OLMAR's step towards f.

    alpha: the weight α of the last price in the average.
    epsilon: the growth ε asked of the forecast.

    Li, Hoi, Sahoo and Liu, Moving average reversion strategy for on-line portfolio selection, Artificial
    Intelligence 222, 2015.
    """
    assets, weights = equal_weights(game, 1)
    forecast = np.ones(game.assets)
    for _ in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        smooth(forecast, x, alpha)
        toward(weights, eligible(game, assets, forecast), epsilon)
