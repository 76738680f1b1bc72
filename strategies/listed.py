"""How a rule keeps to the assets that it can hold, on a market where they come and go."""

from typing import NamedTuple

import numpy as np

from .core import Game
from .maths import Indices, Mask, Vector, jit, largest, pack, positions, subroutine, total, uniform, unpack


@subroutine
def where_listed(game: Game, v: Vector, otherwise: float) -> Vector:
    """`v` for the listed assets, and `otherwise` for the rest. Without gaps it is `v` itself."""
    return _where(game.listed, v, otherwise) if game.ragged else v


@jit
def _where(mask: Mask, v: Vector, otherwise: float) -> Vector:
    chosen = np.empty(len(v))
    for i in range(len(v)):
        chosen[i] = v[i] if mask[i] else otherwise
    return chosen


@subroutine
def listed_so_far(game: Game) -> int:
    """The N of a rule, which must not count what lists later."""
    return len(positions(game.seen)) if game.ragged else game.assets


@subroutine
def play_real(game: Game, weights: Vector) -> Vector:
    """Play, and get the real relatives, of members or not. An asset without a price shows 1."""
    ragged, x = game.ragged, game.play(weights)
    return or_else(game.observed, 1.0) if ragged else x


@jit
def or_else(observed: Vector, otherwise: float) -> Vector:
    """Put a number in place of every NaN."""
    for i in range(len(observed)):
        observed[i] = observed[i] if observed[i] >= 0 else otherwise
    return observed


class Eligible(NamedTuple):
    """The listed assets that have a real price in each of the last `window` rounds, or in every round so far.

    A rule that looks back so far keeps its weights for these alone, and so never sees an invented history.
    """

    listed: Indices
    changed: bool
    """Whether they differ from those of the close before."""
    window: int
    waits: Indices
    """For every asset, how many more rounds of prices it needs."""


@subroutine
def equal_weights(game: Game, window: int) -> tuple[Eligible, Vector]:
    """The assets of the first close, and equal weights on them."""
    listed, waits = np.empty(game.assets, np.int64), np.empty(game.assets, np.int64)
    for i in range(game.assets):
        listed[i], waits[i] = i, 0
    if game.ragged:
        listed = positions(game.listed)
    return Eligible(listed, False, window, waits), uniform(len(listed))


@subroutine
def eligible(game: Game, assets: Eligible, v: Vector) -> Vector:
    """Their entries of a vector over all the assets. Without gaps it is `v` itself."""
    return pack(v, assets.listed) if game.ragged else v


@subroutine
def play_eligible(game: Game, assets: Eligible, weights: Vector) -> tuple[Eligible, Vector, Vector]:
    """Play weights on the eligible assets. Returns those that are eligible next, the weights on them, and
    every asset's real relative. A newcomer starts from 0, and a leaver's weight goes to the rest."""
    played = unpack(weights, assets.listed, game.assets) if game.ragged else weights
    x = game.play(played)
    if not game.ragged:
        return assets, weights, x
    x = game.observed
    assets = next_eligible(assets, game.listed, x)
    return assets, carry(played, assets), or_else(x, 1.0)


@jit
def next_eligible(assets: Eligible, listed: Mask, observed: Vector) -> Eligible:
    before, _, window, waits = assets
    for i in range(len(waits)):
        waits[i] = max(waits[i] - 1, 0) if observed[i] >= 0 else window
        listed[i] &= waits[i] == 0
    now = positions(listed)
    changed = len(now) != len(before)
    for k in range(min(len(now), len(before))):
        changed |= now[k] != before[k]
    return Eligible(now, changed, window, waits)


@jit
def carry(played: Vector, assets: Eligible) -> Vector:
    """The eligible assets' part of some weights, scaled to sum to 1, or equal weights if they have none."""
    weights = pack(played, assets.listed)
    if assets.changed:
        top = largest(weights)  # Equal weights must come out the same, however many there were.
        for k in range(len(weights)):
            weights[k] = weights[k] / top if top > 0 else 1.0
        whole = total(weights)
        for k in range(len(weights)):
            weights[k] /= whole
    return weights
