"""From weights to whole shares."""

import numpy as np

from ...strategies.maths import Vector

_HALVINGS = 50


def cash_after(cash: float, orders: Vector, prices: Vector, cost: float) -> float:
    return float(cash - (orders * prices).sum() - cost * abs(orders * prices).sum())


def whole_shares(weights: Vector, held: Vector, prices: Vector, cash: float, cost: float) -> Vector:
    """The whole numbers of shares to buy, or if negative to sell. What `weights` lack of 1 stays in cash.

    This is Webster's apportionment: each position is its part of a budget, to the nearest share, and the
    budget rises towards the portfolio's value for as long as the money lasts, costs included. An asset whose
    next share is too dear stops there, and the others go on.
    """
    value = max(0.0, cash + float((held * prices).sum()))
    reserve = max(0.0, round(1 - float(weights.sum()), 9))
    most = np.full(len(weights), np.inf)

    def orders(budget: float) -> Vector:
        return np.ceil(budget * weights / prices - held - 0.5).clip(-np.floor(held), most) + 0.0

    def spare(budget: float) -> float:
        return cash_after(cash, orders(budget), prices, cost) - reserve * budget

    low = 0.0
    while spare(value) < 0 <= spare(low):
        high = value
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if spare(middle) >= 0 else (low, middle)
        paid, next_in_line = orders(low), np.flatnonzero(orders(high) > orders(low))
        if not len(next_in_line):
            break
        stopped = prices * (1 - cost) > spare(low)
        stopped[next_in_line[-1]] = True
        most[stopped] = paid[stopped]
    return orders(value if spare(value) >= 0 else low)
