import math

import numpy as np

from ..core import Game, NonNegative, strategy
from ..listed import eligible, equal_weights, play_eligible
from ..maths import Indices, Matrix, Vector, combine, jit, largest, pack, pack_rows, simd
from .predictors import CEILING, SquaredWindow, rebound
from .steps import toward

_PRECISION = 1e-6
# The limit of RMR's authors. A few rounds in a thousand reach it, and their published wealths show it.
_MOST_STEPS = 200


@strategy(compiled=True)
def rmr(game: Game, window: SquaredWindow = 5, epsilon: NonNegative = 5.0) -> None:
    """Robust median reversion: OLMAR with the L1-median of recent prices, which outliers barely move.

    Rule: OLMAR's step towards f, the L1-median of the last price vectors over the last price. As in the
    authors' code, every price is 1 after round 1 (a newcomer's, at its first close), and f = x for the first
    `window` rounds. The median is sought as they seek it: by at most 200 of Weiszfeld's steps, from each
    asset's own median.

    window: how many price vectors the median is taken of.
    epsilon: the growth ε asked of the forecast.

    Huang, Zhou, Li, Hoi and Zhou, Robust median reversion strategy for on-line portfolio selection,
    IJCAI 2013.
    """
    window = min(window, len(game.rounds()))
    assets, weights = equal_weights(game, window)
    prices, recent, squares = np.ones(game.assets), np.ones((window, game.assets)), np.zeros((window, window))
    ordered, medians = np.empty((window, game.assets)), np.empty(game.assets)
    shares, scratch = np.empty(window), np.empty((window + 1, window))
    for t in game.rounds():
        assets, weights, x = play_eligible(game, assets, weights)
        if t > 0:
            _advance(prices, recent, squares, x, t % window, assets.listed)
        latest, points = eligible(game, assets, prices), pack_rows(recent, assets.listed)
        for k in range(window):
            if assets.changed or k == t % window:
                _distances(squares[k], latest, points, points[k])
                for j in range(window):
                    squares[j, k] = squares[k, j]
        if t < window:
            toward(weights, eligible(game, assets, x), epsilon)
        else:
            forecast = medians[: len(weights)]
            column_medians(forecast, points, ordered)
            _distances(shares, latest, points, forecast)
            l1_median(shares, squares, scratch)
            combine(points, shares, forecast)
            toward(weights, forecast, epsilon)


@jit
def _advance(prices: Vector, recent: Matrix, squares: Matrix, x: Vector, slot: int, listed: Indices) -> None:
    """Move on a round. So that nothing overflows, `prices` are in units of the highest listed.

    `recent` holds the window's prices as ratios to the last, and `squares` their squared distances.
    """
    for i in range(len(x)):
        prices[i] *= min(x[i], CEILING) if x[i] > 0 else 1.0
    change = 1 / max(largest(pack(prices, listed)), 1 / CEILING) if len(listed) else 1.0
    for i in range(len(x)):
        prices[i] = min(max(prices[i] * change, 1 / CEILING), CEILING)
        recent[slot, i] = rebound(x[i])
    for k in range(len(recent)):
        if k != slot:
            for i in range(len(x)):
                recent[k, i] = min(recent[k, i] * recent[slot, i], CEILING)
    for i in range(len(x)):
        recent[slot, i] = 1.0
    for j in range(len(recent)):
        for k in range(len(recent)):
            squares[j, k] = min(squares[j, k] * change**2, CEILING**2)


@simd
def _distances(squares: Vector, prices: Vector, recent: Matrix, point: Vector) -> None:
    """The squared distance in price from each recent vector to a point, which is also given as ratios."""
    for k in range(len(recent)):
        square = 0.0
        for i in range(len(prices)):
            square += (prices[i] * (recent[k, i] - point[i])) ** 2
        squares[k] = square


@jit
def l1_median(shares: Vector, squares: Matrix, scratch: Matrix) -> None:
    """Find the median's share of each point, given their squared distances from one another.

    Weiszfeld's iteration moves to the mean of the points weighted by 1/distance. Every estimate is a mixture
    of the points, and its distances follow from theirs, so a step costs nothing in the number of assets.
    On entry `shares` holds their squared distances from the first guess. `scratch` has a row more than
    `squares`.
    """
    if not _first_step(shares, squares):
        return
    # Inner products are taken around the most central point, as only that one can come very near.
    count, anchor = len(shares), _most_central(squares)
    gram, pulls = scratch, scratch[count]
    for j in range(count):
        for k in range(count):
            gram[j, k] = (squares[anchor, j] + squares[anchor, k] - squares[j, k]) / 2
    for _ in range(_MOST_STEPS - 1):
        length = 0.0
        for j in range(count):
            along = 0.0
            for k in range(count):
                along += gram[j, k] * shares[k]
            pulls[j] = gram[j, j] - 2 * along
            length += shares[j] * along
        whole = 0.0
        for k in range(count):
            pulls[k] = 1 / math.sqrt(max(pulls[k] + length, 1e-16 * gram[k, k] + 1e-300))
            whole += pulls[k]
        change, scale = 0.0, 1 / whole
        for k in range(count):
            change += abs(pulls[k] * scale - shares[k])
            shares[k] = pulls[k] * scale
        if change < _PRECISION:
            return


@jit
def _first_step(shares: Vector, squares: Matrix) -> bool:
    """Turn squared distances from the guess into shares. False if the guess was the median.

    Points that lie on the guess hold it back with a force of 1 each, as in Vardi and Zhang's iteration.
    """
    twins, whole, outward, between = 0, 0.0, 0.0, 0.0
    for j in range(len(shares)):
        twins += shares[j] == 0
        outward += math.sqrt(shares[j])
        shares[j] = 1 / math.sqrt(shares[j]) if shares[j] > 0 else 0.0
        whole += shares[j]
        for k in range(j):
            between += shares[j] * squares[j, k] * shares[k]
    force = math.sqrt(max(whole * outward - between, 0.0))
    stays = twins / max(force, twins) if twins else 0.0
    for k in range(len(shares)):
        shares[k] = (1 - stays) * shares[k] / whole if shares[k] > 0 else stays / twins
    return stays < 1


@jit
def _most_central(squares: Matrix) -> int:
    """The point with the least sum of distances to the others."""
    best, least = 0, math.inf
    for j in range(len(squares)):
        reach = 0.0
        for k in range(len(squares)):
            reach += math.sqrt(squares[j, k])
        if reach < least:
            best, least = j, reach
    return best


@jit
def column_medians(out: Vector, rows: Matrix, ordered: Matrix) -> None:
    """The ordinary median of each column. `ordered` is working space, in which all are sorted at once."""
    count, columns = rows.shape
    for j in range(count):
        for i in range(columns):
            out[i] = rows[j, i]
        for k in range(j):
            for i in range(columns):
                ordered[k, i], out[i] = min(ordered[k, i], out[i]), max(ordered[k, i], out[i])
        for i in range(columns):
            ordered[j, i] = out[i]
    for i in range(columns):
        out[i] = (ordered[(count - 1) // 2, i] + ordered[count // 2, i]) / 2
