from typing import Annotated

import numpy as np

from ..core import Game, Range, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import Vector, jit, ln, project, simd, total
from .predictors import Window, peak, price_trail
from .steps import scale

Setting = Annotated[float, Range(least=1e-9, most=1e9)]

# The iteration is far from converged when it stops, so these are part of the strategy.
_PRECISION, _MOST_PASSES = 1e-4, 10_000


@strategy(compiled=True)
def sspo(
    game: Game,
    window: Window = 5,
    penalty: Setting = 0.5,
    gamma: Setting = 0.01,
    eta: Setting = 0.005,
    zeta: Setting = 500.0,
) -> None:
    """Short-term sparse portfolio optimisation: hold the few assets that are furthest below their high.

    Rule: with `ppt`'s forecast f and s = 1 + 1.1 ln f, seek the z that maximises s·z - λ ‖z‖₁ with Σz = 1,
    by the alternating direction method of multipliers from z = w. As in the authors' code, it stops when
    Σz is within 1e-4 of 1, or after 10,000 passes. Then w = proj(ζ z).

    window: how many prices the high is taken from.
    penalty: λ.
    gamma: how far each pass shrinks z towards 0.
    eta: the step of the multiplier, and the weight of (Σz - 1)².
    zeta: ζ. The larger, the fewer assets are held.

    Lai, Yang, Fang and Wu, Short-term sparse portfolio optimization based on alternating direction method
    of multipliers, JMLR 19, 2018.
    """
    assets, weights = equal_weights(game, window)
    forecast, trail = np.empty(game.assets), price_trail(game, window)
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        peak(forecast, trail, x, t)
        _seek(weights, eligible(game, assets, forecast), penalty / gamma, gamma, eta)
        scale(weights, zeta)
        project(weights)


@jit
def _seek(z: Vector, forecast: Vector, tension: float, gamma: float, eta: float) -> None:
    """Each pass solves (a I + η 11ᵀ) z = a g + (η - ρ) 1 + s, where a = λ/γ and g is the last z, shrunk.

    The solution is g + s/a plus one number for all the assets, which follows from the sums.
    """
    pulls = np.empty(len(z))
    for i in range(len(z)):
        pulls[i] = (1 + 1.1 * ln(forecast[i] if forecast[i] > 0 else 1.0)) / tension
    count, pulled, held, rho = len(z), total(pulls), total(z), 0.0
    shift, each = 0.0, 1 / (tension + eta * count)
    for done in range(1, _MOST_PASSES + 1):
        shift = (eta * (1 - held - pulled) - rho) * each
        excess = held + pulled + count * shift - 1
        if abs(excess) < _PRECISION or done == _MOST_PASSES:
            break
        held, rho = _shrink(z, pulls, shift, gamma), rho + eta * excess
    for i in range(count):
        z[i] += pulls[i] + shift


@simd
def _shrink(g: Vector, pulls: Vector, shift: float, gamma: float) -> float:
    held = 0.0
    for i in range(len(g)):
        z = g[i] + pulls[i] + shift
        low = z if z > -gamma else -gamma
        g[i] = z - (low if low < gamma else gamma)
        held += g[i]
    return held
