"""What the pages and charts call things."""

import math
from collections.abc import Iterable, Sequence

from ..backtest import Result, Results
from ..common import count, when
from ..data import Market
from .findings import Figures, terms_text
from .formatting import MISSING, PRODUCT, verdict_text, without_folders
from .page import Alarm, PageTable
from .style import BENCHMARK, BODY, SMALL, Pen, pens
from .text import elide, shorten

_FOOTER_NOTES, _MOST_FEATURED = 4, 2


def name_of(
    result: Result,
    room: float = 6.0,
    among: Iterable[Result] = (),
    size: float = BODY,
    bold: bool = False,
    marked: bool = True,
) -> str:
    """No wider than `room` inches, and still unlike the names that it is `among`."""
    return shorten(_full_name(result, marked), [_full_name(other) for other in among], room, size, bold)


def label_of(result: Result) -> str:
    """For its line in a chart."""
    return name_of(result) + " (ruined)" * (result.final_log_wealth == -math.inf)


def _full_name(result: Result, marked: bool = True) -> str:
    marks = " (hindsight)" * result.hindsight + " (benchmark)" * result.is_benchmark
    return without_folders(result.name) + marks * marked


def table_of(results: Results, figures: Figures, keyed: int | None = None) -> PageTable:
    """A row a result, without the columns that have no figure. The first `keyed` have their pens."""
    kept = {heading: cells for heading, cells in figures.items() if set(cells) != {MISSING}}
    names = [name_of(result) for result in results]
    for k, result in enumerate(results):
        if result.hindsight and "asset" in result.details:
            names[k] = names[k].replace(
                " (hindsight)", f": {elide(result.details['asset'], 1.5)} (hindsight)"
            )
    return PageTable(
        ["strategy", *kept], list(zip(names, *kept.values(), strict=True)), pens_of(results)[:keyed]
    )


def against_of(results: Results, room: float = 2.0) -> str:
    return elide(without_folders(results.against), room)


def pens_of(results: Iterable[Result]) -> list[Pen]:
    listed = list(results)
    others = iter(pens(result.hindsight for result in listed if not result.is_benchmark))
    return [BENCHMARK if result.is_benchmark else next(others) for result in listed]


def contenders(results: Results) -> list[Result]:
    """The online strategies but for the benchmark, or else what there is, the richest first."""
    others = [result for result in results if not result.is_benchmark]
    online = [result for result in others if not result.hindsight]
    return sorted(online or others or results, key=lambda result: -result.final_log_wealth)


def featured(results: Results) -> list[Result]:
    """Those that get tables of their own."""
    playable = [result for result in contenders(results) if result.market is results.market]
    return playable[: _MOST_FEATURED if results.benchmark else 1]


def compared(results: Results) -> dict[Result, Pen]:
    """The contenders and the benchmark. Hindsight would flatten their lines, and nobody trades on it."""
    listed, online = results.with_benchmark, contenders(results)
    drawn = zip(listed, pens_of(listed), strict=True)
    return {result: pen for result, pen in drawn if result in online or result.is_benchmark}


def round_of(market: Market, day: str = "day") -> str:
    """What a round is called."""
    lengths = {day: (200, 400), "week": (48, 56), "month": (11, 13)} if market.dated else {}
    return next(
        (name for name, (low, high) in lengths.items() if low < market.rounds_per_year < high), "round"
    )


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
    return f"{without_folders(market.source)}: {size}, {span_of(market)}; {terms_text(results)}."


def footer_of(results: Results, notes: bool = False) -> Sequence[str]:
    market = results.market
    source = elide(without_folders(market.source), 1.5, SMALL)
    lines = [f"{PRODUCT} · {source}, fingerprint {market.fingerprint} · {terms_text(results)}"]
    if notes:
        lines += map(without_folders, market.notes[:_FOOTER_NOTES])
        if (left_out := len(market.notes) - _FOOTER_NOTES) > 0:
            lines[-1] += f" The full report has {count(left_out, 'more note')}."
    return lines
