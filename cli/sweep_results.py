"""A sweep, as the terminal shows it."""

from ..backtest import Sweep
from ..reports import sweep_text
from .tables import paragraph, table

_LISTED = 5


def show_sweep(sweep: Sweep) -> None:
    market = sweep.market
    dates = f", {market.closes[0]:%Y-%m-%d} to {market.closes[-1]:%Y-%m-%d}" if market.dated else ""
    paragraph(f"{market.source}: {len(market.assets):,} assets, {market.rounds:,} rounds{dates}")
    paragraph(f"Settings: {sweep.results.frictions}. {sweep_text.scope(sweep)}")
    print(f"\n{sweep_text.EARNED}\n")
    table(("", *sweep_text.HEADINGS), sweep_text.earned_rows(sweep))
    for text in sweep_text.earned_notes(sweep):
        paragraph(text)

    print(f"\n{sweep_text.LUCK}:\n")
    table(("", "figure", "reading"), sweep_text.luck_rows(sweep), left=(0, 2))
    paragraph(sweep_text.luck_note(sweep))

    print("\nThe richest trials, in hindsight (--json lists all):\n")
    top = sweep.table.drop(list(sweep.failures)).nlargest(_LISTED, "log_wealth")
    rows = [[sweep.label(trial), *sweep_text.figures(top.loc[trial])] for trial in top.index]
    table(("trial", *sweep_text.HEADINGS), rows)
    for text in sweep_text.spread_notes(sweep):
        paragraph(text)

    if sweep.failures:
        print(f"\nFailed, and left out: {len(sweep.failures):,} (--json gives each cause)")
        for trial in list(sweep.failures)[:_LISTED]:
            paragraph(f"  {sweep.label(trial)}")
