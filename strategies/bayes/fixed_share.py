from typing import Annotated

import numpy as np

from ..core import Arena, Fraction, Game, Guarantee, Range, Record, StrategyError, strategy
from ..in_hindsight.best_stock import best_stock
from ..maths import Matrix, drift, pack, positions, store, subroutine, total, uniform
from .buy_and_hold import follow_posterior
from .updates import likeliest_sequence, share

_ALPHA = 0.001


@subroutine
def _rate(alpha: float, switches: int | None, horizon: int | None, t: float) -> float:
    """α after round t, counted from 1."""
    if switches is None:
        return alpha
    return switches / (t + switches) if horizon is None else switches / (horizon - 1)


def holdable(arena: Arena) -> Matrix:
    """The relatives of a sequence of stocks: 0 rules out one that is not listed, unless none is."""
    if not arena.gaps:
        return arena.relatives
    relatives = np.where(arena.listed[:-1], arena.relatives, 0.0)
    for t in np.flatnonzero(~arena.listed[:-1].any(axis=1)):
        relatives[t] = arena.seen[t] if arena.seen[t].any() else 1
    return relatives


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
    return record.measure("best-switching", *likeliest_sequence(holdable(record.arena), rates))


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
