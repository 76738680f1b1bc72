"""Work on some of the assets as if there were no others.

Sums over packed vectors round the same way whatever else the market has, which a mask cannot promise. Where
all the assets are wanted, nothing is copied: the result is the vector itself.
"""

import numpy as np
from numpy.typing import NDArray

from .compiler import jit
from .vectors import Mask, Matrix, Vector

Indices = NDArray[np.int64]


@jit
def positions(mask: Mask) -> Indices:
    """Where the mask is true, in order."""
    found, count = np.empty(len(mask), np.int64), 0
    for i in range(len(mask)):
        found[np.uint64(count)] = i
        count += mask[i]
    return found[:count]


@jit
def pack(v: Vector, assets: Indices) -> Vector:
    """v[assets]."""
    if len(assets) == len(v):
        return v
    packed = np.empty(len(assets))
    for k in range(len(assets)):
        packed[k] = v[np.uint64(assets[k])]
    return packed


@jit
def pack_rows(table: Matrix, assets: Indices) -> Matrix:
    """table[:, assets]."""
    if len(assets) == table.shape[1]:
        return table
    packed = np.empty((len(table), len(assets)))
    for row in range(len(table)):
        for k in range(len(assets)):
            packed[row, k] = table[row, np.uint64(assets[k])]
    return packed


@jit
def store(v: Vector, packed: Vector, assets: Indices) -> None:
    """v[assets] = packed, for a vector that came from `pack`."""
    if len(assets) < len(v):
        for k in range(len(assets)):
            v[np.uint64(assets[k])] = packed[k]


@jit
def unpack(packed: Vector, assets: Indices, size: int) -> Vector:
    """Weights on these assets as weights on all `size`. If there are none, the weights are equal."""
    if len(assets) == size:
        return packed
    v = np.empty(size)
    for i in range(size):
        v[i] = 0.0 if len(assets) else 1 / size
    for k in range(len(assets)):
        v[np.uint64(assets[k])] = packed[k]
    return v
