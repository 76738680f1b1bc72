"""The built-ins' solvers and windows, for your own strategies, plain or compiled.

They check what they are given, never change it, and return new arrays. `among` is a mask such as
`game.listed`: the other assets get 0, and their entries are not read, so they may be NaN.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from . import maths
from .core import StrategyError, reserve
from .maths import Indices, Matrix, Vector, dot, jit, pack, pack_rows, subroutine, total, uniform, unpack
from .maths import minimise_quadratic as minimise_in_place

__all__ = [
    "Window", "covariance", "log_optimal", "minimise_quadratic", "project", "push", "rolling_window",
    "window_count", "window_mean", "window_rows", "window_sum", "window_variance",
]  # fmt: skip


@subroutine
def project(v: Any, among: Any = None) -> Vector:
    """The long-only portfolio nearest to `v`, in Euclidean distance."""
    point = _vector(v)
    chosen = _chosen(among, len(point))
    weights = pack(point, chosen)
    if not _is_finite(weights):
        raise StrategyError("project needs finite numbers. Leave assets without one out of `among`.")
    maths.project(weights)
    return unpack(weights, chosen, len(point))


@subroutine
def log_optimal(relatives: Any, among: Any = None) -> Vector:
    """The long-only w that maximises Σ ln w·x over the rows x of `relatives`. Equal weights for no rows."""
    table = _matrix(relatives)
    chosen = _chosen(among, table.shape[1])
    own, weights = pack_rows(table, chosen), uniform(len(chosen))
    if not _is_finite(own.reshape(own.size), 0.0):
        raise StrategyError("log_optimal needs price relatives, such as 1.02: none negative or missing.")
    maths.log_optimal(own, np.arange(len(own)), weights)
    return unpack(weights, chosen, table.shape[1])


@subroutine
def minimise_quadratic(a: Any, b: Any = None, most: float = 1.0, among: Any = None) -> Vector:
    """The long-only w, with no weight above `most`, that minimises ½ wᵀAw - b·w.

    A must be positive semi-definite, as a covariance is. Otherwise the minimum may be only local.
    """
    table = _matrix(a)
    rewards = np.zeros(len(table)) if b is None else _vector(b)
    return _minimise(table, rewards, float(most), _chosen(among, len(table)))


@jit
def _minimise(a: Matrix, b: Vector, most: float, chosen: Indices) -> Vector:
    if not len(a) == a.shape[1] == len(b):
        raise StrategyError("minimise_quadratic needs a square matrix, and one entry of b for each row.")
    if not most * len(chosen) >= 1 - 1e-12:
        raise StrategyError(
            "minimise_quadratic has too few assets for weights of at most `most` to sum to 1."
        )
    size = len(chosen)
    own, rewards, weights = np.empty((size, size)), pack(b, chosen), np.zeros(size)
    for j in range(size):
        for k in range(size):
            own[j, k] = (a[chosen[j], chosen[k]] + a[chosen[k], chosen[j]]) / 2
    if not (_is_finite(own.reshape(own.size)) and _is_finite(rewards)):
        raise StrategyError(
            "minimise_quadratic needs finite numbers. Leave assets without them out of `among`."
        )
    minimise_in_place(own, rewards, weights, most if most < 1 else np.inf)
    return unpack(weights, chosen, len(b))


@subroutine
def covariance(rows: Any) -> Matrix:
    """The sample covariance of the columns. NaN for a column with a NaN, and for fewer than two rows."""
    return _covariance(_matrix(rows))


@jit
def _covariance(rows: Matrix) -> Matrix:
    rounds, assets = rows.shape
    z, result = np.empty((assets, rounds)), np.empty((assets, assets))
    for i in range(assets):
        for t in range(rounds):
            z[i, t] = rows[t, i]
        mean = total(z[i]) / rounds
        for t in range(rounds):
            z[i, t] -= mean
        for j in range(i + 1):
            result[i, j] = result[j, i] = dot(z[i], z[j]) / (rounds - 1) if rounds > 1 else np.nan
    return result


class Window(NamedTuple):
    """The last few rows of something. Make it with `rolling_window`, and read it with `window_...`."""

    rows: Matrix
    pushed: Indices
    counts: Vector
    means: Vector
    variances: Vector
    trails: tuple[Matrix, Matrix, Matrix]


@jit
def rolling_window(size: int, assets: int) -> Window:
    """An empty window for `size` rows. Each `push` takes the same time, however long the window is."""
    if size < 1 or assets < 1 or size != int(size):
        raise StrategyError("rolling_window needs a whole size of at least 1, and then the number of assets.")
    reserve(4.0 * size * assets)
    n, width = int(size), int(assets)
    trails = maths.sum_trail(n, n, width), maths.sum_trail(n, n, width), maths.sum_trail(n, n, width)
    return Window(
        np.zeros((n, width)), np.zeros(1, np.int64), np.zeros(width), np.zeros(width), np.zeros(width), trails
    )


@subroutine
def push(window: Window, row: Any) -> None:
    """Add the newest row, and drop the oldest if the window is full. NaN stands for a missing value."""
    _push(window, _vector(row))


@jit
def _push(window: Window, row: Vector) -> None:
    rows, pushed, counts, means, variances, trails = window
    if len(row) != rows.shape[1]:
        raise StrategyError("push needs one value for each of the window's assets.")
    t = pushed[0]
    for i in range(len(row)):
        rows[t % len(rows), i], counts[i] = row[i], row[i] == row[i]
        row[i] = row[i] if counts[i] else 0.0
    maths.slide_sum(counts, trails[2], counts, t)
    maths.slide_moments(means, variances, trails[:2], row, t, counts)
    pushed[0] += 1


@jit
def window_rows(window: Window) -> Matrix:
    """The rows in the window, oldest first. They are fewer until it has filled."""
    end, size = window.pushed[0], len(window.rows)
    rows = np.empty((min(end, size), window.rows.shape[1]))
    for k in range(len(rows)):
        maths.assign(rows[k], window.rows[(end - len(rows) + k) % size])
    return rows


@jit
def window_count(window: Window) -> Vector:
    """How many of each asset's values are not missing."""
    return window.counts.copy()


@jit
def window_sum(window: Window) -> Vector:
    """The sum of each asset's values, or 0 if it has none."""
    return window.means * window.counts


@jit
def window_mean(window: Window) -> Vector:
    """The mean of each asset's values, or NaN if it has none."""
    return window.means * (window.counts / window.counts)


@jit
def window_variance(window: Window) -> Vector:
    """The sample variance of each asset's values, or NaN if it has fewer than two, or one is infinite."""
    variances = np.empty(len(window.counts))
    for i in range(len(variances)):
        count = window.counts[i]
        known = count > 1 and math.isfinite(window.means[i])
        variances[i] = window.variances[i] * count / (count - 1) if known else np.nan
    return variances


@subroutine
def _vector(v: Any) -> Vector:
    array = np.asarray(v, np.float64)
    if array.ndim != 1:
        raise StrategyError("the toolbox expected a vector, with one entry for each asset.")
    return array.flatten()


@subroutine
def _matrix(table: Any) -> Matrix:
    array = np.asarray(table, np.float64)
    if array.ndim != 2:
        raise StrategyError("the toolbox expected a table, with one column for each asset.")
    return array.flatten().reshape((array.shape[0], array.shape[-1]))


@subroutine
def _chosen(among: Any, assets: int) -> Indices:
    return _positions(np.ones(assets) if among is None else _vector(among), assets)


@jit
def _positions(flags: Vector, assets: int) -> Indices:
    mask, valid = np.empty(len(flags), np.bool_), len(flags) == assets
    for i in range(len(flags)):
        mask[i] = flags[i] == 1
        valid &= mask[i] | (flags[i] == 0)
    if not valid:
        raise StrategyError("`among` must be true or false for each asset, as game.listed is.")
    chosen = maths.positions(mask)
    if not len(chosen):
        raise StrategyError("there is no asset to choose among. Play equal weights, or hold, until there is.")
    return chosen


@jit
def _is_finite(v: Vector, least: float = -math.inf) -> bool:
    finite = True
    for i in range(len(v)):
        finite &= math.isfinite(v[i]) & (v[i] >= least)
    return finite
