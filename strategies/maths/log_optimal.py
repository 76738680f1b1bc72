"""The portfolio that would have grown most over some rounds: maximise Σ ln w·x on the simplex.

The optimum holds few assets. So Newton's method runs on a short list of candidates, and one pass over the
whole market then either proves the result optimal or names the assets to try next.

Slopes and curvature are sums of excess returns a = x/(w·x) - 1, which keep their digits when prices barely
move. Going from w to v gains Σ ln(1 + v·a), so the slope towards asset i is Σ a_i, and the curvature Σ a aᵀ.
`growth` is w·x in each round, `scale` is its inverse, and `columns` holds a few assets' relatives, one a row.
"""

import math

import numpy as np

from .compiler import jit, simd
from .packing import Indices, pack
from .vectors import Matrix, Vector, dot, largest, position, total

# Limits that only a search stalled by rounding can reach. The certificate is true even then.
_PASSES, _STEPS = 200, 200


@jit
def log_optimal(relatives: Matrix, rows: Indices, weights: Vector, among: Indices | None = None) -> float:
    """Overwrite `weights` with the best constant rebalanced portfolio of `relatives[rows]`.

    `weights` is also where the search starts: a nearby answer, or equal weights if there is none. A start
    that is already optimal is kept, but with no rows the answer is equal weights. Rounds in which everything
    is lost are left out, as no choice matters. `among` names the columns that may be held, if not all, and
    `weights` then has one entry for each of them.

    Returns T ln max_i mean_t(x_ti / w·x_t): no portfolio's log-wealth is higher by more than that.
    """
    count, assets = len(rows), len(weights)
    if count == 0 or assets == 0:
        for i in range(assets):
            weights[i] = 1 / assets
        return 0.0
    tolerance = 1e-10 + 1e-14 * count
    growth, scale = np.empty(count), np.zeros(count)
    slopes, candidates = np.zeros(assets), np.empty(assets, np.int64)
    if total(weights) / assets > largest(weights) * (1 - 1e-9):
        for t in range(count):
            x = relatives[rows[t]]
            growth[t] = total(x if among is None else pack(x, among)) / assets
        invert(growth, scale)
        market_slopes(relatives, rows, growth, scale, slopes, among)
        level = largest(slopes) <= tolerance
        for i in range(assets):
            weights[i] = level / assets
        if level:
            return max(largest(slopes), 0.0)
    steepest = 0.0
    for _ in range(_PASSES):
        w = _shortlist(weights, slopes, candidates, count, tolerance)
        size, inside = len(w), 0.0
        columns, curvature, last = np.empty((size, count)), np.empty((size, size)), np.empty(size)
        gather(relatives, rows, candidates, columns, among)
        for step in range(_STEPS + 1):
            combine(columns, w, growth)
            # A step that at most halves any round's growth is certain to gain, and half a step is such.
            if invert(growth, scale) and step:
                for j in range(size):
                    w[j] = (w[j] + last[j]) / 2
                combine(columns, w, growth)
                invert(growth, scale)
            slopes_of(columns, growth, scale, slopes)
            before, inside = inside, largest(slopes[:size])
            if inside <= tolerance / 2 or step == _STEPS:
                break
            if inside > before / 30:  # While the slopes collapse, the last curvature will do.
                curvature_of(columns, growth, scale, curvature)
            _climb(curvature, slopes, w, last, max(tolerance / 4, 1e-6 * inside))
        for j in range(size):
            weights[candidates[j]] = w[j]
        market_slopes(relatives, rows, growth, scale, slopes, among)
        steepest = largest(slopes)
        if steepest <= max(tolerance, 2 * inside):
            break
    return count * math.log1p(max(steepest, 0.0) / count)


@jit
def _shortlist(weights: Vector, slopes: Vector, candidates: Indices, count: int, tolerance: float) -> Vector:
    """List the assets held and about as many of the most promising others, and return their weights."""
    held = 0
    for i in range(len(weights)):
        if weights[i] > 1e-14:
            slopes[i], candidates[held] = 0.0, i
            held += 1
        else:
            weights[i] = 0.0
    size = held
    for _ in range(held + 2):
        steepest = largest(slopes)
        if steepest <= tolerance:
            break
        i = position(slopes, steepest)
        # From nothing, Newton's method could only double the weight of an asset that rescues a round.
        weights[i] = 0.5 / count if steepest > count or held == 0 else 0.0
        slopes[i], candidates[size] = 0.0, i
        size += 1
    listed, whole = np.empty(size), total(weights)
    for j in range(size):
        listed[j] = weights[candidates[j]] / whole
    return listed


@jit
def _climb(curvature: Matrix, slopes: Vector, w: Vector, start: Vector, tolerance: float) -> None:
    """Note `w` in `start`, and move it to the top of Newton's model.

    Each move is a trade between two assets, plus as much of the move before as keeps that one's gain
    (conjugate directions). This needs no factorisation, so assets that copy each other do no harm.
    """
    size = len(w)
    move, bent, bend = np.empty(size), np.empty(size), np.inf  # bent = curvature × move; bend = move·bent
    for j in range(size):
        start[j], move[j], bent[j] = w[j], 0.0, 0.0
    for _ in range(100 * size):
        buy, sell, best = 0, -1, 0.0
        for j in range(size):
            buy = j if slopes[j] > slopes[buy] else buy
        for j in range(size):
            rise = slopes[buy] - slopes[j]
            gain = rise * rise / max(curvature[buy, buy] - 2 * curvature[buy, j] + curvature[j, j], 1e-200)
            if w[j] > 0 and rise > tolerance and gain > best:
                sell, best = j, gain
        if sell < 0:
            break
        rise, carried = slopes[buy] - slopes[sell], (bent[sell] - bent[buy]) / bend
        bend, room, emptied = 0.0, np.inf, -1
        for j in range(size):
            move[j] = carried * move[j] + ((j == buy) - (j == sell))
            bent[j] = carried * bent[j] + (curvature[buy, j] - curvature[sell, j])
            bend += move[j] * bent[j]
            if w[j] < -room * move[j]:
                room, emptied = w[j] / -move[j], j
        length = rise / bend if rise < room * bend else room
        for j in range(size):
            w[j] = max(w[j] + length * move[j], 0.0)
            slopes[j] -= length * bent[j]
        if length == room:
            w[emptied], bend = 0.0, np.inf
    whole = total(w)
    for j in range(size):
        w[j] /= whole


@jit
def _excess(relative: float, growth: float, scale: float) -> float:
    # Kept apart from `simd`, which could multiply the difference out and lose its digits.
    return (relative - growth) * scale


@jit
def invert(growth: Vector, scale: Vector) -> bool:
    """Bring `scale` up to date, and tell whether some round's growth has more than halved since it was."""
    halved = False
    for t in range(len(growth)):
        # Where growth is 0, an asset that survived gets a vast excess, and one that did not gets none.
        positive = max(growth[t], 1e-300)
        halved |= positive * scale[t] < 0.5
        scale[t] = 1 / positive
    return halved


@jit
def market_slopes(
    relatives: Matrix, rows: Indices, growth: Vector, scale: Vector, out: Vector, among: Indices | None
) -> None:
    """Towards every asset. Taking the rounds in pairs halves the writing."""
    slopes = out if len(out) == relatives.shape[1] else np.empty(relatives.shape[1])
    for i in range(len(slopes)):
        slopes[i] = 0.0
    for t in range(0, len(rows), 2):
        u = min(t + 1, len(rows) - 1)
        first, g1, s1 = np.uint64(rows[t]), growth[t], scale[t]
        second, g2, s2 = np.uint64(rows[u]), growth[u], scale[u] * (u - t)
        for i in range(len(slopes)):
            slopes[i] += _excess(relatives[first, i], g1, s1) + _excess(relatives[second, i], g2, s2)
    if among is not None:
        for k in range(len(out)):
            out[k] = slopes[among[k]]


@jit
def gather(relatives: Matrix, rows: Indices, assets: Indices, columns: Matrix, among: Indices | None) -> None:
    for j in range(len(columns)):
        i = np.uint64(assets[j] if among is None else among[assets[j]])
        for t in range(len(rows)):
            columns[j, t] = relatives[np.uint64(rows[t]), i]


@simd
def combine(columns: Matrix, weights: Vector, growth: Vector) -> None:
    for t in range(len(growth)):
        growth[t] = 0.0
    for j in range(len(weights)):
        weight = weights[j]
        if weight != 0:
            for t in range(len(growth)):
                growth[t] += weight * columns[j, t]


@simd
def slopes_of(columns: Matrix, growth: Vector, scale: Vector, slopes: Vector) -> None:
    for j in range(len(columns)):
        slope = 0.0
        for t in range(len(growth)):
            slope += _excess(columns[j, t], growth[t], scale[t])
        slopes[j] = slope


@jit
def curvature_of(columns: Matrix, growth: Vector, scale: Vector, curvature: Matrix) -> None:
    excess = np.empty((len(columns), len(growth)))
    for j in range(len(columns)):
        for t in range(len(growth)):
            excess[j, t] = _excess(columns[j, t], growth[t], scale[t])
        for k in range(j + 1):
            curvature[j, k] = curvature[k, j] = dot(excess[j], excess[k])
