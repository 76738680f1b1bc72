"""Reductions that use the processor's vector units. Under Numba, `@`, `.sum()` and `.max()` are slower."""

import numpy as np
from numpy.typing import NDArray

from .compiler import jit, simd

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Mask = NDArray[np.bool_]


@jit
def uniform(size: int) -> Vector:
    weights = np.empty(size)
    for i in range(size):
        weights[i] = 1 / size
    return weights


@simd
def total(v: Vector) -> float:
    result = 0.0
    for i in range(len(v)):
        result += v[i]
    return result


@simd
def dot(u: Vector, v: Vector) -> float:
    result = 0.0
    for i in range(len(u)):
        result += u[i] * v[i]
    return result


@jit
def assign(out: Vector, v: Vector) -> None:
    """`out[:] = v`, which in that form takes Numba seconds to compile."""
    for i in range(len(out)):
        out[i] = v[i]


@jit
def _ordered(bits: np.int64) -> np.int64:
    """Map a float's bits to an integer that sorts as the float does, and back."""
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)


@jit
def largest(v: Vector) -> float:
    # A maximum of integers is vectorised; one of floats is not, unless NaN is assumed away.
    best = _ordered(np.float64(-np.inf).view(np.int64))
    for i in range(len(v)):
        best = max(best, _ordered(np.float64(v[i]).view(np.int64)))
    return np.int64(_ordered(best)).view(np.float64)


@jit
def position(v: Vector, value: float) -> int:
    """The first index that holds `value`; with `largest`, a quick argmax."""
    for i in range(len(v)):
        if v[i] == value:
            return i
    return 0


@jit
def drift(out: Vector, weights: Vector, x: Vector) -> float:
    """Write what `weights` become after a round `x` without trading, and return the growth w·x.

    This is also Bayes' rule, with likelihoods `x`. After ruin the weights stay as they were.
    """
    growth = dot(weights, x)
    if growth > 0:
        scale = 1 / max(growth, 1e-308)
        if out.ctypes.data == weights.ctypes.data:  # The other loop would not be vectorised then.
            for i in range(len(out)):
                out[i] = out[i] * x[i] * scale
        else:
            for i in range(len(out)):
                out[i] = weights[i] * x[i] * scale
    else:
        assign(out, weights)
    return growth


@simd
def reallocate(weights: Vector, listed: Mask) -> None:
    """Move the weight on unlisted assets to the other holdings, in proportion.

    Longs go to longs, or equally to the listed assets if there are none. Shorts go to shorts, or are closed.
    This is the rule of specialists: Freund, Schapire, Singer and Warmuth, STOC 1997.
    """
    long = short = stranded_long = stranded_short = 0.0
    count = 0
    for i in range(len(weights)):
        kept = weights[i] if listed[i] else 0.0
        long += max(kept, 0.0)
        short += min(kept, 0.0)
        stranded_long += 0.0 if listed[i] else max(weights[i], 0.0)
        stranded_short += 0.0 if listed[i] else min(weights[i], 0.0)
        count += listed[i]
    if stranded_long == 0 and stranded_short == 0:
        return
    equal = stranded_long / max(count, 1) if long == 0 else 0.0
    for i in range(len(weights)):
        side, stranded = (long, stranded_long) if weights[i] > 0 else (short, stranded_short)
        share = weights[i] / side * (side + stranded) if weights[i] != 0 else 0.0
        weights[i] = share + equal if listed[i] else 0.0


@jit
def reallocate_rows(weights: Matrix, listed: Mask) -> None:
    for t in range(len(weights)):
        reallocate(weights[t], listed[t])
