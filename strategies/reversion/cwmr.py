import math
from typing import Literal

import numpy as np

from ..core import Game, NonNegative, Positive, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import Vector, dot, jit, move, simd, store, total
from .steps import NOISE, scale


@strategy(compiled=True)
def cwmr(
    game: Game, phi: Positive = 2.0, epsilon: NonNegative = 0.5, variant: Literal["var", "stdev"] = "var"
) -> None:
    """Confidence weighted mean reversion: PAMR with a variance for each weight, which scales its steps.

    Rule: change the Gaussian N(w, Σ) as little as makes w·x + φ xᵀΣx ≤ ε. That is w ← proj(w - λ Σ (x - x̄)),
    with x̄ weighted by Σ. Σ is diagonal, starts at I/N², and is rescaled to trace 1/N after each round.

    phi: the confidence φ, a quantile of the normal distribution.
    epsilon: the growth ε above which the weights move.
    variant: var is the rule above; stdev puts √(xᵀΣx) in the constraint.

    Li, Hoi, Zhao and Gopalkrishnan, Confidence weighted mean reversion strategy for online portfolio
    selection, ACM Transactions on Knowledge Discovery from Data 7, 2013.
    """
    assets, weights = equal_weights(game, 1)
    variances, scratch = np.empty(game.assets), np.empty(game.assets)
    each = 1 / max(len(weights), 1)
    for i in range(game.assets):
        variances[i] = each * each
    stdev = len(variant) == len("stdev")  # Comparing the strings would take Numba seconds to compile.
    for _ in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        x, sigma = eligible(game, assets, x), eligible(game, assets, variances)
        direction = scratch[: len(x)]
        v, s = _moments(direction, sigma, x)
        if s > NOISE**2 * v:
            excess = dot(weights, x) - epsilon
            step, gain = _solve_stdev(excess, v, s, phi) if stdev else _solve_var(excess, v, s, phi)
            if 0 < step < math.inf:
                move(weights, direction, step)
                _sharpen(sigma, x, gain)
                store(variances, sigma, assets.listed)


@simd
def _moments(direction: Vector, sigma: Vector, x: Vector) -> tuple[float, float]:
    """Write -Σ (x - x̄), and return V = xᵀΣx and S = (x - x̄)ᵀ Σ (x - x̄)."""
    mean, v, s = dot(sigma, x) / total(sigma), 0.0, 0.0
    for i in range(len(x)):
        direction[i] = sigma[i] * (mean - x[i])
        v += sigma[i] * x[i] * x[i]
        s += direction[i] * (mean - x[i])
    return v, s


@jit
def _solve_var(excess: float, v: float, s: float, phi: float) -> tuple[float, float]:
    """The λ that solves excess - λS + φV/(1 + 2λφV) = 0, and the gain in precision, 2λφ."""
    risk = phi * v
    b = s - 2 * risk * excess
    root = math.sqrt((s + 2 * risk * excess) ** 2 + 8 * risk**2 * s)
    # Two forms of the larger root, each free of cancellation on its side.
    step = (root - b) / (4 * risk * s) if b < 0 else 2 * (excess + risk) / (root + b)
    return step, 2 * step * phi


@jit
def _solve_stdev(excess: float, v: float, s: float, phi: float) -> tuple[float, float]:
    """The λ that solves excess - λS + φu = 0, where u² + λφVu = V, and the gain in precision, λφ/u."""
    risk = phi**2 * v
    a, b = s * (s + risk), excess * (s + risk / 2)
    root = math.sqrt((excess * risk / 2) ** 2 + a * risk)
    step = (root + b) / a if b > 0 else (risk - excess**2) / (root - b)
    pull = step * phi
    return step, pull * (pull + math.sqrt(pull**2 + 4 / v)) / 2


@jit
def _sharpen(sigma: Vector, x: Vector, gain: float) -> None:
    """Σ⁻¹ ← Σ⁻¹ + gain · diag(x²), then rescale. The limits keep Σ finite and positive."""
    gain = min(gain, 1e200)
    for i in range(len(x)):
        sigma[i] = max(sigma[i] / (1 + gain * sigma[i] * x[i] * x[i]), 1e-250)
    scale(sigma, 1 / (len(x) * total(sigma)))
