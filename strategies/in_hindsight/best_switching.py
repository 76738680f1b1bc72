from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core import Arena, Range, Solution, hindsight, reserve_for
from ..maths import Mask, Matrix, Vector, jit, largest, log_wealth_of, logs, position

Stay = tuple[int, int, int]
"""An asset, the first round in which it is held and the round after the last, counted from 0."""


@hindsight
def best_switching(arena: Arena, switches: Annotated[int, Range(least=0)] = 5) -> Solution:
    """The richest sequence of single assets with at most so many switches.

    Found by dynamic programming, in time rounds × assets × switches. As a comparator it is the best
    sequence over the rounds so far. It switches only to listed assets, and, like `best-stock`, waits in
    cash while the asset that it has chosen is not listed.

    switches: how often it may move everything to another asset. 0 is the best stock.

    Herbster and Warmuth, Tracking the best expert, Machine Learning 32, 1998.
    """
    relatives = arena.relatives
    stays = [] if arena.gaps else _every_winner(relatives, switches)
    if stays:
        best_so_far = log_wealth_of(relatives.max(axis=1))
    else:
        switches = min(switches, arena.rounds - 1)
        reserve_for("best-switching", 2.0 * (switches + 1) * (arena.rounds + arena.assets))
        best, leaders, entries = _race(relatives, arena.listed, arena.seen, switches)
        best_so_far, stays = best[:, -1].copy(), _trace_back(best, leaders, entries)
    weights: Any = np.zeros(relatives.shape, np.bool_)  # An eighth of the memory of floats.
    for asset, start, stop in stays:
        weights[start:stop, asset] = arena.listed[start:stop, asset] if arena.gaps else True
    best_so_far[: np.argmax(arena.seen.any(axis=1))] = 0
    sequence = [_describe(stay, weights, arena) for stay in stays]
    return Solution(weights, best_so_far, {"sequence": sequence})


def _every_winner(relatives: Matrix, switches: int) -> list[Stay]:
    """The fewest stays that hold a best asset of every round, or none if they need more switches."""
    stays, start, unbeaten = [], 0, np.ones(relatives.shape[1], np.bool_)
    for t, x in enumerate(relatives):
        winners = x == x.max()
        if not (unbeaten & winners).any():
            stays.append((int(unbeaten.argmax()), start, t))
            if len(stays) > switches:
                return []
            start, unbeaten = t, winners
        unbeaten &= winners
    return [*stays, (int(unbeaten.argmax()), start, len(relatives))]


@jit
def _race(
    relatives: Matrix, listed: Mask, seen: Mask, switches: int
) -> tuple[Matrix, np.ndarray, np.ndarray]:
    """By round and allowance of switches: the best log-wealth, its last asset, and when that was bought."""
    rounds, assets = relatives.shape
    shape = rounds, switches + 1
    best, leaders, entries = np.empty(shape), np.empty(shape, np.int32), np.empty(shape, np.int32)
    # The same for the best sequence that ends in each asset.
    log_wealth, bought = np.zeros((switches + 1, assets)), np.zeros((switches + 1, assets), np.int32)
    for t in range(rounds):
        gains, now = logs(relatives[t]), min(t, len(listed) - 1)
        if len(listed) > 1:
            for i in range(assets):
                gains[i] = gains[i] if listed[t, i] else 0.0
                if seen[t, i] != (
                    seen[t - 1, i] if t else True
                ):  # Until it first lists, an asset cannot lead.
                    for k in range(switches + 1):
                        log_wealth[k, i] = 0.0 if t else -np.inf
        for k in range(switches + 1):
            scores, since = log_wealth[k], bought[k]
            _stay_or_switch(scores, since, gains, listed[now], best[t - 1, k - 1] if t and k else -np.inf, t)
            best[t, k] = largest(scores)
            leader = leaders[t - 1, k] if t else 0
            leaders[t, k] = leader if scores[leader] == best[t, k] else position(scores, best[t, k])
            entries[t, k] = since[leaders[t, k]]
    return best, leaders, entries


@jit
def _stay_or_switch(
    scores: Vector, since: np.ndarray, gains: Vector, listed: Mask, offer: float, t: int
) -> None:
    for i in range(len(scores)):
        moves = listed[i] & (offer > scores[i])
        since[i] = t if moves else since[i]
        scores[i] = (offer if moves else scores[i]) + gains[i]


def _trace_back(best: Matrix, leaders: np.ndarray, entries: np.ndarray) -> list[Stay]:
    stays, (stop, allowed) = [], best.shape
    while stop:
        # Of equally rich sequences, the one of fewest switches.
        allowed = int(best[stop - 1, :allowed].argmax())
        start = int(entries[stop - 1, allowed])
        stays.append((int(leaders[stop - 1, allowed]), start, stop))
        stop = start
    return stays[::-1]


def _describe(stay: Stay, weights: Mask, arena: Arena) -> dict[str, Any]:
    """Rounds count from 1 and include both ends. Each carries the date of the close that ends it."""
    asset, start, stop = stay
    if len(held := start + np.flatnonzero(weights[start:stop, asset])):
        start, stop = int(held[0]), int(held[-1]) + 1
    described = {"asset": arena.names[asset], "start": start + 1, "end": stop}
    if isinstance(arena.closes, pd.DatetimeIndex):
        described |= {"from": f"{arena.closes[start + 1]:%Y-%m-%d}", "to": f"{arena.closes[stop]:%Y-%m-%d}"}
    return described
