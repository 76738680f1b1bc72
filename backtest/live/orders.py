"""What to buy and sell, given what is held."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common import CASH, AssetIndex, printable, some
from ...data import Market
from ...strategies.maths import Vector
from ..errors import BacktestError
from .shares import cash_after, whole_shares

Holdings = Mapping[str, float] | pd.Series


@dataclass(frozen=True, eq=False)
class Orders:
    table: pd.DataFrame
    """A row for each asset held or wanted: price, held, order (negative to sell), value, after, weight."""
    cash_before: float
    costs: float
    cash_after: float
    notes: tuple[str, ...]


def orders_for(weights: Vector, holdings: Holdings, market: Market, cost: float, due: bool) -> Orders:
    """Like the ledger, it leaves a halted position alone and shares out the rest by the weights."""
    if market.share_prices is None:
        raise BacktestError("Orders need share prices, and this market has only returns. Give prices.")
    names, prices = np.array(market.assets, object), market.share_prices.to_numpy()
    held, cash, notes = _positions(holdings, market)
    is_cash = names == market.cash
    free = market.listed[-1] & market.quoted[-1] & ~is_cash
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
    return Orders(table.loc[shown], cash, cost * float(abs(orders * prices)[free].sum()), left, tuple(notes))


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
