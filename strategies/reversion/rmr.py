import numpy as np

from ..core import Game, NonNegative, strategy
from ..maths import Matrix, Vector, combine, jit, largest, simd, uniform
from .median import column_medians, l1_median
from .predictors import CEILING, Window, rebound
from .steps import toward


@strategy(compiled=True)
def rmr(game: Game, window: Window = 5, epsilon: NonNegative = 5.0) -> None:
    """Robust median reversion: OLMAR with the L1-median of recent prices, which outliers barely move.

    Rule: OLMAR's step towards f, the L1-median of the last price vectors over the last price. As in the
    authors' code, every price is 1 after round 1, and f = x for the first `window` rounds. The median is
    sought as they seek it: by at most 200 of Weiszfeld's steps, from each asset's own median.

    window: how many price vectors the median is taken of.
    epsilon: the growth ε asked of the forecast.

    Huang, Zhou, Li, Hoi and Zhou, Robust median reversion strategy for on-line portfolio selection,
    IJCAI 2013.
    """
    window = min(window, len(game.rounds()))
    weights, forecast = uniform(game.assets), np.empty(game.assets)
    prices = np.ones(game.assets)
    recent, ordered = np.ones((window, game.assets)), np.empty((window, game.assets))
    squares, shares, scratch = np.zeros((window, window)), np.empty(window), np.empty((window + 1, window))
    for t in game.rounds():
        x = game.play(weights)
        if t > 0:
            _advance(prices, recent, squares, x, t % window)
        if t < window:
            toward(weights, x, epsilon)
        else:
            column_medians(forecast, recent, ordered)
            _distances(shares, prices, recent, forecast)
            l1_median(shares, squares, scratch)
            combine(recent, shares, forecast)
            toward(weights, forecast, epsilon)


@jit
def _advance(prices: Vector, recent: Matrix, squares: Matrix, x: Vector, slot: int) -> None:
    """Move on a round. So that nothing overflows, `prices` are in units of the highest.

    `recent` holds the window's prices as ratios to the last, and `squares` their squared distances.
    """
    for i in range(len(x)):
        prices[i] *= min(x[i], CEILING) if x[i] > 0 else 1.0
    change = 1 / max(largest(prices), 1 / CEILING)
    for i in range(len(x)):
        prices[i] = max(prices[i] * change, 1 / CEILING)
        recent[slot, i] = rebound(x[i])
    for k in range(len(recent)):
        if k != slot:
            for i in range(len(x)):
                recent[k, i] = min(recent[k, i] * recent[slot, i], CEILING)
    for i in range(len(x)):
        recent[slot, i] = 1.0
    for j in range(len(recent)):
        for k in range(len(recent)):
            squares[j, k] = min(squares[j, k] * change**2, CEILING**2)
    _distances(squares[slot], prices, recent, recent[slot])
    for k in range(len(recent)):
        squares[k, slot] = squares[slot, k]


@simd
def _distances(squares: Vector, prices: Vector, recent: Matrix, point: Vector) -> None:
    """The squared distance in price from each recent vector to a point, which is also given as ratios."""
    for k in range(len(recent)):
        square = 0.0
        for i in range(len(prices)):
            square += (prices[i] * (recent[k, i] - point[i])) ** 2
        squares[k] = square
