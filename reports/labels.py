"""What the pages and charts call things."""

import math
from collections.abc import Iterable, Sequence

from ..backtest import Result, Results
from ..common import count, when
from ..data import Market
from .formatting import PRODUCT, verdict_text, without_folders
from .page import Alarm
from .style import BODY, SMALL, Pen, pens
from .text import elide, shorten

_FOOTER_NOTES = 4


def name_of(
    result: Result, room: float = 6.0, among: Iterable[Result] = (), size: float = BODY, bold: bool = False
) -> str:
    """No wider than `room` inches, and still unlike the names that it is `among`."""
    return shorten(_full_name(result), [_full_name(other) for other in among], room, size, bold)


def label_of(result: Result) -> str:
    """For its line in a chart."""
    return name_of(result) + " (ruined)" * (result.final_log_wealth == -math.inf)


def _full_name(result: Result) -> str:
    return without_folders(result.name) + " (hindsight)" * result.hindsight


def against_of(results: Results, room: float = 2.0) -> str:
    return elide(without_folders(results.against), room)


def pens_of(results: Iterable[Result]) -> list[Pen]:
    return pens(result.hindsight for result in results)


def contenders(results: Results) -> list[Result]:
    """The online strategies, or all if there are only benchmarks, the richest first."""
    online = [result for result in results if not result.hindsight]
    return sorted(online or results, key=lambda result: -result.final_log_wealth)


def verdict_of(result: Result) -> str:
    claim = result.guarantee
    return (Alarm if claim and not claim.held else str)(verdict_text(claim))


def date_of(market: Market, round_: int) -> str:
    """Of a round counted from 0."""
    return when(market.dates[round_]) if market.dated else f"round {round_ + 1:,}"


def span_of(market: Market) -> str:
    return f"{when(market.closes[0])} to {when(market.closes[-1])}" if market.dated else "no dates"


def setting_of(results: Results) -> str:
    market = results.market
    size = f"{count(len(market.assets), 'asset')}, {count(market.rounds, 'round')}"
    return f"{without_folders(market.source)}: {size}, {span_of(market)}; {results.frictions}."


def footer_of(results: Results, notes: bool = False) -> Sequence[str]:
    market = results.market
    source = elide(without_folders(market.source), 1.5, SMALL)
    lines = [f"{PRODUCT} · {source}, fingerprint {market.fingerprint} · {results.frictions}"]
    if notes:
        lines += map(without_folders, market.notes[:_FOOTER_NOTES])
        if (left_out := len(market.notes) - _FOOTER_NOTES) > 0:
            lines[-1] += f" The full report has {count(left_out, 'more note')}."
    return lines
