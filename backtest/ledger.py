"""Executes committed weights with costs, a calendar, delay, halts and delistings."""

from typing import NamedTuple

import numpy as np

from ..data import Market
from ..strategies.maths import Mask, Matrix, Vector, assign, dot, drift, jit, settle, spread, total
from .frictions import Frictions


class Books(NamedTuple):
    growth: Vector
    """Net wealth after each round over wealth before it. 1 after ruin."""
    traded: Vector
    """Value bought plus value sold at the start of each round, as a fraction of wealth."""
    weights: Matrix
    """What was held in each round, if asked for. What is missing from 1 is cash."""


def execute(targets: Matrix, market: Market, frictions: Frictions, keep_weights: bool = False) -> Books:
    rounds, assets = market.relatives.shape
    books = Books(np.ones(rounds), np.zeros(rounds), np.zeros((rounds if keep_weights else 0, assets)))
    daily = frictions.rebalance == "daily"
    due = np.ones(rounds, np.bool_) if daily else np.array(market.calendar(frictions.rebalance))
    masks = (market.listed, market.quoted) if market.ragged else (market.listed[:0], market.quoted[:0])
    _execute(targets, market.relatives, *masks, due, int(frictions.delay), frictions.cost, *books)
    return books


@jit
def _execute(
    targets: Matrix,
    relatives: Matrix,
    listed: Mask,
    quoted: Mask,
    due: Mask,
    delay: int,
    cost: float,
    growth: Vector,
    traded: Vector,
    weights: Matrix,
) -> None:
    """Masks without rows stand for a market in which everything can always be traded."""
    rounds, assets = relatives.shape
    held, target, frozen = np.zeros(assets), np.empty(assets), np.empty(assets)
    cash = 1.0
    for t in range(rounds):
        x = relatives[t]
        deciding = due[t]
        if deciding:
            decided = max(t - delay, 0)  # The first target stands until the second is due.
            assign(target, targets[decided])
            for since in range(decided, t):
                deciding &= drift(target, target, relatives[since]) > 0
        kept = 1.0
        if len(listed) and (deciding or cash > 0 or _stranded(held, listed[t])):
            if not deciding:
                assign(target, held)
            spread(target, listed[t], 0.0 if deciding else cash)
            kept, traded[t], cash = _trade_around_halts(
                held, target, frozen, cash, listed[t], quoted[t], cost
            )
        elif deciding:
            kept, traded[t] = settle(held, target, 1.0, cost)
            held, target, cash = target, held, 0.0
        if len(weights):
            assign(weights[t], held)
        gross = dot(held, x) + cash
        growth[t] = kept * gross
        if gross == 0:
            return
        scale = 1 / max(gross, 1e-308)
        for i in range(assets):
            held[i] = held[i] * x[i] * scale
        cash *= scale


@jit
def _stranded(held: Vector, listed: Mask) -> bool:
    """Whether a holding has been delisted, and must be sold whatever the calendar says."""
    found = False
    for i in range(len(held)):
        found |= (held[i] > 0) & (not listed[i])
    return found


@jit
def _trade_around_halts(
    held: Vector, target: Vector, frozen: Vector, cash: float, listed: Mask, quoted: Mask, cost: float
) -> tuple[float, float, float]:
    """Leave halted positions alone, and share out the rest by the targets. `held` becomes the outcome.

    Returns the fraction of wealth kept, the fraction traded, and the cash left if nothing could be bought.
    """
    for i in range(len(held)):
        halted = listed[i] & (not quoted[i])
        frozen[i] = held[i] if halted else 0.0
        held[i] = 0.0 if halted else held[i]
        target[i] = 0.0 if halted else target[i]
    if total(target) == 0:  # Only halted assets are wanted, so the others stay as they are.
        assign(target, held)
        spread(target, listed & quoted, cash)
    wanted = total(target)
    if wanted > 0:
        for i in range(len(held)):
            target[i] /= wanted
    free, traded = settle(held, target, total(held) + cash, cost)
    kept = 1 - cost * traded
    for i in range(len(held)):
        held[i] = (frozen[i] + free * target[i]) / kept
    return kept, traded, 0.0 if wanted > 0 else free / kept
