"""A comparison's findings in words and cells, the same in the terminal and in reports."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ..backtest import FEW_MARKETS, METRICS, Comparison
from ..common import count, printable, some
from .exporting import as_text
from .formatting import MISSING, number_text, percent_text, wealth_text, without_folders

BENCHMARK = (
    "Excess return, win ratio, information ratio and alpha are measured against the comparator if it can be "
    "held, and otherwise against buy-and-hold. A low p-value is evidence that alpha is above 0."
)
_LISTED = 5


def label(found: Comparison, name: str) -> str:
    return name + " (hindsight)" * found.strategies[name].hindsight


def scope(found: Comparison) -> str:
    return f"{count(len(found.markets), 'market')}: {some(list(found.markets), 6)}; {found.frictions}."


def finding(found: Comparison) -> str:
    wins: Any = found.best().sum(axis=1)
    if len(found.strategies) < 2 or not wins.any():
        return f"{some(list(found.strategies), 3)} on {count(len(found.markets), 'market')}"
    first = wins.index[wins == wins.max()].tolist()
    ends = "ends" if len(first) == 1 else "each end"
    return f"{some(first, 3)} {ends} richest on {wins.max():,} of {count(len(found.markets), 'market')}"


def title(found: Comparison, metric: str) -> str:
    against = f", to {without_folders(found.against)}" * (metric == "regret")
    return METRICS[metric].title + against + ", over the markets" * (len(found.markets) > FEW_MARKETS)


def heading(market: str, letters: int) -> str:
    return textwrap.fill(printable(without_folders(market)), letters)


def tables(
    found: Comparison, metric: str, most: int, letters: int
) -> Iterator[tuple[list[str], list[list[str]]]]:
    """Headings of so many letters a line, and rows, for at `most` so many markets at a time."""
    _, _, decimals, percent = METRICS[metric]

    def cell(value: float) -> str:
        if metric == "final_wealth":
            return MISSING if math.isnan(value) else wealth_text(value)
        return percent_text(value) if percent else number_text(value, decimals)

    source = "log_wealth" if metric == "final_wealth" else metric
    if len(found.markets) > FEW_MARKETS:
        mean = "geometric mean" if source != metric else "mean"
        cells: pd.DataFrame = found.summary(source).map(cell).rename(columns={"mean": mean})
    else:
        cells = found.table(source).map(cell).mask(found.table("error").notna(), "failed")
    size = math.ceil(len(cells.columns) / math.ceil(len(cells.columns) / most))
    for start in range(0, len(cells.columns), size):
        part = cells.iloc[:, start : start + size]
        names = (heading(name, letters) for name in part.columns)
        rows = [
            [str(name) + "*" * found.strategies[str(name)].hindsight, *row] for name, row in part.iterrows()
        ]
        yield ["strategy", *names], rows


def as_csv(found: Comparison, metrics: Sequence[str]) -> str:
    """Strategies × markets. With several metrics, a first column says which."""
    tables = {metric: found.table(metric).rename(index=as_text, columns=as_text) for metric in metrics}
    table = pd.concat(tables, names=["metric"]) if len(tables) > 1 else tables[metrics[0]]
    return table.to_csv(lineterminator="\n")


def notes(found: Comparison) -> list[str]:
    """What a reader of the figures must also know."""
    held, lines = found.cells["held"].dropna(), []
    if any(rule.hindsight for rule in found.strategies.values()):
        lines.append("* hindsight: chosen after seeing every price, so nobody could have played it")
    if broken := [f"{strategy} on {market}" for (strategy, market) in held.index[~held]]:
        lines.append(f"{len(broken):,} of {len(held):,} runs BROKE their guarantee: {some(broken)}.")
    elif len(held):
        lines.append(f"Guarantees were checked in every round of {count(len(held), 'run')}, and held.")
    failures = [f"Failed on {market}: {why}" for (_, market), why in found.failures.items()]
    more = [f"{len(failures) - _LISTED:,} more failed."] * (len(failures) > _LISTED)
    return [*lines, *(failure.partition("\n")[0] for failure in failures[:_LISTED]), *more]
