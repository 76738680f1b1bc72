"""What is held now, what each asset has earned, and what each strategy held over time."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ...backtest import NOISE, Result, Results
from ...common import count, printable, some
from .. import charts
from ..formatting import money_text, number_text, percent_text
from ..labels import contenders, date_of, featured, name_of
from ..page import LOW, STRIP, Block, Charts, Heading, Margins, Page, PageTable, Paragraph

_MOST_ROWS = 8
_ABOUT = "As executed: the five assets of largest mean weight, from 0 outwards, and the others."


def holdings_page(results: Results) -> Page:
    leader, blocks = contenders(results)[0], list[Block]()
    for result in featured(results):
        blocks += _allocation(result, results)
        if (bars := len(charts.contribution_bars(result))) > 1:
            draw = partial(charts.plot_contributions, result, among=results)
            blocks.append(
                Charts([draw], STRIP, Margins(charts.BAR_NAMES, 0.8, below=0.05), notes=1, lines=bars)
            )
    steady, drawn = list[Block](), list[Block]()
    for result in sorted(results, key=lambda result: result is not leader):
        if result.market is not results.market:  # An index holds nothing but itself.
            continue
        if np.ptp(weights := result.weights.to_numpy(), axis=0).max() > NOISE:
            drawn.append(
                Charts([partial(charts.plot_holdings, result, among=results)], LOW, notes=1, lines=7)
            )
        else:
            shares = _largest(pd.Series(weights[0], results.market.assets))
            held = (
                some([f"{asset} {percent_text(share)}" for asset, share in shares.items()], 6) or "only cash"
            )
            steady.append(
                Paragraph(f"{name_of(result, 3.5, results)} starts every round with {held}.", "label")
            )
    blocks += Heading("Holdings over time"), *steady, *[Paragraph(_ABOUT, "lead")] * bool(drawn), *drawn
    typical = percent_text(charts.typical_largest(leader))
    title = f"In a typical round {name_of(leader, 2.2, results)} has {typical} in its largest holding"
    return Page(title, blocks, topic="Holdings")


def _largest(shares: pd.Series) -> pd.Series:
    sizes = np.abs(shares.to_numpy())
    return shares.iloc[np.argsort(-sizes.round(9), kind="stable")[: np.count_nonzero(sizes > NOISE)]]


def _allocation(result: Result, results: Results) -> Iterator[Block]:
    if result.hindsight or result.out_of_money is not None:
        return
    market = results.market
    table = pd.DataFrame({"held": result.last_holdings, "target": result.next_weights})
    table["after"] = result.next_holdings
    order = _largest(table.abs().max(axis=1)).index
    most = _MOST_ROWS + (len(order) == _MOST_ROWS + 1)
    rows = [(printable(asset), table.loc[asset]) for asset in order[:most]]
    if len(order) > most:
        rows.append((count(len(order) - most, "other"), table.loc[order[most:]].sum()))
    if ((cash := 1 - table.sum()).abs() > 1e-6).any():
        rows.append(("uninvested" if cash.to_numpy()[0] >= 0 else "borrowed", cash))
    columns = {"held": [percent_text(row["held"]) for _, row in rows]}
    if results.frictions.capital:
        columns["value"] = [money_text(row["held"] * result.account.value[-1]) for _, row in rows]
    columns["next target"] = [percent_text(row["target"]) for _, row in rows]
    trades = [number_text(100 * (row["after"] - row["held"]), 1) for _, row in rows]
    if set(trades) != {"0.0"}:
        columns["trade, in points"] = trades
    due = "" if result.account.due[-1] or set(trades) != {"0.0"} else " No trade is due there."
    yield Heading(f"{name_of(result, 3.5, results)} at the last close, {date_of(market, market.rounds - 1)}")
    cells = list(zip((name for name, _ in rows), *columns.values(), strict=True))
    yield PageTable(["asset", *columns], cells, dense=True)
    yield Paragraph(f"The target is what the strategy wants after that close.{due}", "note")
