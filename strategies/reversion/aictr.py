import math

import numpy as np

from ..core import Fraction, Game, NonNegative, Positive, strategy
from ..listed import equal_weights, play_eligible
from ..maths import Matrix, Vector, assign, combine, dot, jit, pack, pack_rows, project
from .predictors import Window, moving_average, peak, price_trail, smooth
from .steps import stride

_TRENDS = 3


@strategy(compiled=True)
def aictr(
    game: Game,
    window: Window = 5,
    epsilon: NonNegative = 1000.0,
    alpha: Fraction = 0.5,
    variance: Positive = 0.0025,
) -> None:
    """Adaptive input and composite trend representation: blend three forecasts around the safest of late.

    Rule: the forecasts f_l are those of `olmar-ema`, `olmar` and `ppt`, and c_l = proj(f_l). The leader is
    the one whose worst growth c_l·x in the window is highest, and the first of equals. With
    f = Σ f_l exp(-‖c_l - c_leader‖² / 2σ²), w ← proj(w + ε (f - f̄)/‖f - f̄‖).

    window: how many prices the mean and the high are taken from, and how many rounds choose the leader.
    epsilon: the length ε of each step.
    alpha: the weight of the last price in the exponential average.
    variance: σ². The smaller, the more the leader counts.

    Lai, Dai, Ren and Huang, Radial basis functions with adaptive input and composite trend representation
    for portfolio selection, IEEE Transactions on Neural Networks and Learning Systems 29, 2018.
    """
    assets, weights = equal_weights(game, window)
    forecasts, means, peaks = (
        np.ones((_TRENDS, game.assets)),
        price_trail(game, window),
        price_trail(game, window),
    )
    growth, portfolios = (
        np.empty((min(window, len(game.rounds())), _TRENDS)),
        np.empty((_TRENDS, game.assets)),
    )
    _project_each(portfolios, pack_rows(forecasts, assets.listed))
    for t in game.rounds():
        before = assets.listed
        assets, weights, x = play_eligible(game, assets, weights)
        earned = pack(x, before)
        for k in range(_TRENDS):
            growth[t % window, k] = dot(earned, portfolios[k])
        smooth(forecasts[0], x, alpha)
        moving_average(forecasts[1], means, x, t)
        peak(forecasts[2], peaks, x, t)
        trends = pack_rows(forecasts, assets.listed)
        _project_each(portfolios, trends)
        stride(weights, _blend(trends, portfolios, _leader(growth[: t + 1]), variance), epsilon)


@jit
def _project_each(portfolios: Matrix, trends: Matrix) -> None:
    """Each portfolio takes as much of its row as there are assets."""
    for k in range(_TRENDS):
        portfolio = portfolios[k, : trends.shape[1]]
        assign(portfolio, trends[k])
        project(portfolio)


@jit
def _leader(growth: Matrix) -> int:
    leader, highest = 0, -math.inf
    for k in range(_TRENDS):
        worst = math.inf
        for t in range(len(growth)):
            worst = min(worst, growth[t, k])
        if worst > highest:
            leader, highest = k, worst
    return leader


@jit
def _blend(trends: Matrix, portfolios: Matrix, leader: int, variance: float) -> Vector:
    influence, forecast = np.empty(_TRENDS), np.empty(trends.shape[1])
    for k in range(_TRENDS):
        distance = 0.0
        for i in range(len(forecast)):
            distance += (portfolios[k, i] - portfolios[leader, i]) ** 2
        influence[k] = math.exp(-distance / (2 * variance))
    combine(trends, influence, forecast)
    return forecast
