"""Executes committed weights with costs, a calendar, delay, halts and delistings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..data import Market
from ..strategies.maths import Mask, Matrix, Vector, assign, dot, drift, jit, settle, spread, total
from .frictions import Frictions


@dataclass(frozen=True, eq=False)
class Account:
    """One entry a round. Amounts are fractions of the value just before the trade that starts the round."""

    growth: Vector
    """Net wealth after the round over wealth before it. 1 after ruin."""
    kept: Vector
    """What the trade's costs left."""
    traded: Vector
    """Value bought plus value sold."""
    costs: dict[str, Vector]
    """By kind."""
    weights: Matrix
    """If asked for: what was held, as fractions of the value after the trade. The rest of 1 is cash."""
    orders: Matrix
    """If asked for: value bought, or sold if negative."""


def execute(
    targets: Matrix, market: Market, frictions: Frictions, *, by_asset: bool = False, halts: bool = True
) -> Account:
    rounds, assets = market.relatives.shape
    growth, traded, weights = np.ones(rounds), np.zeros(rounds), np.zeros((rounds * by_asset, assets))
    daily = frictions.rebalance == "daily"
    due = np.ones(rounds, np.bool_) if daily else np.array(market.calendar(frictions.rebalance))
    rows, cost = slice(None if market.ragged else 0), frictions.cost
    masks = market.listed[rows], (market.quoted if halts else market.listed)[rows]
    _execute(targets, market.relatives, *masks, due, int(frictions.delay), cost, growth, traded, weights)
    kept = 1 - cost * traded
    orders = kept[: len(weights), None] * weights
    if by_asset:
        orders[1:] -= (weights * market.relatives)[:-1] / np.where(growth > 0, growth / kept, 1)[:-1, None]
    return Account(growth, kept, traded, {"spread": cost * traded}, weights, orders)


def order_costs(market: Market, frictions: Frictions, assets: Mask) -> Callable[[Vector], Vector]:
    """What each order in these assets would cost at the last close. Orders and costs are in money."""
    return lambda orders: frictions.cost * abs(orders)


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
