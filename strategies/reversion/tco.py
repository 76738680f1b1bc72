import numpy as np

from ..core import Count, Game, NonNegative, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import Vector, dot, drift, jit, move, total
from .predictors import CEILING, last_price, moving_average, price_trail


@strategy(compiled=True)
def tco(game: Game, eta: NonNegative = 10.0, window: Count = 1, penalty: NonNegative = 10.0) -> None:
    """Transaction cost optimisation: mean reversion that skips the trades too small to repay their cost.

    Rule: from the drifted weights h and a forecast f, let v = f/(h·f). Shrink each entry of v - v̄ towards
    0 by λ = penalty × the cost rate, add η times the result to h, and project.

    eta: the step size η.
    window: 1 forecasts f = 1/x (the paper's TCO1); more takes OLMAR's forecast (TCO2).
    penalty: the threshold λ, in multiples of the cost rate.

    Li, Wang, Huang and Hoi, Transaction cost optimization for online portfolio selection, Quantitative
    Finance 18, 2018.
    """
    assets, weights = equal_weights(game, window)
    forecast, trail = np.empty(game.assets), price_trail(game, window)
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        drift(weights, weights, eligible(game, assets, x))
        if window == 1:
            last_price(forecast, x)
        else:
            moving_average(forecast, trail, x, t)
        f = eligible(game, assets, forecast)
        growth = dot(weights, f)
        if growth > 0:
            _shrink(f, min(1 / growth, CEILING), penalty * game.cost)
            move(weights, f, eta)


@jit
def _shrink(forecast: Vector, rate: float, threshold: float) -> None:
    """Replace f by rate · (f - f̄), soft-thresholded."""
    mean = total(forecast) / len(forecast)
    for i in range(len(forecast)):
        trade = rate * (forecast[i] - mean)
        forecast[i] = trade - min(max(trade, -threshold), threshold)
