from typing import Annotated

import numpy as np

from ..core import Count, Game, Range, StrategyError, Unset, strategy
from ..maths import Mask, Vector, jit, logs, slide_sum, sum_trail
from .window import aged, how_many, remember, seasoned, share_equally


@strategy(compiled=True, warm_up="window")
def momentum(
    game: Game,
    window: Annotated[int | None, Range(least=1), Unset("all")] = 252,
    top: Count = 1,
    skip: Annotated[int, Range(least=0)] = 0,
) -> None:
    """Hold the assets that have grown most lately, in equal parts.

    Rule: rank by the price `skip` closes ago over the price `window` closes ago. Assets that tie for the last
    place share it. Cash competes like any other asset. A new listing gets nothing until it has a window of
    its own.

    window: how many of the latest rounds count. With all, each asset counts from its own first price, and
        top=1 is the rule known as "best so far".
    top: how many assets are held.
    skip: how many of the window's latest rounds are left out. On daily prices, 21 gives the usual "12-1".

    Jegadeesh and Titman, Returns to buying winners and selling losers, Journal of Finance 48, 1993.
    """
    if window is not None and skip >= window:
        raise StrategyError("skip must be less than window, which includes the skipped rounds.")
    assets, rounds = game.assets, len(game.rounds())
    needed = skip + 1 if window is None else window
    trail = sum_trail(rounds if window is None else window - skip, rounds, assets)
    weights, scores, ages = np.empty(assets), np.zeros(assets), np.zeros(assets)
    skipped = np.zeros((assets, min(skip, rounds)))
    for t in game.rounds():
        candidates = game.listed
        seasoned(ages, candidates, needed, game.cash)
        _pick(weights, scores, candidates, top)
        game.play(weights)
        gains = logs(aged(game.observed, ages))
        slide_sum(scores, trail, remember(skipped, gains, t) if skip else gains, t)


@jit
def _pick(weights: Vector, scores: Vector, listed: Mask, top: int) -> None:
    count, j = how_many(listed), 0
    if count == 0:
        share_equally(weights, listed)
        return
    for i in range(len(scores)):
        weights[j] = scores[i]
        j += listed[i]
    top = min(top, count)
    cut = _ranked(weights, count, top - 1)
    above, level = 0, 0
    for i in range(len(scores)):
        above += listed[i] & (scores[i] > cut)
        level += listed[i] & (scores[i] == cut)
    full, tied = 1 / top, (top - above) / (level * top)
    for i in range(len(scores)):
        weights[i] = listed[i] * (full if scores[i] > cut else tied if scores[i] == cut else 0.0)


@jit
def _ranked(v: Vector, count: int, rank: int) -> float:
    """The entry of v[:count] with `rank` others above it, by Hoare's selection, which reorders them."""
    first, last = 0, count - 1
    while first < last:
        pivot, i, j = v[rank], first, last
        while i <= j:
            while v[i] > pivot:
                i += 1
            while v[j] < pivot:
                j -= 1
            if i <= j:
                v[i], v[j] = v[j], v[i]
                i, j = i + 1, j - 1
        if j < rank:
            first = i
        if rank < i:
            last = j
    return v[rank]
