"""Forecasts of the next price relatives from the last few prices.

Prices appear only as ratios to the latest one, so no run is long enough to overflow them.
"""

from typing import Annotated

import numpy as np

from ..core import Game, Range
from ..maths import Matrix, Vector, jit, subroutine

Window = Annotated[int, Range(least=2)]
SquaredWindow = Annotated[int, Range(least=2, most=1000)]
"""For a rule that compares each round of its window with each other."""

# The largest ratio of two prices. Its square still fits in a float.
CEILING = 1e100


@jit
def rebound(x: float) -> float:
    """The previous price over the latest. A bankrupt asset cannot come back, so it counts as unmoved."""
    return min(1 / x, CEILING) if x > 0 else 1.0


@jit
def last_price(forecast: Vector, x: Vector) -> None:
    """f = 1/x: the last round will be undone."""
    for i in range(len(x)):
        forecast[i] = rebound(x[i])


@subroutine
def price_trail(game: Game, window: int) -> Matrix:
    """The memory for `moving_average` or `peak`: a row for each round of the window, and three more."""
    return np.zeros((min(window, len(game.rounds())) + 3, game.assets))


@jit
def moving_average(forecast: Vector, trail: Matrix, x: Vector, t: int) -> None:
    """Take in round t. The forecast is the window's mean price over the last price."""
    _slide(forecast, trail, x, t, False)


@jit
def peak(forecast: Vector, trail: Matrix, x: Vector, t: int) -> None:
    """Take in round t. The forecast is the window's highest price over the last price."""
    _slide(forecast, trail, x, t, True)


@jit
def _join(a: float, b: float, highest: bool) -> float:
    return min(max(a, b) if highest else a + b, CEILING)


@jit
def _slide(forecast: Vector, trail: Matrix, x: Vector, t: int, highest: bool) -> None:
    """Sum, or take the highest of, the window's prices in O(N) a round, whatever the window.

    Rounds come in blocks of one window. A window is the end of the last block, whose every suffix is worked
    out once, and the start of this one. Nothing is ever subtracted, so rounding errors do not build up.
    """
    window = len(trail) - 3
    slot = t % window
    # Rows up to `slot` hold this block's rebounds, and those after it the last block's suffixes; row `window`
    # is the empty suffix. `head` covers this block, and `carry` is the last block's final price.
    head, carry = window + 1, window + 2
    if slot == 0:
        _close_block(trail, highest)
    scale = 1.0 if highest else 1 / window
    for i in range(len(x)):
        back = rebound(x[i])
        trail[slot, i] = back
        trail[head, i] = _join(1.0, trail[head, i] * back, highest)
        trail[carry, i] = min(trail[carry, i] * back, CEILING)
    for i in range(len(x)):
        whole = _join(trail[head, i], trail[carry, i] * trail[slot + 1, i], highest)
        # The authors follow the last round until the window is full.
        forecast[i] = x[i] if t < window else scale * whole


@jit
def _close_block(trail: Matrix, highest: bool) -> None:
    window, assets = len(trail) - 3, trail.shape[1]
    head, carry = window + 1, window + 2
    for i in range(assets):
        trail[carry, i] = 1.0
    for slot in range(window - 1, 0, -1):
        for i in range(assets):
            price = trail[carry, i]
            trail[carry, i] = min(price * trail[slot, i], CEILING)
            trail[slot, i] = _join(price, trail[slot + 1, i], highest)
    for i in range(assets):
        trail[head, i], trail[carry, i] = 0.0, 1.0


@jit
def smooth(forecast: Vector, x: Vector, alpha: float) -> None:
    """f ← α + (1-α) f/x: the exponential moving average of prices, over the last price."""
    for i in range(len(x)):
        forecast[i] = min(alpha + (1 - alpha) * forecast[i] * rebound(x[i]), CEILING)
