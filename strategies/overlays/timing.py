"""Overlays that take less risk when the recent past says so. What they sell stays in cash."""

import math
from typing import Annotated

import numpy as np

from ..core import Game, Positive, Range, strategy
from ..maths import Matrix, Vector, dot, jit, slide_sum, sum_trail
from .exposure import at_risk

Window = Annotated[int, Range(least=2, most=100_000)]


@strategy(compiled=True, margin=True, warm_up="window")
def vol_target(game: Game, target: Positive = 0.1, window: Window = 63, most: Positive = 1.0) -> None:
    """Scale the proposal so that its recent volatility would have been the target.

    Rule: w = p × min(most, target / σ), where σ is the yearly standard deviation of p's returns, had it been
    kept through the window. Until there are two returns, the scale is min(most, 1).

    target: the yearly volatility, such as 0.1 for 10%.
    window: how many of the latest rounds count.
    most: the largest scale. Above 1 it borrows in calm times.

    Moreira and Muir, Volatility-managed portfolios, Journal of Finance 72, 2017.
    """
    window = min(window, len(game.rounds()))
    returns, years = np.zeros((window, game.assets)), np.zeros(window)
    for t in game.rounds():
        weights, before, scale = at_risk(game), game.elapsed, 1.0
        if t >= 2:
            scale = target / max(_volatility(weights, returns[:t], years[:t]), 1e-300)
        game.play(min(scale, most) * weights)
        _note_returns(returns[t % window], game.observed)
        years[t % window] = game.elapsed - before


@jit
def _note_returns(returns: Vector, x: Vector) -> None:
    for i in range(len(x)):
        returns[i] = 0.0 if np.isnan(x[i]) else min(x[i] - 1, 1e50)


@jit
def _volatility(weights: Vector, returns: Matrix, years: Vector) -> float:
    mean = squares = span = 0.0
    for t in range(len(returns)):
        step = dot(weights, returns[t]) - mean
        mean += step / (t + 1)
        squares += step * step * t / (t + 1)
        span += years[t]
    return math.sqrt(squares / (len(returns) - 1) * len(returns) / span)


@strategy(compiled=True, margin=True, warm_up="window")
def trend_filter(game: Game, window: Window = 200) -> None:
    """Keep a long position only while its price is at or above its moving average, and a short one below.

    window: how many of the latest closes are averaged, or as many as the asset has.

    Faber, A quantitative approach to tactical asset allocation, Journal of Wealth Management 9, 2007.
    """
    prices, closes, sums = np.zeros(game.assets), np.zeros(game.assets), np.empty(game.assets)
    trail = sum_trail(window, len(game.rounds()), game.assets)
    for t in game.rounds():
        weights, priced, x = at_risk(game), game.priced, game.observed
        for i in range(game.assets):
            prices[i] = prices[i] * x[i] if not np.isnan(x[i]) else 1.0 * priced[i]
            closes[i] = min(closes[i] + priced[i], window)
        slide_sum(sums, trail, prices, t)
        for i in range(game.assets):
            rising = prices[i] * closes[i] >= sums[i] * (1 - 1e-12)
            weights[i] = weights[i] if rising == (weights[i] > 0) else 0.0
        game.play(weights)
