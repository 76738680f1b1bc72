"""Compare the latest window of rounds with each earlier one, and pick the rounds that followed its likes.

A window is `window` × N relatives, taken as one vector. Score s is about the window that starts at round s,
and so about round s + window, which followed it. The experts of one window pick nested sets of rounds, so
each starts its search from its neighbour's weights.
"""

import math

import numpy as np

from ..maths import Indices, Mask, Matrix, Vector, jit, simd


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


@jit
def narrow(rows: Indices, scores: Vector, least: float, most: float, window: int) -> Indices:
    """Those of `rows` that followed a window whose score lies in this range. `rows` is used up."""
    count = 0
    for j in range(len(rows)):
        score = scores[np.uint64(rows[j] - window)]
        rows[np.uint64(count)] = rows[j]
        count += (least <= score) & (score <= most)
    return rows[:count]


@jit
def nearest(distances: Vector, counts: Indices, window: int) -> Indices:
    """Rounds in an order in which, for each count, that many at the front followed the nearest windows.

    Among equals the earlier comes first. It is a radix sort that refines only the groups that a count cuts.
    """
    size, keys = len(distances), distances.view(np.int64)  # Floats from 0 up sort as their bits do.
    order, spare, edges = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size + 1, np.bool_)
    for s in range(size):
        order[s], edges[s] = s, s == 0
    edges[size] = True
    for count in counts:
        while count < size and not edges[count]:
            start = stop = count
            while not edges[start]:
                start -= 1
            while not edges[stop]:
                stop += 1
            if not _split(keys, order[start:stop], spare, edges[start:stop]):
                break
    for s in range(size):
        order[s] += window
    return order


@jit
def _split(keys: Indices, group: Indices, spare: Indices, edges: Mask) -> bool:
    """Sort a group into bands by key, and mark where each starts. False if its keys are all the same."""
    low = high = keys[group[0]]
    for j in range(len(group)):
        spare[j] = group[j]
        low, high = min(low, keys[group[j]]), max(high, keys[group[j]])
    shift = 0
    while (high - low) >> shift > len(group) // 4 + 1:
        shift += 1
    starts = np.empty(((high - low) >> shift) + 2, np.int64)
    for band in range(len(starts)):
        starts[band] = 0
    for j in range(len(group)):
        starts[((keys[spare[j]] - low) >> shift) + 1] += 1
    for band in range(1, len(starts) - 1):
        starts[band] += starts[band - 1]
        edges[starts[band]] = True
    for j in range(len(group)):
        band = (keys[spare[j]] - low) >> shift
        group[starts[band]] = spare[j]
        starts[band] += 1
    return bool(low < high)
