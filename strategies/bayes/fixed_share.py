from typing import Annotated

import numpy as np

from ..core import Arena, Fraction, Game, Guarantee, Range, Record, StrategyError, strategy
from ..in_hindsight.best_stock import best_stock
from ..maths import Vector, drift, pack, positions, store, subroutine, total, uniform
from .buy_and_hold import follow_posterior
from .updates import extend_sequences, likeliest_sequence, share

_ALPHA = 0.001


@subroutine
def _rate(alpha: float, switches: int | None, horizon: int | None, t: float) -> float:
    """α after round t, counted from 1."""
    if switches is None:
        return alpha
    return switches / (t + switches) if horizon is None else switches / (horizon - 1)


def best_sequence(arena: Arena, alpha: float | Vector) -> tuple[Vector, Vector]:
    """`likeliest_sequence` of stocks. One that is not listed is ruled out, unless none is."""
    if not arena.gaps:
        return likeliest_sequence(arena.relatives, alpha)
    (paid, score), parts, stayed = np.zeros((2, arena.assets)), [], 0.0
    step = max(2**17 // arena.assets, 16)  # In blocks, so that there is no second table.
    for start in range(0, arena.rounds, step):
        rows = slice(start, min(start + step, arena.rounds))
        listed, rates = arena.listed[rows], np.broadcast_to(alpha, arena.rounds)[rows]
        holdable = arena.relatives[rows] * listed
        for t in np.flatnonzero(~listed.any(axis=1)):
            holdable[t] = arena.seen[start + t] if arena.seen[start + t].any() else 1
        log_wealth, surprise = extend_sequences(paid, score, 0, holdable, rates)
        parts.append((log_wealth, surprise + stayed))
        stayed -= np.log1p(-rates).sum()
    log_wealth, surprise = np.concatenate(parts, axis=1)
    return log_wealth, surprise


def _promise(record: Record, alpha: float, switches: int | None, horizon: int | None) -> Guarantee | None:
    """Regret to any sequence of listed stocks with k switches is at most
    ln N + k ln((N-1)/α) + (t-k-1) ln(1/(1-α)). Where α changes, each switch and each stay has its own.

    It is measured against the sequence that leaves the least slack, so every k is checked at once.
    """
    rates = _rate(alpha, switches, horizon, np.arange(1.0, record.rounds + 1))  # pyright: ignore
    if not np.any(rates) or record.assets == 1:
        return record.guarantee(best_stock, np.log(record.assets))
    if np.any(rates == 1):
        return None
    return record.measure("best-switching", *best_sequence(record.arena, rates))


@strategy(compiled=True, guarantee=_promise)
def fixed_share(
    game: Game,
    alpha: Fraction = _ALPHA,
    switches: Annotated[int | None, Range(least=0)] = None,
    horizon: Annotated[int | None, Range(least=2)] = None,
) -> None:
    """Bayes over sequences of stocks: track a best stock that changes.

    Rule: after the Bayes update v, w_i = (1-α) v_i + α (1-v_i)/(N-1), where N counts those listed so far.

    alpha: the prior chance of a switch in a round. 0 is buy-and-hold; (N-1)/N keeps uniform weights.
    switches: k, to set α from the number of switches expected. After t rounds, α = k/(t+k).
    horizon: T, the rounds in which they are expected. Then α = k/(T-1), which has the least bound.

    Herbster and Warmuth, Tracking the best expert, Machine Learning 32, 1998.
    """
    if switches is None:
        if horizon is not None:
            raise StrategyError("horizon needs switches, the number of switches expected in it.")
    elif alpha != _ALPHA:
        raise StrategyError("switches sets alpha, so give only one of them.")
    weights, first = uniform(game.assets), _rate(alpha, switches, horizon, 1.0)
    if first > 1:
        raise StrategyError("switches must be below horizon.")
    if first == 0:  # With nothing shared, only logarithms keep a fallen asset from underflowing.
        follow_posterior(game, weights, 1.0)
        return
    for t in game.rounds():
        x = game.play(weights)
        drift(weights, weights, x)
        rate = _rate(alpha, switches, horizon, t + 1.0)
        if game.ragged:  # What has yet to list keeps its prior's share.
            seen = positions(game.seen)
            sharing = pack(weights, seen)
            share(sharing, rate, total(sharing))
            store(weights, sharing, seen)
        else:
            share(weights, rate, 1.0)
