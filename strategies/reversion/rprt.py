import numpy as np

from ..core import Game, NonNegative, Positive, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import Vector, jit, move, total
from .predictors import CEILING, Window, moving_average, price_trail, rebound
from .steps import step_size


@strategy(compiled=True)
def rprt(game: Game, window: Window = 5, epsilon: NonNegative = 50.0, theta: Positive = 0.8) -> None:
    """Reweighted price relative tracking: a moving average whose rate adapts to each asset.

    Rule: γ = θx/(θx + φ) and φ ← γ + (1-γ) φ/x, from φ = 1. Then w ← proj(w + τ f (φ - φ̄)), entry by entry,
    with τ = max(0, ε - w·φ)/‖φ - φ̄‖² and OLMAR's forecast f.

    window: how many prices f averages.
    epsilon: the growth ε asked of the forecast φ.
    theta: the weight θ of the last round against the forecast so far.

    Lai, Yang, Fang and Wu, Reweighted price relative tracking system for automatic portfolio optimization,
    IEEE Transactions on Systems, Man, and Cybernetics: Systems, 2018.
    """
    assets, weights = equal_weights(game, window)
    phi, forecast, trail = np.ones(game.assets), np.empty(game.assets), price_trail(game, window)
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        _reweight(phi, x, theta)
        moving_average(forecast, trail, x, t)
        direction, tracked = eligible(game, assets, forecast), eligible(game, assets, phi)
        _times_deviation(direction, tracked)
        move(weights, direction, step_size(weights, tracked, epsilon, 0.0))


@jit
def _reweight(phi: Vector, x: Vector, theta: float) -> None:
    for i in range(len(x)):
        ratio = phi[i] * rebound(x[i])
        gamma = theta / (theta + ratio)
        phi[i] = min(gamma + (1 - gamma) * ratio, CEILING)


@jit
def _times_deviation(forecast: Vector, phi: Vector) -> None:
    mean = total(phi) / len(phi)
    for i in range(len(phi)):
        forecast[i] *= phi[i] - mean
