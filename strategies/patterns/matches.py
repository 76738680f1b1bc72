"""Pick the past rounds that followed a window like the latest.

The experts of one window pick nested sets of rounds, so each starts its search from its neighbour's weights.
"""

import numpy as np

from ..maths import Indices, Mask, Vector, jit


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
