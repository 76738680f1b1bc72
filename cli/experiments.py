"""Sweeps and comparisons, as the terminal shows them."""

from collections.abc import Sequence
from typing import Any

from ..backtest import COST, FEW_MARKETS, Comparison, Sweep, Sweeps
from ..common import printable
from ..reports import comparison_text, sweep_text, wealth_text
from .results import show_market
from .tables import paragraph, table, width

_LISTED, _MOST_ROWS, _COLUMN = 5, 40, 10


def show_sweep(sweep: Sweep) -> None:
    show_market(sweep.market)
    paragraph(f"Settings: {sweep.results.frictions}. {sweep_text.scope(sweep)}")
    print(f"\n{sweep_text.EARNED}\n")
    table(("", *sweep_text.headings(sweep)), sweep_text.earned_rows(sweep))
    for text in sweep_text.earned_notes(sweep):
        paragraph(text)

    print(f"\n{sweep_text.LUCK}:\n")
    table(("", "figure", "reading"), sweep_text.luck_rows(sweep), left=(0, 2))
    paragraph(sweep_text.luck_note(sweep))

    print("\nThe richest trials, in hindsight (--json lists all):\n")
    top = sweep.table.drop(list(sweep.failures)).nlargest(_LISTED, "log_wealth")
    rows = [[sweep.label(trial), *sweep_text.figures(top.loc[trial])] for trial in top.index]
    table(("trial", *sweep_text.headings(sweep)), rows)
    for text in sweep_text.spread_notes(sweep):
        paragraph(text)

    if sweep.failures:
        print(f"\nFailed, and left out: {len(sweep.failures):,} (--json gives each cause)")
        for trial in list(sweep.failures)[:_LISTED]:
            paragraph(f"  {sweep.label(trial)}")


def show_sweeps(found: Sweeps) -> None:
    paragraph(sweep_text.markets_scope(found))
    for axis in found.axes:
        _show_sensitivity(found, axis)
    print(f"\n{sweep_text.earned_at(found)}\n")
    table(sweep_text.MARKET_HEADINGS, sweep_text.market_rows(found))
    for text in sweep_text.market_notes(found):
        paragraph(text)


def _show_sensitivity(found: Sweeps, axis: str) -> None:
    trials: Any = found.table if axis == COST else found.trials
    cells = trials.groupby(["strategy", axis, "market"], sort=False)["log_wealth"]
    medians = cells.median()
    order = medians.index.droplevel("market").unique()
    medians = medians.unstack("market").reindex(index=order, columns=list(found)[:FEW_MARKETS])
    several, step = bool(cells.size().max() > 1), -(-len(medians) // _MOST_ROWS)
    shown = medians.iloc[::step].map(wealth_text, "ignore").fillna("failed")
    notes = [", the median of the trials with that value"] * several + [f", one row in {step}"] * (step > 1)
    notes += [f", on the first {FEW_MARKETS} markets"] * (len(found) > FEW_MARKETS)
    print()
    paragraph(f"Final wealth by {axis}{''.join(notes)}:")
    for start in range(0, shown.shape[1], _columns()):
        part = shown.iloc[:, start : start + _columns()]
        rows = [
            [f"{name} {axis}={value:{'g' * isinstance(value, float)}}", *row]
            for (name, value), row in part.iterrows()
        ]
        print()
        table(["", *(comparison_text.heading(market, _COLUMN) for market in part)], rows)


def show_comparison(found: Comparison, metrics: Sequence[str]) -> None:
    paragraph(comparison_text.scope(found))
    for metric in metrics:
        print(f"\n{comparison_text.title(found, metric)}:")
        for headings, rows in comparison_text.tables(found, metric, _columns(), _COLUMN):
            print()
            table(headings, rows)
    print()
    for text in *comparison_text.explained(found, metrics), *comparison_text.notes(found):
        paragraph(printable(text))


def _columns() -> int:
    return (width() - 14) // (_COLUMN + 1)
