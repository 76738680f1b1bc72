"""Minimise ½ wᵀAw - bᵀw on the simplex, for a symmetric positive semi-definite A, by an active-set method.

One held asset, the anchor, takes up whatever the others leave, which removes the constraint Σw = 1. Newton
steps move the others until one is sold out or all are level; then the most attractive outsider joins. With
s assets held out of N, a step costs N × s and reads only the held rows of A, so the others can wait.
"""

import math
from typing import NamedTuple

import numpy as np

from .compiler import jit, simd
from .vectors import Mask, Matrix, Vector

# Slopes count as level when they differ by this share of the terms that make them up.
_LEVEL = 1e-12
# Only the factor has a ridge, and slopes are exact, so it cannot move the optimum. Along a direction
# without curvature it makes the step very long, and a bound ends it.
_RIDGE, _LEAST_RIDGE = 1e-13, 1e-150

NOBODY = -1
"""No asset."""


class Face(NamedTuple):
    """The assets that are free to move, and the curvature of trades between the anchor and the others."""

    others: np.ndarray
    factor: Matrix
    state: np.ndarray
    """The anchor, and the number of others."""
    scratch: Matrix
    most: float
    """The limit on each weight. An asset that reaches it leaves the face, like one that is sold out."""
    capped: Mask
    """Those at the limit whose pull on the slopes has been summed, in the last two rows of `scratch`."""
    missing: Mask
    """The rows of A that have not been worked out."""


@jit
def minimise_quadratic(a: Matrix, b: Vector, weights: Vector, most: float = math.inf) -> None:
    """Replace `weights` by a minimiser, starting from them. All zeros starts from the best single assets.

    The nearer the start, the fewer the steps. Where several portfolios are best, one that starts so stays.
    """
    scores = np.empty(len(b))
    for i in range(len(b)):
        scores[i] = b[i] - a[i, i] / 2
    top_up(weights, scores, most)
    descend(a, b, weights, empty_face(len(b), most), True)


@jit
def top_up(weights: Vector, scores: Vector, most: float) -> None:
    """Cut the weights to `most`, and give what they lack of 1 to the best scores, which are used up."""
    lacking = 1.0
    for i in range(len(weights)):
        weights[i] = most if weights[i] > most - 1e-14 else weights[i]
        lacking -= weights[i]
    for _ in range(len(weights)):
        if lacking < 1e-12:
            break
        best = 0
        for i in range(len(weights)):
            best = i if scores[i] > scores[best] else best
        weights[best], lacking = min(weights[best] + lacking, most), lacking - (most - weights[best])
        scores[best] = -np.inf


@jit
def empty_face(size: int, most: float) -> Face:
    others, state = np.empty(size, np.int64), np.empty(2, np.int64)
    capped, missing = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    return Face(others, np.empty((size, size)), state, np.zeros((5, size)), most, capped, missing)


@jit
def face_of(a: Matrix, weights: Vector) -> Face:
    """The state that `descend` and `add_outer` carry from one problem to the next."""
    face = empty_face(len(weights), np.inf)
    _rebuild(a, weights, face, NOBODY)
    return face


@simd
def add_outer(a: Matrix, v: Vector, face: Face) -> None:
    """A += v vᵀ, with the face kept in step."""
    for i in range(len(v)):
        scale = v[i]
        for j in range(len(v)):
            a[i, j] += scale * v[j]
    anchor, count, column = face.state[0], face.state[1], face.scratch[0]
    for k in range(count):
        column[k] = v[face.others[k]] - v[anchor]
    _rotate(face.factor, 0, count, column)


@jit
def descend(a: Matrix, b: Vector, weights: Vector, face: Face, stale: bool = False) -> int:
    """Move `weights` and their face to the minimum, and return `NOBODY`; or else a missing row of A.

    stale: the face is still to be built for these weights.
    """
    step, slopes, noise = face.scratch[0], face.scratch[1], face.scratch[2]
    newest = NOBODY
    for i in range(len(b) if stale else 0):
        face.capped[i], face.scratch[3, i], face.scratch[4, i] = False, 0.0, 0.0
    for _ in range(100 + 20 * len(b)):  # Every step descends, so only rounding error could go on longer.
        if stale:
            _rebuild(a, weights, face, newest)
        _measure(a, b, weights, face, slopes, noise)
        count, level = face.state[1], True
        for k in range(count):
            i = face.others[k]
            step[k] = -slopes[i]
            level &= abs(slopes[i]) <= noise[i]
        if level:
            entrant, steepest = NOBODY, 0.0
            for i in range(len(b)):
                gain = slopes[i] if weights[i] >= face.most else -slopes[i]
                if gain > noise[i] and gain > steepest:
                    entrant, steepest = i, gain
            if entrant < 0 or face.missing[entrant]:
                return entrant
            _admit(a, entrant, face)
            for k in range(count):
                step[k] = 0.0
            step[count] = -slopes[entrant]
        _solve(face.factor, face.state[1], step)
        newest = int(face.others[face.state[1] - 1])
        stale = not _move(weights, face, step)
    return -1


@jit  # Not `simd`, under which two copies of an asset would round differently, by their place in the market.
def _measure(a: Matrix, b: Vector, weights: Vector, face: Face, slopes: Vector, noise: Vector) -> None:
    """The slope of a trade from the anchor to each asset, and how much of it may be rounding error."""
    anchor, sums = face.state[0], face.scratch
    for i in range(len(b)):
        slopes[i], noise[i] = -b[i], abs(b[i])
    for held in range(len(b)):
        weight = weights[held]
        if (weight >= face.most) != face.capped[held]:
            face.capped[held] = weight >= face.most
            _pull(sums[3], sums[4], a[held], face.most if face.capped[held] else -face.most)
        if 0 < weight < face.most:
            _pull(slopes, noise, a[held], weight)
    for i in range(len(b)):
        slopes[i] += sums[3, i]
        noise[i] += sums[4, i]
    own_slope, own_noise = slopes[anchor], noise[anchor]
    for i in range(len(b)):
        slopes[i] -= own_slope
        noise[i] = _LEVEL * (noise[i] + own_noise)


@jit
def _pull(slopes: Vector, noise: Vector, row: Vector, weight: float) -> None:
    for i in range(len(row)):
        slopes[i] += weight * row[i]
        noise[i] += abs(weight * row[i])


@jit
def _move(weights: Vector, face: Face, step: Vector) -> bool:
    """Take the step, or as much as the bounds allow, and drop the asset that ends it.

    Returns whether the anchor can stay.
    """
    anchor, count = int(face.state[0]), face.state[1]
    face.others[count], step[count] = anchor, 0.0
    length, blocker = 1.0, NOBODY
    for k in range(count + 1):
        weight = weights[face.others[k]]
        room = face.most - weight if step[k] > 0 else weight
        if room < length * abs(step[k]):
            length, blocker = room / abs(step[k]), k
        step[count] -= step[k] if k < count else 0.0
    greatest = 0.0
    for k in range(count + 1):
        i = face.others[k]
        moved = step[k] * np.inf if k == blocker else weights[i] + length * step[k]
        weights[i] = min(max(moved, 0.0), face.most)
        greatest = max(greatest, weights[i])
    if blocker == count:
        return False
    if blocker >= 0:
        _delete(face.factor, count, blocker, step)
        for k in range(blocker, count - 1):
            face.others[k] = face.others[k + 1]
        face.state[1] -= 1
    # An anchor that has dwindled may be far more curved than the rest, whose curvature it would drown.
    return weights[anchor] >= 1e-3 * greatest


@jit
def _rebuild(a: Matrix, weights: Vector, face: Face, otherwise: int) -> None:
    """Build the face around the holding that is furthest from its bounds, and so least likely to reach one.

    If every weight is at a bound, the anchor is `otherwise`, or else any holding.
    """
    face.state[0], greatest = otherwise, 0.0
    for i in range(len(weights)):
        room = min(weights[i], face.most - weights[i])
        if room > greatest:
            face.state[0], greatest = i, room
        elif face.state[0] < 0 and weights[i] > 0:
            face.state[0] = i
    face.state[1] = 0
    for i in range(len(weights)):
        if 0 < weights[i] < face.most and i != face.state[0]:
            _admit(a, i, face)


@jit
def _admit(a: Matrix, i: int, face: Face) -> None:
    anchor, count, column = face.state[0], face.state[1], face.scratch[0]
    face.others[count] = i
    for k in range(count + 1):
        j = face.others[k]
        column[k] = (a[i, j] - a[i, anchor]) - (a[anchor, j] - a[anchor, anchor])
    ridge = _RIDGE * (abs(a[i, i]) + abs(a[anchor, anchor])) + _LEAST_RIDGE
    _append(face.factor, count, column, ridge)
    face.state[1] += 1


# A Cholesky factor U, with UᵀU = H, is the upper triangle of the first `size` rows and columns of a larger
# array. It follows each change to H in time size².


@jit
def _span(start: int, stop: int) -> range:
    """Unsigned, since a loop whose index might be negative is not vectorised."""
    return range(np.uint64(start), np.uint64(stop))


@simd
def _forward(factor: Matrix, size: int, v: Vector) -> None:
    """v ← U⁻ᵀ v."""
    for k in range(size):
        v[k] = pivot = v[k] / factor[k, k]
        for j in _span(k + 1, size):
            v[j] -= pivot * factor[k, j]


@simd
def _solve(factor: Matrix, size: int, v: Vector) -> None:
    """v ← H⁻¹ v."""
    _forward(factor, size, v)
    for k in range(size - 1, -1, -1):
        rest = v[k]
        for j in _span(k + 1, size):
            rest -= factor[k, j] * v[j]
        v[k] = rest / factor[k, k]


@jit
def _append(factor: Matrix, size: int, column: Vector, ridge: float) -> None:
    """Give H one more row and column, with `ridge` > 0 added to its diagonal entry. `column` is used up."""
    _forward(factor, size, column)
    pivot = column[size]
    for k in range(size):
        factor[k, size] = column[k]
        pivot -= column[k] * column[k]
    factor[size, size] = math.sqrt(max(pivot, 0.0) + ridge)


@simd
def _rotate(factor: Matrix, first: int, size: int, v: Vector) -> None:
    """H += v vᵀ, by plane rotations, for a `v` that counts as zero before `first`. It is used up."""
    for k in range(first, size):
        length = math.sqrt(factor[k, k] * factor[k, k] + v[k] * v[k])
        cosine, sine = factor[k, k] / length, v[k] / length
        factor[k, k] = length
        for j in _span(k + 1, size):
            factor[k, j], v[j] = cosine * factor[k, j] + sine * v[j], cosine * v[j] - sine * factor[k, j]


@jit
def _delete(factor: Matrix, size: int, gone: int, scratch: Vector) -> None:
    """Take one row and column out of H."""
    for j in range(gone, size - 1):
        scratch[j] = factor[gone, j + 1]
    for k in range(size - 1):
        source = k + (k >= gone)
        for j in _span(max(k, gone), size - 1):
            factor[k, j] = factor[source, j + np.uint64(1)]
    _rotate(factor, gone, size - 1, scratch)
