import math

import numpy as np

from ..core import Game, NonNegative, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import (
    Matrix,
    Vector,
    assign,
    combine,
    dot,
    jit,
    largest,
    pack_rows,
    position,
    project,
    total,
)
from .predictors import CEILING, SquaredWindow
from .steps import NOISE, scale

# Limits that only rounding could reach. Every step before them gives a portfolio.
_MOST_STEPS, _LEVEL = 1000, 1e-12


@strategy(compiled=True)
def spolc(game: Game, window: SquaredWindow = 5, gamma: NonNegative = 0.025) -> None:
    """Short-term portfolio optimisation with loss control: the best worst round of late, less a risk.

    Rule: let X be the last rounds' relatives, θ and u its top singular value and right vector, and
    ζ = θ² / √(mean variance of X's columns). w maximises min X w - γ ζ (u·w)². As in the authors' code,
    w = proj(x) for the first `window` rounds. A window in which nothing varies changes nothing.

    window: how many rounds X has.
    gamma: the weight γ of the risk.

    Lai, Tan, Wu and Fang, Loss control with rank-one covariance estimate for short-term portfolio
    optimization, JMLR 21, 2020.
    """
    assets, weights = equal_weights(game, window)
    recent = np.empty((min(window, len(game.rounds())), game.assets))
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        assign(recent[t % window], x)
        if t < window:
            assign(weights, eligible(game, assets, x))
            project(weights)
            continue
        rows = pack_rows(recent, assets.listed)
        deviation = _deviation(rows)
        if deviation > 0:
            u, square = _top_direction(rows)
            best = _control_loss(rows, u, min(gamma * square / deviation, CEILING))
            _share_with_twins(weights, best, rows)


@jit
def _share_with_twins(weights: Vector, best: Vector, rows: Matrix) -> None:
    """Assets that moved alike in every round, as flat ones do, are equally good and get equal weights."""
    twins = np.empty(len(best))
    scale(weights, 0.0)
    for i in range(len(best)):
        if best[i] > 0:
            for j in range(len(best)):
                twins[j] = 1.0
            for k in range(len(rows)):
                for j in range(len(best)):
                    twins[j] *= abs(rows[k, j] - rows[k, i]) <= NOISE * rows[k, i]
            part = best[i] / total(twins)
            for j in range(len(best)):
                weights[j] += part * twins[j]


@jit
def _deviation(rows: Matrix) -> float:
    """The root of the columns' mean sample variance, or 0 if rounding alone could explain it."""
    count, assets = rows.shape
    squares, size = 0.0, 0.0
    for i in range(assets):
        mean = 0.0
        for k in range(count):
            mean += rows[k, i] / count
        for k in range(count):
            squares += (rows[k, i] - mean) ** 2
        size += mean * mean
    return math.sqrt(squares / (assets * (count - 1))) if NOISE**2 * size < squares < math.inf else 0.0


@jit
def _top_direction(rows: Matrix) -> tuple[Vector, float]:
    """u and θ², by power iteration. Relatives are all near 1, so it takes a few steps."""
    u, before, left = np.empty(rows.shape[1]), np.zeros(rows.shape[1]), np.ones(len(rows))
    for _ in range(_MOST_STEPS):
        combine(rows, left, u)
        scale(u, 1 / math.sqrt(dot(u, u)))
        for k in range(len(rows)):
            left[k] = dot(rows[k], u)
        change = 0.0
        for i in range(len(u)):
            before[i], change = u[i], max(change, abs(u[i] - before[i]))
        if change < 1e-14:
            break
    return u, dot(left, left)


@jit
def _control_loss(rows: Matrix, u: Vector, weight: float) -> Vector:
    """The w that maximises m - weight × s², where m = min X w and s = u·w.

    The best m for each s is a concave chain of straight edges, and `_maximin` finds the corner that maximises
    m - price × s. The optimum's own price is 2 × weight × s. Two corners on either side of it close in, each
    time by the price at which they are equally good, until an edge joins them.
    """
    high, m_high, s_high = _maximin(rows, u, 0.0 * weight)
    low, m_low, s_low = _maximin(rows, u, 2 * weight * s_high)
    for _ in range(_MOST_STEPS):
        if s_high - s_low <= _LEVEL * s_high:
            break
        price = (m_high - m_low) / (s_high - s_low)
        w, m, s = _maximin(rows, u, price)
        if m - m_low - price * (s - s_low) <= _LEVEL * (m + price * s):
            part = min(max((price / (2 * weight) - s_low) / (s_high - s_low), 0.0), 1.0)
            for i in range(len(u)):
                low[i] += part * (high[i] - low[i])
            break
        if price < 2 * weight * s:
            high, m_high, s_high = w, m, s
        else:
            low, m_low, s_low = w, m, s
    return low


@jit
def _maximin(rows: Matrix, u: Vector, price: float) -> tuple[Vector, float, float]:
    """The w that maximises min X w - price × u·w, with its two terms: a matrix game, by the simplex method.

    With the payoffs turned into losses B between 1 and 2, w is in proportion to the y ≥ 0 of greatest sum
    that has B y ≤ 1. The tableau's columns are y, a slack for each row, and the right side.
    """
    count, assets = rows.shape
    last = assets + count
    table, basis, worst, best = (
        np.zeros((count + 1, last + 1)),
        np.empty(count, np.int64),
        math.inf,
        -math.inf,
    )
    for k in range(count):
        for i in range(assets):
            table[k, i] = rows[k, i] - price * u[i]
            worst, best = min(worst, table[k, i]), max(best, table[k, i])
    for k in range(count):
        for i in range(assets):
            table[k, i], table[count, i] = 1 + (best - table[k, i]) / max(best - worst, 1e-300), 1.0
        table[k, assets + k], table[k, last], basis[k] = 1.0, 1.0, assets + k
    gains = table[count, :last]
    for _ in range(_MOST_STEPS * count):
        enters, leaves, room = position(gains, largest(gains)), -1, math.inf
        for k in range(count):
            if table[k, enters] > _LEVEL and max(table[k, last], 0.0) / table[k, enters] < room:
                leaves, room = k, max(table[k, last], 0.0) / table[k, enters]
        if gains[enters] <= _LEVEL or leaves < 0:
            break
        basis[leaves] = enters
        scale(table[leaves], 1 / table[leaves, enters])
        for k in range(count + 1):
            factor = table[k, enters]
            if k != leaves:
                for j in range(last + 1):
                    table[k, j] -= factor * table[leaves, j]
    w, least = np.zeros(assets), math.inf
    for k in range(count):
        if basis[k] < assets:
            w[basis[k]] = max(table[k, last], 0.0)
    scale(w, 1 / total(w))
    for k in range(count):
        least = min(least, dot(rows[k], w))
    return w, least, dot(u, w)
