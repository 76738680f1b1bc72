"""Tomorrow's weights, from the backtest's own code."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...common import Progress, option, printable, when
from ...data import DAY, Bound, Market, instant, read_weight_table
from ...strategies import Strategy, WeightsTable, resolve, weights_table
from ...strategies.core import Rule
from ..errors import BacktestError
from ..frictions import Frictions
from ..results import plain
from ..runner import run
from ..simulator import as_market
from .orders import Holdings, Orders, orders_for

_LONG_WEEKEND_DAYS = 4


@dataclass(frozen=True, eq=False)
class Plan:
    strategy: str
    close: Any
    """The last close that the strategy saw: a date, or a number in a market without dates."""
    weights: pd.Series
    """The target for the round that begins at that close."""
    due: bool
    """Whether the calendar trades at that close."""
    orders: Orders | None

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        close = when(self.close) if isinstance(self.close, pd.Timestamp) else self.close
        facts = {"name": self.strategy, "close": close, "due": self.due, "weights": self.weights.to_dict()}
        if self.orders:
            facts |= {name: value for name, value in vars(self.orders).items() if name != "table"}
            facts["orders"] = self.orders.table.reset_index().to_dict("records")
        return plain(facts)


def plan(
    market: Market | pd.DataFrame,
    strategy: Rule | str | pd.DataFrame,
    holdings: Holdings | None = None,
    *,
    frictions: Frictions | None = None,
    end: Bound = None,
    progress: Progress | None = None,
    **options: Any,
) -> Plan:
    """The target after the last close, and the orders that reach it.

    holdings: shares by asset, and money under `cash`.
    end: plan as of this date instead of today. Prices that stop well before it are refused as stale.
    """
    rule = refuse_hindsight(resolve(strategy))
    if isinstance(rule, WeightsTable):
        rule = replace(rule, backdated=True)
    market = as_market(market)
    if end is not None and (not market.dated or market.closes[-1] > instant(end, "end")):
        market = market.between(None, end)
    if market.dated:
        _refuse_stale(market.closes, end, for_orders=holdings is not None)
    result = run(market, rule, frictions=frictions, progress=progress, **options)[0]
    rebalance = result.frictions.rebalance
    weights, due = result.next_weights, rebalance == "daily" or bool(market.calendar(rebalance)[-1])
    orders = None
    if holdings is not None:
        orders = orders_for(weights.to_numpy(), holdings, market, result.frictions, due)
    return Plan(result.name, market.closes[-1], weights, due, orders)


def read_weights(path: str | os.PathLike[str], *, margin: bool = False, **style: str | None) -> Strategy:
    """A file of weights by date, wide or long, as a strategy that is named after the file.

    margin: allow weights of any sign and sum.
    style: `date_format`, `decimal` and `sheet`, as for `read_table`.
    """
    name = Path(path).name.removesuffix(".gz").rpartition(".")[0] or "weights"
    return weights_table(read_weight_table(path, **style), printable(name), margin=margin)


def refuse_hindsight(rule: Rule) -> Rule:
    if rule.hindsight:
        raise BacktestError(f"{rule.name} uses hindsight, so it has no weights for tomorrow. Choose another.")
    return rule


def _refuse_stale(closes: Any, end: Bound, for_orders: bool) -> None:
    """Weights keep until the next round is overdue. Share prices keep for days, however long a round is."""
    today = pd.Timestamp.now()
    asked = today if end is None else min(today, instant(end, "end"))
    step = 1 if for_orders else max(1, (closes[1:] - closes[:-1]).median() // DAY)
    age = (asked.normalize() - closes[-1].normalize()).days
    if age > step + _LONG_WEEKEND_DAYS:
        last = f"{closes[-1]:%Y-%m-%d}"
        raise BacktestError(
            f"The prices are stale: the last close is {last}, {age:,} days before {asked:%Y-%m-%d}. "
            f"Give newer prices or, if you mean that day, say {option('end', last)}."
        )
