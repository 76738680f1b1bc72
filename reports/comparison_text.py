"""A comparison's findings in words and cells, the same in the terminal and in reports."""

import math
import textwrap
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pandas as pd

from ..backtest import FEW_MARKETS, METRICS, Comparison
from ..common import count, printable, some
from .exporting import as_text
from .formatting import MISSING, number_text, percent_text, wealth_text, without_folders

_RELATIVE = (
    *("mean_excess_return", "win_ratio", "tracking_error", "information_ratio"),
    *("alpha", "beta", "alpha_t", "alpha_p"),
)
_LISTED = 5


def label(found: Comparison, name: str) -> str:
    return name + " (hindsight)" * found.strategies[name].hindsight


def scope(found: Comparison) -> str:
    return f"{markets_text(list(found.markets))}; {found.frictions}."


def markets_text(names: Sequence[str]) -> str:
    return count(len(names), "market") + f": {some(names, FEW_MARKETS)}" * (len(names) <= FEW_MARKETS)


def explained(found: Comparison, metrics: Collection[str]) -> list[str]:
    """What these metrics are measured against."""
    rates = list(dict.fromkeys(found.risk_free.values()))
    rate = f"a risk-free rate of {rates[0]}" if len(rates) == 1 else "each market's own risk-free rate"
    sentences = {
        ("sharpe", "sortino", "alpha", "alpha_t", "alpha_p"): f"Sharpe, Sortino and alpha are over {rate}.",
        ("olps_sharpe",): "The toolbox's ratio is yearly yield less 4%, over volatility.",
        _RELATIVE: f"The benchmark is {found.benchmark}.",
        ("alpha_p",): "A low p-value is evidence that alpha is above 0.",
        ("regret",): "One nat is a factor of 2.72 in wealth.",
    }
    return [text for about, text in sentences.items() if set(about) & set(metrics)]


def finding(found: Comparison) -> str:
    wins: Any = found.best().sum(axis=1)
    if len(found.strategies) < 2 or not wins.any():
        return f"{some(list(found.strategies), 3)} on {count(len(found.markets), 'market')}"
    first = wins.index[wins == wins.max()].tolist()
    ends = "ends" if len(first) == 1 else "each end"
    among = "Without hindsight, " * any(rule.hindsight for rule in found.strategies.values())
    markets = count(len(found.markets), "market")
    return f"{among}{some(first, 3)} {ends} richest on {wins.max():,} of {markets}"


def title(found: Comparison, metric: str) -> str:
    against = f", to {without_folders(found.against)}" * (metric == "regret")
    return METRICS[metric].title + against + ", over the markets" * (len(found.markets) > FEW_MARKETS)


def heading(market: str, letters: int) -> str:
    return textwrap.fill(printable(without_folders(market)), letters)


def tables(
    found: Comparison, metric: str, most: int, letters: int
) -> Iterator[tuple[list[str], list[list[str]]]]:
    """Headings of so many letters a line, and rows, for at `most` so many markets at a time."""
    _, _, decimals, percent, least = METRICS[metric]

    def cell(value: float) -> str:
        if metric == "final_wealth":
            return MISSING if math.isnan(value) else wealth_text(value)
        if value < least:
            return "<" + number_text(least, decimals)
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
    held: Any = found.cells["held"].dropna()
    lines = []
    if any(rule.hindsight for rule in found.strategies.values()):
        lines.append("* hindsight: chosen after seeing every price, so nobody could have played it")
    if broken := [f"{strategy} on {market}" for (strategy, market) in held.index[~held]]:
        lines.append(f"{len(broken):,} of {len(held):,} runs BROKE their guarantee: {some(broken)}.")
    elif len(held):
        lines.append(f"Guarantees were checked in every round of {count(len(held), 'run')}, and held.")
    failures = [f"Failed on {market}: {why}" for (_, market), why in found.failures.items()]
    return [*lines, *first_few(found.notes), *first_few(failures)]


def first_few(notes: Sequence[str]) -> list[str]:
    more = [f"And {len(notes) - _LISTED:,} more, which the JSON lists."] * (len(notes) > _LISTED)
    return [note.partition("\n")[0] for note in notes[:_LISTED]] + more
