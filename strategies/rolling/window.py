"""What every rolling rule does first: keep each asset's real history, and choose the assets it can judge."""

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from ..core import Game, Range
from ..maths import Mask, Matrix, Vector, jit, simd, slide_moments, sum_trail

Sample = Annotated[int, Range(least=2)]
"""A window long enough to have a variance."""


class Moments(NamedTuple):
    """Of each asset's returns, over the part of the window in which it had a price."""

    ages: Vector
    means: Vector
    variances: Vector
    trails: tuple[Matrix, Matrix]


@jit
def new_moments(size: int, assets: int) -> Moments:
    trails = sum_trail(size, size, assets), sum_trail(size, size, assets)
    return Moments(np.zeros(assets), np.zeros(assets), np.zeros(assets), trails)


@jit
def aged(observed: Vector, ages: Vector) -> Vector:
    """Count the round in `ages` for the assets that had a price. The others show 1, which adds to no sum."""
    for i in range(len(ages)):
        priced = observed[i] == observed[i]
        ages[i] += priced
        observed[i] = observed[i] if priced else 1.0
    return observed


@jit
def observe(moments: Moments, observed: Vector, t: int) -> Vector:
    """Take in round t, and give its returns."""
    r = aged(observed, moments.ages)
    for i in range(len(r)):
        r[i] = min(r[i] - 1, 1e50)  # Its square fits in a float.
    slide_moments(moments.means, moments.variances, moments.trails, r, t, moments.ages)
    return r


@jit
def remember(ring: Matrix, r: Vector, t: int) -> Vector:
    """Keep round t in a ring of assets × rounds, and give the round that it replaces."""
    slot, old = t % ring.shape[1], np.empty(len(r))
    for i in range(len(r)):
        old[i], ring[i, slot] = ring[i, slot], r[i]
    return old


@jit
def seasoned(ages: Vector, listed: Mask, window: int, cash: int) -> int:
    """Narrow `listed` to the assets with a whole window of their own, or else to those that come nearest.

    These are the candidates. Returns how many of the latest rounds they all have.
    """
    oldest = 0
    for i in range(len(ages)):
        oldest = max(oldest, int(ages[i]) * (listed[i] & (i != cash)))
    span = min(oldest, window)
    for i in range(len(ages)):
        listed[i] &= ages[i] >= span
    return span


@jit
def keep_risky(candidates: Mask, variances: Vector, cash: int) -> bool:
    """Drop cash and prices that have not moved, which would take all the money of a rule that shuns risk.

    If that would leave nothing, the answer is False, and only cash is dropped, unless it is alone.
    """
    stocks, moving = 0, 0
    for i in range(len(candidates)):
        stocks += candidates[i] & (i != cash)
        moving += candidates[i] & (i != cash) & (variances[i] > 0)
    if stocks and cash >= 0:
        candidates[cash] = False
    if moving:
        for i in range(len(candidates)):
            candidates[i] &= variances[i] > 0
    return moving > 0


@jit
def how_many(candidates: Mask) -> int:
    count = 0
    for i in range(len(candidates)):
        count += candidates[i]
    return count


@jit
def share_equally(weights: Vector, candidates: Mask, most: float = math.inf) -> None:
    count = how_many(candidates)
    for i in range(len(weights)):
        weights[i] = min(candidates[i] / count if count else 1 / len(weights), most)


@jit
def confine(weights: Vector, candidates: Mask) -> float:
    """Spread the weights over the candidates alone, in proportion. Returns what those held, perhaps 0."""
    kept = 0.0
    for i in range(len(weights)):
        weights[i] *= candidates[i]
        kept += weights[i]
    if kept > 0:
        for i in range(len(weights)):
            weights[i] /= kept
    return kept


class Covariance(NamedTuple):
    """The candidates' Σ = Z Zᵀ, not yet multiplied out. Z has a row of centred, scaled returns for each."""

    ring: Matrix
    t: int
    span: int
    candidates: Mask
    means: Vector
    scales: Vector
    """0 for a price that has not moved."""


@jit
def covariance_of(
    moments: Moments, ring: Matrix, t: int, span: int, candidates: Mask, correlations: bool
) -> Covariance:
    """Before round t. With `correlations`, every variance is scaled to 1."""
    scales = np.empty(len(ring))
    for i in range(len(ring)):
        variance = moments.variances[i]
        scales[i] = (variance > 0) / math.sqrt(span * variance if correlations and variance > 0 else span - 1)
    return Covariance(ring, t, span, candidates, moments.means, scales)


@simd
def root_of(covariance: Covariance) -> Matrix:
    """Z, with the rounds in the order of the ring, and 0 for those before the span."""
    ring, t, span, candidates, means, scales = covariance
    size = min(t, ring.shape[1])
    z, inside, j = np.empty((how_many(candidates), size)), np.empty(size), 0
    for k in range(size):
        inside[k] = span == size or (t - 1 - k) % size < span
    for i in range(len(ring)):
        if candidates[i]:
            mean, scale = means[i], scales[i]
            for k in range(size):
                z[j, k] = (ring[i, k] - mean) * (scale * inside[k])
            j += 1
    return z


@jit
def unscale(weights: Vector, shares: Vector, correlations: Covariance) -> None:
    """Turn shares of risk into weights: w_i ∝ share_i / σ_i."""
    for i in range(len(weights)):
        weights[i] = shares[i] * correlations.scales[i]
    confine(weights, correlations.candidates)


def refit(game: Game, window: int, allocate: Callable[[Matrix], Vector]) -> None:
    """On due closes, play `allocate` of the risky candidates' returns, assets × rounds. Otherwise hold."""
    size, cash = min(window, len(game.rounds())), game.cash
    moments, ring = new_moments(size, game.assets), np.zeros((game.assets, size))
    rounds: list[Vector] = []
    for t in game.rounds():
        due = game.due
        if rounds and (due or len(rounds) == 256):
            _take_in(moments, ring, np.array(rounds), t - len(rounds))
            rounds.clear()
        if due:
            candidates, weights = game.listed, np.zeros(game.assets)
            span = seasoned(moments.ages, candidates, window, cash)
            if keep_risky(candidates, moments.variances, cash) and candidates.sum() > 1:
                weights[candidates] = allocate(ring[candidates][:, np.arange(t - span, t) % size])
            else:
                share_equally(weights, candidates)
            game.play(weights)
        else:
            game.hold()
        rounds.append(game.observed)


@jit
def _take_in(moments: Moments, ring: Matrix, observed: Matrix, first: int) -> None:
    """Many rounds at once, since a call from Python takes longer than a round."""
    for k in range(len(observed)):
        remember(ring, observe(moments, observed[k], first + k), first + k)
