"""What to buy and sell, given what is held."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common import CASH, AssetIndex, printable, some
from ...data import Market
from ...strategies.maths import Vector
from ..errors import BacktestError
from ..frictions import Frictions
from ..ledger import Ledger

Holdings = Mapping[str, float] | pd.Series
Costs = Callable[[Vector], Vector]


@dataclass(frozen=True, eq=False)
class Orders:
    table: pd.DataFrame
    """A row for each asset held or wanted: price, held, order (negative to sell), value, after, weight."""
    cash_before: float
    costs: float
    cash_after: float
    notes: tuple[str, ...]


def orders_for(
    weights: Vector, holdings: Holdings, market: Market, frictions: Frictions, due: bool
) -> Orders:
    """Like the ledger, it leaves a halted position alone and shares out the rest by the weights."""
    if market.share_prices is None:
        raise BacktestError("Orders need share prices, and this market has only returns. Give prices.")
    names, prices = np.array(market.assets, object), market.share_prices.to_numpy()
    held, cash, notes = _positions(holdings, market)
    is_cash = names == market.cash
    free = market.listed[-1] & market.quoted[-1] & ~is_cash
    cost = Ledger(market, frictions).order_costs(free)
    if (stuck := ~free & ~is_cash & ((held > 0) | (weights > 0))).any():
        notes.append(f"Not traded, with no price at the last close: {some(list(names[stuck]))}.")
    orders, wanted = np.zeros(len(names)), weights[free | is_cash].sum()
    if not due and held.any():
        notes.append("No orders: the calendar does not trade at this close.")
    elif wanted > 0:
        orders[free] = whole_shares(weights[free] / wanted, held[free], prices[free], cash, cost)
    left = cash_after(cash, orders[free], prices[free], cost)
    if left < 0 and orders.any():
        raise BacktestError(
            f"Selling all that can be sold would leave {left:,.2f} in cash. Check the holdings."
        )
    worth = np.where(market.listed[-1], (held + orders) * prices, 0.0)
    if not worth.sum() + left > 0:
        raise BacktestError("The holdings are worth nothing. Add a row named cash with the money to invest.")
    columns = {"price": prices, "held": held, "order": orders.astype(np.int64), "value": orders * prices}
    columns |= {"after": held + orders, "weight": worth / (worth.sum() + left)}
    table = pd.DataFrame(columns, pd.Index(market.assets, name="asset"))
    shown = ~is_cash & ((held > 0) | (weights > 0))
    return Orders(table.loc[shown], cash, float(cost((orders * prices)[free]).sum()), left, tuple(notes))


def cash_after(cash: float, orders: Vector, prices: Vector, cost: Costs) -> float:
    return float(cash - (orders * prices).sum() - cost(orders * prices).sum())


def whole_shares(weights: Vector, held: Vector, prices: Vector, cash: float, cost: Costs) -> Vector:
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
        for _ in range(50):
            middle = (low + high) / 2
            low, high = (middle, high) if spare(middle) >= 0 else (low, middle)
        paid, next_in_line = orders(low), np.flatnonzero(orders(high) > orders(low))
        if not len(next_in_line):
            break
        stopped = prices - cost(prices) > spare(low)
        stopped[next_in_line[-1]] = True
        most[stopped] = paid[stopped]
    return orders(value if spare(value) >= 0 else low)


def _positions(holdings: Holdings, market: Market) -> tuple[Vector, float, list[str]]:
    """Shares in the market's order, money, and notes."""
    held, money = np.zeros(len(market.assets)), []
    amounts = [(str(name).strip(), _amount(name, amount)) for name, amount in holdings.items()]
    index, tickers = AssetIndex(market.assets), set(market.assets) - {market.cash}
    for name, amount in amounts:
        if name.lower() == CASH and name not in tickers:
            money.append(amount)
        elif amount < 0:
            raise BacktestError(f"The holdings are short {-amount:g} of {printable(name)}; close that first.")
        elif amount > 0:
            held[index.position(name, BacktestError)] += amount
    if not money and any(name.lower() == CASH for name, _ in amounts):
        raise BacktestError("The market has a ticker like cash. Put money in a row of its own, named Cash.")
    return (
        held,
        float(sum(money)),
        [] if money else ["The holdings have no row named cash, so there is none."],
    )


def _amount(name: object, amount: object) -> float:
    if isinstance(amount, int | float | np.number) and math.isfinite(number := float(amount)):
        return number
    raise BacktestError(f"The holding of {printable(name)} must be a number, not {amount!r}.")
