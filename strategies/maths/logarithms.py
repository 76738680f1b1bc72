"""Weights kept as logarithms, so that no run is long or wild enough to lose an asset.

`ln` and `exp` are series without branches or library calls, which lets loops over them be vectorised.
They agree with NumPy to the last two bits.
"""

import math

import numpy as np

from .compiler import compile_lazily, jit
from .vectors import Vector, dot, largest, total, uniform

# ln 2 in two parts; the first has so few bits that its product with an exponent is exact.
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
_LN2_LOW = 1.9082149292705877e-10
_LOG2_E = 1 / math.log(2)
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ATANH = tuple(2 / k for k in range(21, 1, -2))
_EXP = tuple(1 / math.factorial(k) for k in range(13, 1, -1))

# A weight that is not zero stays above e^-600, clear of underflow even after it is multiplied by a relative.
_FLOOR = -600.0


def _horner_in_pairs(coefficients: tuple[float, ...], z: float) -> float:
    """An even number of coefficients, highest first. Two at a time, fewer steps wait on each other."""
    result = coefficients[0] * z + coefficients[1]
    for k in range(2, len(coefficients), 2):
        result = result * (z * z) + (coefficients[k] * z + coefficients[k + 1])
    return result


_polynomial = compile_lazily(_horner_in_pairs, fastmath={"contract"}, forceinline=True)


def _ln(x: float) -> float:
    tiny = x < 1e-300
    bits = np.float64(x * 2.0**100 if tiny else x).view(np.int64)
    exponent = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    series = _polynomial(_ATANH, s * s)
    k = np.float64(np.int32(exponent)) - (100.0 if tiny else 0.0)
    return k * _LN2_HIGH + (2 * s + (s * (s * s) * series + k * _LN2_LOW)) if x > 0 else -np.inf


def _exp(x: float) -> float:
    clipped = x if x > _FLOOR else _FLOOR
    k = np.floor(clipped * _LOG2_E + 0.5)
    r = clipped - k * _LN2_HIGH - k * _LN2_LOW
    series = 1 + (r + r * r * _polynomial(_EXP, r))
    power = np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)
    return series * power if x > -np.inf else 0.0


ln = compile_lazily(_ln, fastmath={"contract"}, forceinline=True)
"""ln x for a finite x ≥ 0."""
exp = compile_lazily(_exp, fastmath={"contract"}, forceinline=True)
"""e^x for x ≤ 700, raised to e^-600 unless x is -∞."""


@jit
def add_logs(sums: Vector, x: Vector, rate: float) -> None:
    """sums += rate · ln x, for a rate ≥ 0. At rate 0 even a zero changes nothing."""
    if rate > 0:
        for i in range(len(sums)):
            sums[i] += rate * ln(x[i])


@jit
def logs(x: Vector) -> Vector:
    result = np.zeros(len(x))
    add_logs(result, x, 1.0)
    return result


@jit
def softmax(log_weights: Vector) -> Vector:
    """Weights in proportion to exp(log_weights); uniform if every one has been ruled out."""
    top = largest(log_weights)
    if top == -np.inf:
        return uniform(len(log_weights))
    weights = np.empty(len(log_weights))
    for i in range(len(weights)):
        weights[i] = exp(log_weights[i] - top)
    scale = 1 / total(weights)
    for i in range(len(weights)):
        weights[i] *= scale
    return weights


def log_wealth_of(growth: Vector) -> Vector:
    """Running log-wealth from each round's growth; -∞ from a ruin on."""
    with np.errstate(divide="ignore"):
        return np.cumsum(np.log(growth), axis=0)


def shortfall(comparator: Vector, log_wealth: Vector) -> Vector:
    """Regret: the comparator's log-wealth less one's own. It is 0 where both are ruined."""
    with np.errstate(invalid="ignore"):
        return np.where(comparator == log_wealth, 0.0, comparator - log_wealth)


@jit
def gradient(out: Vector, weights: Vector, x: Vector) -> None:
    """Write g = x / w·x, the gradient of log-growth. A round of ruin teaches nothing: it counts as flat."""
    growth = dot(weights, x)
    for i in range(len(out)):
        out[i] = x[i] / growth if growth > 0 else 1.0
