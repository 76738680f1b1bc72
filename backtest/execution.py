"""The ledger's arithmetic, compiled. Amounts are fractions of the account's value.

`execute_any` is the whole of it. `execute_plain` is its commonest case alone, which a first run compiles in
a fraction of the time: a long-only portfolio, a market without gaps, and one cost.
"""

import math

import numpy as np

from ..strategies.maths import (
    Mask,
    Matrix,
    Vector,
    assign,
    dot,
    drift,
    jit,
    reallocate,
    simd,
    total,
)
from .metrics import NOISE
from .terms import Terms

# The rows of the figures that are written for each close.
GROWTH, TRADED, DUE, SPREAD, IMPACT, FEE, BORROW, MARGIN, INTEREST, CASH, DEPOSIT, OPENING, VALUE = range(13)
FIGURES = VALUE + 1


@simd
def _imbalance(held: Vector, target: Vector, kept: float) -> tuple[float, float]:
    """Σ|k w - h|, and its slope in k from the left."""
    traded, slope = 0.0, 0.0
    for i in range(len(held)):
        order = kept * target[i] - held[i]
        traded += abs(order)
        slope += target[i] if order > 0 else -target[i]
    return traded, slope


@jit
def execute_plain(
    targets: Matrix,
    relatives: Matrix,
    decided: np.ndarray,
    cost: float,
    figures: Matrix,
    weights: Matrix,
    work: Matrix,
) -> int:
    """`work` is three rows of zeros. Returns the first round that the account did not see through, or -1."""
    rounds, held, spare = len(relatives), work[0], work[1]
    for t in range(rounds + 1):
        due, traded, target = decided[t] >= 0, 0.0, held
        if due:
            target = targets[decided[t]]
            for since in range(decided[t], t):
                due &= drift(work[2] if (t - since) % 2 else spare, target, relatives[since]) > 0
                target = work[2] if (t - since) % 2 else spare
        if due:
            kept, step = 1.0, 1.0
            while step > 1e-15:  # Newton's method, as in `_settle`.
                traded, slope = _imbalance(held, target, kept)
                step = (kept + cost * traded - 1) / (1 + cost * slope)
                kept -= step
            figures[TRADED, t], figures[SPREAD, t], figures[DUE, t] = traded, cost * traded, 1.0
        else:
            target = held
        if len(weights):
            assign(weights[t], target)
        if t < rounds:
            figures[GROWTH, t] = (1 - cost * traded) * drift(spare, target, relatives[t])
            held, spare = spare, held
            if figures[GROWTH, t] == 0:
                return t
    return -1


@jit
def execute_any(
    targets: Matrix,
    relatives: Matrix,
    decided: np.ndarray,
    blended: bool,
    terms: Terms,
    figures: Matrix,
    weights: Matrix,
    work: Matrix,
) -> int:
    (rounds, assets), held, target, frozen = relatives.shape, work[0], work[1], work[2]
    cash, value, latest, waiting = 1.0, terms.capital, 0, False
    for t in range(rounds + 1):
        listed, deposit = terms.listed[min(t, len(terms.listed) - 1)], terms.deposits[t]
        flow = deposit / value if deposit else 0.0
        latest = max(latest, decided[t])
        due = decided[t] >= 0 and drifted(target, targets, relatives, terms.listed, terms.interest, latest, t)
        if due and terms.band > 0:
            due = _outside(held, target, 1 + flow, terms.band)
        leaving = not due and len(terms.listed) > 1 and _leaving(held, listed)
        kept = 1.0
        if due or leaving or waiting or flow != 0:
            if not due:
                invested = total(held) if waiting else 1.0
                if leaving and blended:
                    assign(target, targets[t])
                elif invested == 0:
                    drifted(target, targets, relatives, terms.listed, terms.interest, latest, t)
                else:
                    _scale(target, held, 1 / invested)
                    _drop_unlisted(target, listed, targets[min(t, len(targets) - 1)])
            left, cash, waiting, traded, spread, impact, fee = _trade(
                held, target, frozen, cash, flow, max(value, 1e-300), terms, t
            )
            costs, over = spread + impact + fee, not left > NOISE * (1 + abs(flow))
            # An account that cannot meet a withdrawal sells everything, and pays out what it has.
            base = 1.0 if over and flow < 0 else 1 + flow
            kept, share = max(1 - costs / base, 0.0), 1 / max(base, costs)
            figures[TRADED, t], figures[DUE, t] = traded / base, due
            figures[SPREAD, t], figures[IMPACT, t], figures[FEE, t] = (
                spread * share,
                impact * share,
                fee * share,
            )
            if over:
                figures[GROWTH, t], figures[OPENING, t] = kept if flow < 0 else 0.0, value * base
                figures[DEPOSIT, t] = -value * kept if flow < 0 else deposit
                return t
        value += deposit
        figures[DEPOSIT, t], figures[OPENING, t], figures[CASH, t] = deposit, value, cash
        if len(weights):
            assign(weights[t], held)
        if t == rounds:
            break
        in_cash_asset = held[terms.cash] if terms.cash >= 0 else 0.0
        interest, margin = terms.interest[t] * cash, terms.margin[t] * max(-cash - in_cash_asset, 0.0)
        borrow = terms.borrow[t] * (_short(held) - max(-in_cash_asset, 0.0)) if terms.borrow[t] else 0.0
        cash += interest - margin - borrow
        x = relatives[t]
        gross = max(dot(held, x) + cash, 0.0)
        value *= kept * gross
        figures[INTEREST, t], figures[MARGIN, t], figures[BORROW, t] = (
            kept * interest,
            kept * margin,
            kept * borrow,
        )
        figures[GROWTH, t], figures[VALUE, t] = kept * gross, value
        if gross == 0:
            return t
        scale = 1 / max(gross, 1e-308)
        for i in range(assets):
            held[i] = held[i] * x[i] * scale
        cash *= scale
    return -1


@jit
def drifted(
    target: Vector, targets: Matrix, relatives: Matrix, listed: Mask, interest: Vector, decided: int, t: int
) -> bool:
    """Write an earlier close's decision as it stands at close t, fixed in shares. False if it is ruined."""
    assign(target, targets[decided])
    for since in range(decided, t):
        x = relatives[since]
        gross = dot(target, x) + _cash(total(target)) * (1 + interest[since])
        if not gross > 0:
            return False
        for i in range(len(target)):
            target[i] = target[i] * x[i] * (1 / max(gross, 1e-308))
        if len(listed) > 1:
            _drop_unlisted(target, listed[since + 1], targets[min(since + 1, len(targets) - 1)])
    return True


@jit
def _drop_unlisted(target: Vector, listed: Mask, wanted: Vector) -> None:
    """What is not listed goes to the other holdings, or to cash if the strategy now wants none."""
    if not _leaving(target, listed):
        return
    if _magnitude(wanted) > 0:
        reallocate(target, listed)
    for i in range(len(target)):
        target[i] = target[i] if listed[i] else 0.0


@jit
def _trade(
    held: Vector, target: Vector, frozen: Vector, cash: float, flow: float, money: float, terms: Terms, t: int
) -> tuple[float, float, bool, float, float, float, float]:
    """Move `held` to `target`, after a deposit of `flow` into an account that was worth `money`.

    Positions that cannot be traded stay. A long-only portfolio shares out the rest by its targets. With
    shorts or debt that could mean any leverage, so the others go to their own targets and cash makes it up.

    Returns the value left, the cash in it, whether money is waiting to be invested, the value traded, and the
    three costs.
    """
    listed = terms.listed[min(t, len(terms.listed) - 1)]
    tradable = terms.tradable[min(t, len(terms.tradable) - 1)]
    invested, shorts, halted = _survey(held, target, listed, tradable)
    spare, pool, lent = _cash(invested), 1 + flow, 0.0
    long_only, halts, scale = spare >= 0 and shorts == 0, halted > 0, 1.0
    if halts:
        stuck, free, invested = _freeze(held, target, frozen, listed, tradable)
        if long_only:
            pool, rest = free + cash + flow, invested + spare
            if rest == 0:  # Only halted assets are wanted, so the others stay as they are.
                assign(target, held)
                reallocate(target, tradable)
                invested = total(target)
                rest = max(pool, invested)
            scale = 1 / max(rest, 1e-300)
            for i in range(len(target)):
                target[i] *= scale
        else:
            lent = stuck
    spreads, illiquidity = (
        terms.spreads[terms.spread_row[t]],
        terms.illiquidity[min(t, len(terms.illiquidity) - 1)],
    )
    rates = spreads, illiquidity, terms.impact * math.sqrt(money) if terms.impact else 0.0, terms.fee / money
    feasible, traded, spread, impact, fee = _settle(held, target, pool, *rates, terms.cash)
    costs = spread + impact + fee
    left, placed = 1 + flow - costs, pool - costs if feasible else 0.0
    cash = (placed * _cash(invested * scale) if feasible else pool - costs) - lent
    bought, stayed = placed / left, 1 / left if halts else 0.0
    for i in range(len(held)):
        held[i] = bought * target[i] + stayed * frozen[i]
    return left, cash / left, long_only and spare == 0 and cash != 0, traded, spread, impact, fee


@jit
def _settle(
    held: Vector,
    target: Vector,
    pool: float,
    spreads: Vector,
    illiquidity: Vector,
    impact: float,
    fee: float,
    cash: int,
) -> tuple[bool, float, float, float, float]:
    """Solve k = pool - costs(k w - h). Returns whether a root is above 0, the value traded, and the costs.

    The costs are convex in k, so Newton's method comes down to the greatest root in a few steps. Without one,
    the figures are those of selling everything.
    """
    kept, traded, spread, moved, fees = max(pool, 0.0), 0.0, 0.0, 0.0, 0.0
    for _ in range(100):
        traded, spread, slope, orders = _spread(held, target, kept, spreads)
        if impact:
            moved, steepness = _impact(held, target, kept, illiquidity)
            moved, slope = impact * moved, slope + impact * steepness
        if cash >= 0:  # Money is moved without a fee.
            orders -= abs(kept * target[cash] - held[cash]) > NOISE
        fees = fee * orders
        excess = kept + spread + moved + fees - pool
        if kept == 0 or not excess > 1e-15 * pool * max(1 + slope, 1.0):
            break
        kept = max(kept - excess / (1 + slope), 0.0) if slope > -1 else 0.0
    return kept > 0, traded, spread, moved, fees


@simd
def _spread(held: Vector, target: Vector, kept: float, rates: Vector) -> tuple[float, float, float, float]:
    """With u = k w - h: Σ|u|, Σ c|u|, the slope of that in k from the left, and the number of orders."""
    traded = cost = slope = orders = 0.0
    for i in range(len(held)):
        order = kept * target[i] - held[i]
        traded += abs(order)
        cost += rates[i] * abs(order)
        slope += rates[i] * (target[i] if order > 0 else -target[i])
        orders += 1.0 if abs(order) > NOISE else 0.0
    return traded, cost, slope, orders


@simd
def _impact(held: Vector, target: Vector, kept: float, illiquidity: Vector) -> tuple[float, float]:
    """Σ a |u|^1.5, and its slope in k."""
    cost = slope = 0.0
    for i in range(len(held)):
        order = kept * target[i] - held[i]
        rate = illiquidity[i] * math.sqrt(abs(order))
        cost += rate * abs(order)
        slope += rate * (target[i] if order > 0 else -target[i])
    return cost, 1.5 * slope


@jit
def _cash(invested: float) -> float:
    return 1 - invested if abs(1 - invested) > NOISE else 0.0


@simd
def _short(weights: Vector) -> float:
    short = 0.0
    for i in range(len(weights)):
        short += -weights[i] if weights[i] < 0 else 0.0
    return short


@jit
def _magnitude(weights: Vector) -> float:
    return total(weights) + 2 * _short(weights)


@jit
def _scale(out: Vector, v: Vector, factor: float) -> None:
    for i in range(len(out)):
        out[i] = v[i] * factor


@jit
def _outside(held: Vector, target: Vector, value: float, band: float) -> bool:
    """Whether some weight is beyond the band. The first purchase always is."""
    far, empty = False, True
    for i in range(len(held)):
        far |= abs(held[i] - value * target[i]) > value * (band + NOISE)
        empty &= held[i] == 0
    return far | empty


@jit
def _leaving(weights: Vector, listed: Mask) -> bool:
    found = False
    for i in range(len(weights)):
        found |= (weights[i] != 0) & (not listed[i])
    return found


@simd
def _survey(held: Vector, target: Vector, listed: Mask, tradable: Mask) -> tuple[float, float, float]:
    """The sum of the target, the number of shorts held or wanted, and how much of either is halted."""
    invested = shorts = halted = 0.0
    for i in range(len(held)):
        size = abs(held[i]) + abs(target[i])
        invested += target[i]
        shorts += 1.0 if (held[i] < 0) | (target[i] < 0) else 0.0
        halted += size if listed[i] & (not tradable[i]) else 0.0
    return invested, shorts, halted


@simd
def _freeze(
    held: Vector, target: Vector, frozen: Vector, listed: Mask, tradable: Mask
) -> tuple[float, float, float]:
    """Set the halted positions aside. Returns their sum, and those of the other holdings and targets."""
    stuck = free = wanted = 0.0
    for i in range(len(held)):
        halted, own, aim = listed[i] & (not tradable[i]), held[i], target[i]
        aside, own, aim = own if halted else 0.0, 0.0 if halted else own, 0.0 if halted else aim
        frozen[i], held[i], target[i] = aside, own, aim
        stuck += aside
        free += own
        wanted += aim
    return stuck, free, wanted
