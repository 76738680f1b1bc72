"""Tomorrow's weights, from the backtest's own code."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common import Progress, html_table, option, printable, recorded, when
from ...data import DAY, Bound, Market, instant, read_weight_table
from ...strategies import Strategy, WeightsTable, resolve, trading_closes, weights_table
from ...strategies.core import Rule
from ...strategies.maths import Vector
from ..errors import BacktestError
from ..frictions import Frictions
from ..metrics import NOISE
from ..result import Result
from ..results import plain
from ..runner import run
from ..simulator import as_market
from .orders import Holdings, Orders, Portfolio, figure

_LONG_WEEKEND_DAYS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    strategy: str
    close: Any
    """The last close that the strategy saw: a date, or a number in a market without dates."""
    weights: pd.Series
    """What to hold: the target if a trade is due, and otherwise what the backtest holds. The rest is cash."""
    due: bool
    """Whether a trade to the target is due at that close or, under a delay, at the next."""
    orders: Orders | None
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`."""
        close = when(self.close) if isinstance(self.close, pd.Timestamp) else self.close
        facts = {"name": self.strategy, "close": close, "due": self.due, "weights": self.weights.to_dict()}
        if self.orders:
            facts |= {name: value for name, value in vars(self.orders).items() if name != "table"}
            facts["orders"] = self.orders.table.reset_index().to_dict("records")
        return plain(facts | {"notes": self._all_notes})

    @property
    def _all_notes(self) -> tuple[str, ...]:
        return *self.notes, *(self.orders.notes if self.orders else ())

    def _display(self) -> tuple[pd.DataFrame, list[str]]:
        table = self.weights.rename("target").rename_axis("asset").to_frame()
        lines = [f"{self.strategy} after {when(self.close)}"]
        if not (orders := self.orders):
            return table.loc[self.weights != 0], [*lines, *self.notes]
        lines.append(
            f"Cash {orders.cash_before:,.2f}, then {orders.cash_after:,.2f}; costs {orders.costs:,.2f}"
        )
        return table.join(orders.table, how="right"), [*lines, *self._all_notes]

    def __repr__(self) -> str:
        table, lines = self._display()
        return "\n".join([*lines, repr(table)])

    def _repr_html_(self) -> str:
        table, lines = self._display()
        exact = {
            name: table[name].map(partial(figure, price=name == "price"))
            for name in ("price", "held", "order", "after")
            if name in table
        }
        return html_table(table.assign(**exact), *lines)


def plan(
    market: Market | pd.DataFrame,
    strategy: Rule | str | pd.DataFrame,
    holdings: Holdings | None = None,
    *,
    frictions: Frictions | None = None,
    end: Bound = None,
    catch_up: bool = False,
    fractional: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Plan:
    """What to hold after the last close, and the orders that reach it. Frictions are as for `run`.

    holdings: shares by asset, and money under `cash`.
    end: plan as of this date instead of today. Prices that stop well before it are refused as stale.
    catch_up: give the orders even if no trade is due.
    fractional: trade fractions of any share.
    """
    rule, market = refuse_hindsight(resolve(strategy)), as_market(market)
    if holdings is None and (catch_up or fractional):
        given = option("catch_up" if catch_up else "fractional", True)
        raise BacktestError(f"{given} is about orders, which need {option('holdings')}.")
    if end is not None and (not market.dated or market.closes[-1] > instant(end, "end")):
        market = market.between(None, end)
    if market.dated:
        _refuse_stale(market.closes, end, for_orders=holdings is not None)
    portfolio = None if holdings is None else Portfolio.of(holdings, market)
    if isinstance(rule, WeightsTable) and not (market.cash or rule.margin):
        rule = replace(rule, backdated=True)
    results = run(market, rule, frictions=frictions, progress=progress, **options)
    result, ledger = results[0], results.simulator.ledger
    _refuse_stale_signals(result)
    weights, due, target, timing = _next_trade(result)
    orders = None
    if portfolio:
        if astray := _beyond(portfolio.weights, target, result.frictions.band):
            assert target is not None
            if not due and result.frictions.band:
                timing = ["The backtest is within the band, but your holdings are not."]
            weights, due = target, True
        trade = catch_up or portfolio.former_members.any() or not portfolio.worth(portfolio.shares).any()
        trade |= astray or bool(ledger.terms.deposits[-1])
        orders = portfolio.orders(weights, ledger, trade=bool(trade), fractional=fractional)
    series = pd.Series(weights, list(market.assets), name=result.name)
    return Plan(
        result.name,
        market.closes[-1],
        series,
        due,
        orders,
        (*timing, *_reminders(result, bool(orders)), *results.notes),
    )


def _next_trade(result: Result) -> tuple[Vector, bool, Vector | None, list[str]]:
    """The weights, whether a trade is due, the decision that falls due if there is one, and why.

    A delay stands for the wait from seeing a close to trading, so the trade to make is the next close's.
    """
    record, ledger, closes = result.record, result.simulator.ledger, result.market.closes
    account, delay, last = ledger.account(record, by_asset=True), result.frictions.delay, result.market.rounds
    held, decided, target = account.committed[-1], last + 1 - max(delay, 1), None
    if decided > 0 and ledger.calendar[decided] and not _holds(result, decided):
        target = ledger.target(record.weights, decided, last)
        if record.weights[decided].any() and not target.any():  # It was ruined while it waited.
            target = None
    traded = np.flatnonzero(account.due)
    if isinstance(table := result.strategy, WeightsTable) and table.backdated:
        begins = trading_closes(table.table.index[:1], closes)[0]
        if account.decided[traded].max(initial=0) < begins:  # No real row has been bought yet.
            return record.weights[-1], True, record.weights[-1], []
    due = _beyond(held, target, result.frictions.band) if delay else account.due[-1]
    if target is not None and (due or account.ended is not None):
        late = (
            f"Under a delay of {delay}, this is the decision of {when(closes[decided])}, for the next close."
        )
        return target, True, target, [late] * bool(delay)
    if account.ended is not None:
        raise BacktestError(
            f"The backtest of {result.name} has no money left after {when(result.out_of_money)}, so it holds "
            f"nothing to follow. Use a later {option('start', python='start')}."
        )
    why = "every weight is within the band" if target is not None else "the strategy holds"
    if decided < 1 or not ledger.calendar[decided]:
        why = f"no decision of the {result.frictions.rebalance} calendar falls due"
    moved = traded[np.r_[account.traded, 0.0][traded] > NOISE]
    since = f" since its trade of {when(closes[moved[-1]])}" if len(moved) else ""
    return held, False, target, [f"No trade is due, as {why}. This is what the backtest holds{since}."]


def _holds(result: Result, close: int) -> bool:
    record, rule = result.record, result.strategy
    if record.holds is not None:
        return bool(record.holds[close])
    if not isinstance(rule, WeightsTable):
        return False
    # A table drifts until a row comes, a listing changes or a halt ends.
    ledger = result.simulator.ledger
    since = np.flatnonzero(ledger.calendar[:close])[-1]
    listed, tradable = (
        rows.take([since, close], 0, mode="clip") for rows in (ledger.terms.listed, ledger.terms.tradable)
    )
    changed = (listed[0] != listed[1]).any() or (tradable[1] > tradable[0]).any()
    return not (changed or rule.has_row(record.arena, slice(since + 1, close + 1)))


def _reminders(result: Result, with_orders: bool) -> Iterator[str]:
    """What the plan cannot act on."""
    rule, closes = result.strategy, result.market.closes
    if isinstance(rule, WeightsTable):
        for date in rule.table.index[trading_closes(rule.table.index, closes) >= len(closes)][:1]:
            last = when(closes[-1])
            yield f"The row of {when(date)} is after the last close. To trade it now, date it {last}."
    if with_orders and (flow := result.simulator.ledger.terms.deposits[-1]):
        kind, verb = ("deposit", "added to") if flow > 0 else ("withdrawal", "taken from")
        yield f"A {kind} of {abs(flow):,.2f} is due. The orders assume that it has been {verb} your cash."


def _beyond(weights: Vector, target: Vector | None, band: float) -> bool:
    """Whether a decision is traded from these weights. A first purchase always is."""
    return target is not None and bool(
        not band or not weights.any() or abs(weights - target).max() > band + NOISE
    )


@recorded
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


def _refuse_stale_signals(result: Result) -> None:
    market = result.market
    read = sorted(name.removeprefix("signal:") for name in result.record.reads if name.startswith("signal:"))
    for name in filter(market.signal_is_stale, read):
        raise BacktestError(
            f"The signal {name} is stale: its newest value is of {when(market.signal_dates(name))}, and a "
            f"later one should be known by {when(market.closes[-1])}. "
            f"Give newer values, or an earlier {option('end')}."
        )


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
