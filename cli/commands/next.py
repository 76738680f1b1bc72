import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..console import progress
from ..lineup import AsJson, FrictionOptions, LineupOptions
from ..market import MarketOptions
from ..options import OptionError
from ..tables import paragraph, table

if TYPE_CHECKING:
    from ...backtest import Orders, Plan


def command(
    data: MarketOptions,
    lineup: LineupOptions,
    frictions: FrictionOptions,
    holdings: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your shares by ticker, and a row named cash. Adds the orders."),
    ] = None,
    holdings_columns: Annotated[
        str | None, Option(metavar="A,B", help="The columns of the tickers and the shares in that file.")
    ] = None,
    catch_up: Annotated[
        bool, Option("--catch-up", help="Give the orders even if no trade is due, as after a missed day.")
    ] = False,
    fractional: Annotated[bool, Option("--fractional", help="Trade fractions of any share.")] = False,
    as_json: AsJson = False,
) -> None:
    """Tomorrow's weights after the last close, and the orders that reach them."""
    from ...backtest import DEFAULT_STRATEGIES, plan, read_holdings
    from ...backtest.live import refuse_hindsight

    terms = frictions.build(lineup)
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
        settings = {"end": data.end, "catch_up": catch_up, "fractional": fractional, "progress": show}
        plans = [plan(market, rule, held, frictions=terms, **settings) for rule in rules]
    answers = [each.to_dict() for each in plans]
    close = answers[0]["close"]
    if as_json:
        print(json.dumps({"close": close, "currency": market.currency, "strategies": answers}, indent=2))
        return
    paragraph(
        f"{market.source}: targets after " + (f"the close of {close}" if market.dated else f"close {close}")
    )
    for each in plans:
        print(f"\n{each.strategy}\n")
        if each.orders:
            _show_orders(each, each.orders, market.currency)
        else:
            wanted = each.weights.loc[each.weights != 0].sort_values(ascending=False, kind="stable")
            rows = [*wanted.items(), *[("(cash)", 1 - wanted.sum())] * bool(abs(1 - wanted.sum()) > 5e-5)]
            table(("asset", "target"), [(str(name), f"{weight:.2%}") for name, weight in rows])
            print(end="\n" * bool(each.notes))
        for line in *each.notes, *(each.orders.notes if each.orders else ()):
            paragraph(line)


def _show_orders(plan: "Plan", orders: "Orders", currency: str | None) -> None:
    from ...backtest.live import figure

    rows = [
        [
            str(asset),
            f"{plan.weights[asset]:.2%}",
            figure(row["price"], price=True),
            figure(row["held"]),
            _in_words(row["held"], row["order"]),
            f"{row['value']:,.2f}" if row["order"] else "-",
            f"{row['weight']:z.2%}",
        ]
        for asset, row in orders.table.sort_values("value", kind="stable").to_dict("index").items()
    ]
    table(("asset", "target", "price", "held", "order", "value", "weight\nafter"), rows)
    print()
    paragraph(
        f"Cash{f' in {currency}' if currency else ''}: {orders.cash_before:,.2f} before, and "
        f"{orders.cash_after:,.2f} after costs of {orders.costs:,.2f}, at these prices."
        + " Sell first."
        * bool((orders.table["order"] < 0).any())
    )


def _in_words(held: float, order: float) -> str:
    """To a broker, closing a position and opening the opposite one are two orders."""
    from ...backtest.live import figure

    closed = min(abs(held), abs(order)) if held * order < 0 else 0
    parts = zip(
        ("cover", "buy") if order > 0 else ("sell", "short"), (closed, abs(order) - closed), strict=True
    )
    return ", ".join(f"{verb} {figure(shares)}" for verb, shares in parts if shares) or "-"
