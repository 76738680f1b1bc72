import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..console import progress
from ..lineup import AsJson, CostBps, FrictionOptions, LineupOptions, Rebalance
from ..market import MarketOptions
from ..options import OptionError
from ..tables import paragraph, table

if TYPE_CHECKING:
    from ...backtest import Orders, Plan


def command(
    data: MarketOptions,
    lineup: LineupOptions,
    holdings: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your shares by ticker, and a row named cash. Adds the orders."),
    ] = None,
    holdings_columns: Annotated[
        str | None, Option(metavar="A,B", help="The columns of the tickers and the shares in that file.")
    ] = None,
    cost_bps: CostBps = 0.0,
    rebalance: Rebalance = "daily",
    as_json: AsJson = False,
) -> None:
    """Tomorrow's weights after the last close, and the orders that reach them."""
    from ...backtest import DEFAULT_STRATEGIES, plan, read_holdings
    from ...backtest.live import refuse_hindsight

    FrictionOptions(cost_bps, rebalance).build()
    lineup.refuse_among(data.tickers)
    online = tuple(rule for rule in DEFAULT_STRATEGIES if not rule.hindsight)
    rules = [
        refuse_hindsight(rule) for rule in lineup.rules(() if lineup.plugin or lineup.weights else online)
    ]
    rules = rules if lineup.mix is None else rules[-1:]
    if holdings and len(rules) > 1:
        raise OptionError("Orders follow one strategy. Choose it with -s, or blend several with --mix.")
    held = lineup.read(read_holdings, holdings, columns=holdings_columns) if holdings else None
    market = data.load()
    with progress() as show:
        settings = {"cost_bps": cost_bps, "rebalance": rebalance, "end": data.end, "progress": show}
        plans = [plan(market, rule, held, **settings) for rule in rules]
    answers = [each.to_dict() for each in plans]
    close = answers[0]["close"]
    if as_json:
        print(json.dumps({"close": close, "currency": market.currency, "strategies": answers}, indent=2))
        return
    paragraph(
        f"{market.source}: targets after " + (f"the close of {close}" if market.dated else f"close {close}")
    )
    if not plans[0].due:
        paragraph(
            f"A {rebalance} calendar does not trade at this close, but at the first of the next period."
        )
    for each in plans:
        print(f"\n{each.strategy}\n")
        if each.orders:
            _show_orders(each, each.orders, market.currency)
        else:
            wanted = each.weights.loc[each.weights > 0].sort_values(ascending=False, kind="stable")
            table(("asset", "target"), [(str(name), f"{weight:.2%}") for name, weight in wanted.items()])


def _show_orders(plan: "Plan", orders: "Orders", currency: str | None) -> None:
    rows = [
        [
            str(asset),
            f"{plan.weights[asset]:.2%}",
            f"{row['price']:,.{2 if row['price'] >= 1 else 4}f}",
            f"{row['held']:,.12g}",
            f"{'buy' if row['order'] > 0 else 'sell'} {abs(row['order']):,.0f}" if row["order"] else "-",
            f"{row['value']:,.2f}" if row["order"] else "-",
            f"{row['weight']:.2%}",
        ]
        for asset, row in orders.table.sort_values("value", kind="stable").to_dict("index").items()
    ]
    table(("asset", "target", "price", "held", "order", "value", "weight\nafter"), rows)
    print()
    paragraph(
        f"Cash{f' in {currency}' if currency else ''}: {orders.cash_before:,.2f} before, and "
        f"{orders.cash_after:,.2f} after costs of {orders.costs:,.2f}, at these prices. Sell first."
    )
    for line in orders.notes:
        paragraph(line)
