"""Overlays that need nothing but the proposal and the holdings."""

from typing import Annotated

import numpy as np

from ..core import Game, NonNegative, Range, strategy
from ..maths import Mask, Vector, jit, subroutine, total

Share = Annotated[float, Range(above=0, most=1)]


@subroutine
def at_risk(game: Game) -> Vector:
    """The proposed weights without the cash asset's, since what is missing from 1 is cash already."""
    weights = game.proposed
    if game.cash >= 0:
        weights[game.cash] = 0.0
    return weights


@strategy(compiled=True, margin=True)
def cap(game: Game, most: Share = 0.25) -> None:
    """Limit the size of every position.

    Rule: cut each weight to the limit, share the excess among the other positions in proportion, and repeat.
    Longs and shorts are treated apart. What no position has room for stays in cash.

    most: the limit, as a fraction of wealth.
    """
    for _ in game.rounds():
        weights = at_risk(game)
        _limit(weights, most, 1.0)
        _limit(weights, most, -1.0)
        game.play(weights)


@jit
def _limit(weights: Vector, most: float, side: float) -> None:
    while True:
        excess = rest = 0.0
        for i in range(len(weights)):
            size = side * weights[i]
            excess += max(size - most, 0.0)
            rest += size if 0 < size < most else 0.0
        if excess == 0:
            return
        for i in range(len(weights)):
            size = side * weights[i]
            if size > 0:
                weights[i] = side * (most if size >= most else size + excess * (size / rest))


@strategy(compiled=True, margin=True)
def leverage(game: Game, factor: Annotated[float, Range(least=0, most=100)] = 2.0) -> None:
    """Scale every position. Above 1 the difference is borrowed, and below 1 it stays in cash.

    factor: the multiple of the proposed weights.
    """
    for _ in game.rounds():
        game.play(factor * at_risk(game))


@strategy(compiled=True, margin=True)
def long_short(game: Game, long: NonNegative = 1.3, short: NonNegative = 0.3) -> None:
    """Buy what is proposed, and sell short what it shuns: 130/30 by default.

    Rule: w = long × p - short × q, where q_i is in proportion to how far p_i falls below an equal share of
    the listed assets, and sums to what p does. If nothing falls below, w = (long - short) × p.

    long: the multiple of the proposed weights.
    short: the value sold short, as a fraction of wealth. Equal to `long`, the portfolio is dollar-neutral.
    """
    for _ in game.rounds():
        weights, stocks = at_risk(game), game.listed
        if game.cash >= 0:
            stocks[game.cash] = False
        game.play(long * weights - short * _shunned(weights, stocks))


@jit
def _shunned(weights: Vector, stocks: Mask) -> Vector:
    whole, count, below = total(weights), 0, np.zeros(len(weights))
    for i in range(len(weights)):
        count += stocks[i]
    for i in range(len(weights)):
        if stocks[i] and weights[i] < whole / count - 1e-12:
            below[i] = whole / count - weights[i]
    return below * (whole / total(below)) if total(below) > 0 else weights


@strategy(compiled=True, margin=True)
def smooth(game: Game, fraction: Share = 0.5) -> None:
    """Trade part of the way to the proposal, which saves costs. At the first close it goes all the way.

    Rule: w = h + fraction × (p - h), where h is what is held.

    fraction: how much of the way is covered at each due close.

    Gârleanu and Pedersen, Dynamic trading with predictable returns and transaction costs, Journal of Finance
    68, 2013.
    """
    game.play(game.proposed)
    for _ in range(1, len(game.rounds())):
        held = game.held
        game.play(held + fraction * (game.proposed - held))
