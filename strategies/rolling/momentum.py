from typing import Annotated

import numpy as np

from ..core import Count, Game, Range, Unset, strategy
from ..maths import Mask, Vector, jit, logs, slide_sum, sum_trail
from .candidates import share_equally


@strategy(compiled=True)
def momentum(
    game: Game, window: Annotated[int | None, Range(least=1), Unset("all")] = 252, top: Count = 1
) -> None:
    """Hold the assets that have grown most lately, in equal parts.

    Assets that tie for the last place share it. Cash competes like any other asset, and a new listing counts
    as having earned the market's mean before its first price.

    window: how many of the latest rounds count. With top=1, all is the rule known as "best so far".
    top: how many assets are held.

    Jegadeesh and Titman, Returns to buying winners and selling losers, Journal of Finance 48, 1993.
    """
    rounds = len(game.rounds())
    trail = sum_trail(rounds if window is None else window, rounds, game.assets)
    weights, scores = np.empty(game.assets), np.zeros(game.assets)
    for t in game.rounds():
        _pick(weights, scores, game.listed, top)
        slide_sum(scores, trail, logs(game.play(weights)), t)


@jit
def _pick(weights: Vector, scores: Vector, listed: Mask, top: int) -> None:
    count = 0
    for i in range(len(scores)):
        weights[count] = scores[i]
        count += listed[i]
    if count == 0:
        share_equally(weights, listed)
        return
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
