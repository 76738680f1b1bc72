from typing import Annotated

import numpy as np

from ..core import Game, Range, Strategy, ensemble, mixture, reserve, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import (
    Matrix,
    Vector,
    assign,
    drift,
    inverse_roots,
    jit,
    ln,
    simd,
    slide_moments,
    slide_products,
    sum_trail,
    total,
    unpack,
)
from .predictors import Window
from .steps import scale

# A claim jumps from nothing to a lot at a correlation of 0 and at equal means. These margins keep rounding
# errors from deciding it.
_NO_CORRELATION = 1e-9
_SAME_MEAN = 1e-14


@strategy(compiled=True)
def anticor_window(game: Game, window: Window = 30, drifted: bool = False) -> None:
    """Move money from recent winners to the losers that have been following them.

    Rule: take the log relatives of the last two windows, and let M_ij be the correlation of asset i in the
    earlier with asset j in the later. If i's mean in the later is at least j's, and M_ij > 0, then i has a
    claim on j of M_ij + max(0, -M_ii) + max(0, -M_jj). Each asset shares out its weight by its claims.

    window: the length of each window. Nothing moves before there are two.
    drifted: share out the holdings as the last round left them, not the weights chosen before it.

    Borodin, El-Yaniv and Gogan, Can we learn to beat the best stock, Journal of Artificial Intelligence
    Research 21, 2004.
    """
    width, window = game.assets, min(window, len(game.rounds()))
    size = 2 * window + 1
    reserve(float(width * (width + 4 * size)))
    assets, weights = equal_weights(game, 2 * window)
    products, scratch = np.zeros((width, width)), np.empty((3, width))
    trails = sum_trail(window, window, width), sum_trail(window, window, width)
    # The last rounds' log relatives, and the mean and 1/deviation of the window that each one ends.
    logs, means, scales = np.zeros((size, width)), np.zeros((size, width)), np.zeros((size, width))
    for t in game.rounds():
        now, before = t % size, (t - window) % size
        assets, weights, x = play_eligible(game, assets, weights)
        if drifted:
            drift(weights, weights, eligible(game, assets, x))
        _take_logs(logs[now], x)
        slide_moments(means[now], scales[now], trails, logs[now], t)
        inverse_roots(scales[now])  # Without variance, an asset has no correlation with any other.
        slide_products(products, logs, t, window, window)
        if t + 1 >= 2 * window and len(weights):
            # Only the eligible keep their scale, and so can be claimed on.
            claimable = unpack(eligible(game, assets, scales[now]), assets.listed, width)
            earlier, later = (means[before], scales[before]), (means[now], claimable)
            whole = unpack(weights, assets.listed, width)
            _transfer(whole, products, window, earlier, later, scratch)
            weights = eligible(game, assets, whole)


@ensemble()
def anticor(window: Annotated[int, Range(least=2, most=1000)] = 30, compound: bool = False) -> Strategy:
    """Buy and hold `anticor-window` at every window, since the best one is not known in advance.

    window: the longest window. The experts have windows 2, 3 and so on up to it.
    compound: let `anticor` itself, in place of buy-and-hold, play the market of those experts. As in the
        OLPS toolbox, whose figures are the published ones, both levels then use `drifted=true`.

    Borodin, El-Yaniv and Gogan, Can we learn to beat the best stock, Journal of Artificial Intelligence
    Research 21, 2004.
    """
    experts = [anticor_window(window=length, drifted=compound) for length in range(2, window + 1)]
    return mixture(experts, by=mixture(experts)) if compound else mixture(experts)


@jit
def _take_logs(out: Vector, x: Vector) -> None:
    """A bankrupt asset cannot come back, so it counts as unmoved."""
    for i in range(len(x)):
        out[i] = ln(x[i] if x[i] > 0 else 1.0)


@simd
def _transfer(
    weights: Vector,
    products: Matrix,
    window: int,
    earlier: tuple[Vector, Vector],
    later: tuple[Vector, Vector],
    scratch: Matrix,
) -> None:
    (mean1, scale1), (mean2, scale2) = earlier, later
    reversal, claims, moved = scratch[0], scratch[1], scratch[2]
    assets, each = len(weights), 1 / window
    for i in range(assets):
        reversal[i] = max(0.0, (mean1[i] * mean2[i] - products[i, i] * each) * scale1[i] * scale2[i])
        moved[i] = 0.0
    for i in range(assets):
        if weights[i] == 0:
            continue
        a, b, own, level = scale1[i] * each, scale1[i] * mean1[i], reversal[i], mean2[i] + _SAME_MEAN
        claimed = 0.0
        for j in range(assets):
            correlation = (a * products[i, j] - b * mean2[j]) * scale2[j]
            claim = correlation + own + reversal[j]
            claim = claim if (correlation > _NO_CORRELATION) & (mean2[j] <= level) else 0.0
            claims[j] = claim
            claimed += claim
        if claimed > 0:
            share = weights[i] / claimed
            for j in range(assets):
                moved[j] += share * claims[j]
        else:
            moved[i] += weights[i]
    assign(weights, moved)
    scale(weights, 1 / total(weights))
