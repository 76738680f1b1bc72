"""How the latest window of rounds compares with each earlier one.

A window is `window` × N relatives, taken as one vector. Entry s of every result is about the window that
starts at round s, and so about round s + window, which followed it.
"""

import math

import numpy as np

from ..maths import Matrix, Vector, jit, simd


@jit
def new_gaps(rounds: int, window: int) -> Matrix:
    """Room for the squared distances from each of the last `window` rounds to every round before it."""
    return np.empty((window if window < rounds else 0, rounds))


@jit
def squared_distances(history: Matrix, gaps: Matrix) -> Vector:
    """From the latest window to each earlier one; empty until there are two. Call it in every round.

    Only the newest round has to be measured against the past: `gaps` remembers the rest of its window.
    """
    seen, window = len(history), len(gaps)
    if seen == 0 or window == 0:
        return np.empty(0)
    _measure(history, gaps[(seen - 1) % window])
    distances = np.empty(seen - window if seen > window + 1 else 0)
    for k in range(window):
        row = gaps[(seen + k) % window, k:]
        for s in range(len(distances)):
            distances[s] = distances[s] + row[s] if k else row[s]
    return distances


@simd
def _measure(history: Matrix, gaps: Vector) -> None:
    newest = len(history) - 1
    for t in range(newest):
        gap = 0.0
        for i in range(history.shape[1]):
            difference = history[t, i] - history[newest, i]
            gap += difference * difference
        gaps[t] = gap


@jit
def correlations(history: Matrix, window: int, distances: Vector, means: Vector, spreads: Vector) -> Vector:
    """Of the latest window with each earlier one, and 0 where either is flat. Call it in every round.

    `means` and `spreads` remember each window's mean return, and its distance from its mean. With them,
    the law of cosines turns a squared distance into a correlation.
    """
    result = np.empty(len(distances))
    latest, length = len(history) - window, window * history.shape[1]
    if latest < 0:
        return result
    # Measured from one of its own entries, a flat window has a spread of exactly 0.
    origin, offset, squares = history[latest, 0], 0.0, 0.0
    for t in range(latest, len(history)):
        for i in range(history.shape[1]):
            offset += history[t, i] - origin
            squares += (history[t, i] - origin) * (history[t, i] - origin)
    mean, spread = origin - 1 + offset / length, math.sqrt(max(squares - offset * offset / length, 0.0))
    means[latest], spreads[latest] = mean, spread
    for s in range(len(result)):
        centred = distances[s] - length * (means[s] - mean) * (means[s] - mean)
        product = 2 * spread * spreads[s]
        result[s] = (spread * spread + spreads[s] * spreads[s] - centred) / product if product > 0 else 0.0
    return result
