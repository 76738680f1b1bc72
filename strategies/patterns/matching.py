"""Compare the latest window of rounds with each earlier one, and pick the rounds that followed its likes.

A window is `window` × N relatives, taken as one vector. Score s is about the window that starts at round s,
and so about round s + window, which followed it. The experts of one window pick nested sets of rounds, so
each starts its search from its neighbour's weights.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from ..core import Game, Range, reserve
from ..listed import Eligible, carry, next_eligible, or_else
from ..maths import (
    Indices,
    Mask,
    Matrix,
    Vector,
    assign,
    jit,
    log_optimal,
    pack,
    positions,
    simd,
    subroutine,
    unpack,
)

Experts = Annotated[int, Range(least=1, most=100)]
"""How many values one parameter of a family of experts takes."""

# What is summed for two rounds a and b, over the assets that were listed in both. They are returns, x - 1.
_SQUARED_GAP, _COUNT, _A, _B, _AA, _BB = range(6)


class Past(NamedTuple):
    """Room for every round, filled in as they are played."""

    relatives: Matrix
    """Real ones. An asset without a price abstains, as in the game: it has the mean growth of the experts."""
    listed: Mask
    sums: np.ndarray
    """For each of the last `window` rounds, in a ring: the six sums with every round before it."""
    measured: Indices
    """Its one entry counts the rounds that have all six. Until the market's first gap, one is enough."""


@subroutine
def new_past(game: Game, window: int) -> Past:
    rounds = len(game.rounds())
    window = window if window < rounds else 0
    reserve(float(rounds * (6 * window + game.assets)))
    shape, measured = (rounds, game.assets), np.empty(1, np.int64)
    measured[0] = 0
    return Past(np.empty(shape), np.empty(shape, np.bool_), np.empty((window, 6, rounds)), measured)


@subroutine
def play_experts(game: Game, assets: Eligible, weights: Matrix, past: Past, t: int) -> Eligible:
    """Play a row of weights for each expert, and note the round. The first row is left as a warm start."""
    listed, ragged, x = game.listed, game.ragged, game.play(weights)
    if game.ragged:
        observed = game.observed
        assets = next_eligible(assets, game.listed, observed)
        if ragged:
            x = or_else(observed, _mean_growth(weights, x, listed))
        assign(weights[0], unpack(carry(weights[0], assets), assets.listed, len(x)))
    for i in range(len(x)):
        past.relatives[t, i], past.listed[t, i] = x[i], listed[i]
    return assets


@jit
def _mean_growth(weights: Matrix, x: Vector, listed: Mask) -> float:
    """Summed in order, so that the assets which are not held cannot change its rounding."""
    grown, held = 0.0, 0.0
    for k in range(len(weights)):
        for i in range(len(x)):
            if listed[i]:
                grown, held = grown + weights[k, i] * x[i], held + weights[k, i]
    return grown / held if grown > 0 else 1.0


@subroutine
def best_on(game: Game, past: Past, rows: Indices, weights: Vector, assets: Eligible) -> None:
    """Move `weights` to the best CRP of some rounds, among the eligible assets."""
    if game.ragged:
        packed = pack(weights, assets.listed)
        log_optimal(past.relatives, rows, packed, assets.listed)
        assign(weights, unpack(packed, assets.listed, len(weights)))
    else:
        log_optimal(past.relatives, rows, weights, None)


@subroutine
def squared_distances(game: Game, past: Past, seen: int, ranked: bool = False) -> Vector:
    """From the latest window to each earlier one; empty until there are two. Call it in every round.

    Only the newest round has to be measured against the past, which remembers the rest of its window.

    ranked: round them as a market of the listed assets alone would, so that near ties fall the same way.
    """
    window = len(past.sums)
    if seen == 0 or window == 0:
        return np.empty(0)
    if game.ragged:
        return _distances_on_listed(past, seen, ranked)
    _measure(past.relatives, seen - 1, past.sums[(seen - 1) % window, _SQUARED_GAP])
    return _over_windows(past.sums, seen, _SQUARED_GAP)


@jit
def _distances_on_listed(past: Past, seen: int, ranked: bool) -> Vector:
    """Two windows are compared on the assets listed in both, and the sum is scaled to the latest's size."""
    window, size = len(past.sums), 0.0
    for t in range(max(seen - window, 0), seen):
        if t >= past.measured[0]:
            if ranked:
                _measure_packed(past.relatives, past.listed, t, past.sums[t % window])
            else:
                _measure_listed(past.relatives, past.listed, t, past.sums[t % window])
        size += past.sums[t % window, _COUNT, t]
    past.measured[0] = seen
    distances = _over_windows(past.sums, seen, _SQUARED_GAP)
    counts = _over_windows(past.sums, seen, _COUNT)
    for s in range(len(distances)):
        distances[s] = distances[s] * (size / counts[s]) if counts[s] else np.inf
    return distances


@jit
def _over_windows(sums: np.ndarray, seen: int, kind: int) -> Vector:
    window = len(sums)
    totals = np.empty(seen - window if seen > window + 1 else 0)
    for k in range(window):
        row = sums[(seen + k) % window, kind, k:]
        for s in range(len(totals)):
            totals[s] = totals[s] + row[s] if k else row[s]
    return totals


@simd
def _measure(history: Matrix, newest: int, gaps: Vector) -> None:
    for t in range(newest):
        gap = 0.0
        for i in range(history.shape[1]):
            difference = history[t, i] - history[newest, i]
            gap += difference * difference
        gaps[t] = gap


@jit
def _measure_packed(history: Matrix, listed: Mask, newest: int, sums: Matrix) -> None:
    """The squared gaps and the counts alone, by the arithmetic of `_measure`."""
    both, common = np.zeros(history.shape[1], np.bool_), np.empty(0, np.int64)
    pair, gap = np.empty((2, 0)), np.empty(1)
    for t in range(newest + 1):
        changed = False
        for i in range(len(both)):
            inside = listed[newest, i] & listed[t, i]
            both[i], changed = inside, changed | (inside != both[i])
        if changed:
            common = positions(both)
            pair = np.empty((2, len(common)))
            assign(pair[1], pack(history[newest], common))
        for k in range(len(common)):
            pair[0, k] = history[t, np.uint64(common[k])]
        _measure(pair, len(pair) - 1, gap)
        sums[_SQUARED_GAP, t], sums[_COUNT, t] = gap[0], len(common)


@simd
def _measure_listed(history: Matrix, listed: Mask, newest: int, sums: Matrix) -> None:
    for t in range(newest + 1):
        gap = count = sum_a = sum_b = aa = bb = 0.0
        for i in range(history.shape[1]):
            both = 1.0 if listed[newest, i] & listed[t, i] else 0.0
            a, b = _return(history[newest, i]) * both, _return(history[t, i]) * both
            gap, count = gap + (a - b) * (a - b), count + both
            sum_a, sum_b, aa, bb = sum_a + a, sum_b + b, aa + a * a, bb + b * b
        sums[_SQUARED_GAP, t], sums[_COUNT, t], sums[_A, t], sums[_B, t] = gap, count, sum_a, sum_b
        sums[_AA, t], sums[_BB, t] = aa, bb


@jit
def _return(relative: float) -> float:
    # Kept apart from `simd`, which could put off the subtraction and lose its digits.
    return relative - 1


@subroutine
def correlations(game: Game, past: Past, seen: int, means: Vector, spreads: Vector) -> Vector:
    """Of the latest window with each earlier one, and 0 where either is flat. Call it in every round."""
    scores = squared_distances(game, past, seen)
    if game.ragged:
        for s in range(len(scores)):
            scores[s] = _correlation_on_listed(past.sums, seen, s)
    elif 0 < len(past.sums) <= seen:
        _by_cosines(scores, past.relatives[:seen], len(past.sums), means, spreads)
    return scores


@jit
def _by_cosines(scores: Vector, history: Matrix, window: int, means: Vector, spreads: Vector) -> None:
    """Turn squared distances into correlations, by the law of cosines.

    `means` and `spreads` remember each window's mean return, and its distance from that mean.
    """
    latest, length = len(history) - window, window * history.shape[1]
    # Measured from one of its own entries, a flat window has a spread of exactly 0.
    origin, offset, squares = history[latest, 0], 0.0, 0.0
    for t in range(latest, len(history)):
        for i in range(history.shape[1]):
            offset += history[t, i] - origin
            squares += (history[t, i] - origin) * (history[t, i] - origin)
    mean, spread = origin - 1 + offset / length, math.sqrt(max(squares - offset * offset / length, 0.0))
    means[latest], spreads[latest] = mean, spread
    for s in range(len(scores)):
        centred = scores[s] - length * (means[s] - mean) * (means[s] - mean)
        product = 2 * spread * spreads[s]
        scores[s] = (spread * spread + spreads[s] * spreads[s] - centred) / product if product > 0 else 0.0


@jit
def _correlation_on_listed(sums: np.ndarray, seen: int, s: int) -> float:
    gap = count = a = b = aa = bb = 0.0
    slot = seen % len(sums)
    for t in range(s, s + len(sums)):
        gap, count = gap + sums[slot, _SQUARED_GAP, t], count + sums[slot, _COUNT, t]
        a, b = a + sums[slot, _A, t], b + sums[slot, _B, t]
        aa, bb = aa + sums[slot, _AA, t], bb + sums[slot, _BB, t]
        slot = slot + 1 if slot + 1 < len(sums) else 0
    own, other = aa - a * a / count, bb - b * b / count
    if not (own > 1e-13 * aa and other > 1e-13 * bb):
        return 0.0
    return (own + other - gap + (a - b) * (a - b) / count) / (2 * math.sqrt(own * other))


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
    size, keys = len(distances), np.empty(len(distances), np.int64)
    order, spare, edges = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size + 1, np.bool_)
    for s in range(size):
        order[s], edges[s] = s, s == 0
        keys[s] = np.float64(distances[s]).view(np.int64)  # Floats from 0 up sort as their bits do.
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
