"""A run and a sweep, as the terminal shows them."""

from ..backtest import Result, Results, Sweep
from ..common import count, some
from ..data import Market
from ..reports import guarantee_cells, sweep_text, table_cells, verdict_text, wealth_text
from .tables import paragraph, table

_HEADINGS = (
    *("strategy", "wealth", "CAGR", "Sharpe", "max\ndrawdown", "turnover\na year"),
    *("break-\neven bp", "regret", "guarantee"),
)


def _show_market(market: Market) -> None:
    dates = f", {market.closes[0]:%Y-%m-%d} to {market.closes[-1]:%Y-%m-%d}" if market.dated else ""
    size = f"{count(len(market.assets), 'asset')}, {count(market.rounds, 'round')}"
    paragraph(f"{market.source}: {size}{dates}: {some(market.assets)}")


def show_results(results: Results) -> None:
    _show_market(results.market)
    paragraph(f"Settings: {results.frictions}. Regret is to {results.against}, in nats.")
    print()
    table(_HEADINGS, [_row(result) for result in results])
    if any(result.hindsight for result in results):
        print("* hindsight: chosen after seeing every price, so nobody could have played it")
    _show_guarantees(results)


def _row(result: Result) -> list[str]:
    return [
        result.name + "*" * result.hindsight,
        wealth_text(result.final_log_wealth),
        *table_cells(result),
        verdict_text(result.guarantee),
    ]


def _show_guarantees(results: Results) -> None:
    claims = {result.name: result.guarantee for result in results if result.guarantee}
    if not claims:
        return
    rows = []
    for name, claim in claims.items():
        against = claim.against + ("" if claim.unit == "nats" else f" ({claim.unit})")
        rows.append([name, against, *guarantee_cells(claim)])
    print("\nGuarantees, on paper, checked in every round:\n")
    table(("strategy", "against", "bound", "regret", "slack", "least\nslack"), rows, left=(0, 1))
    covered = [name for name, claim in claims.items() if claim.is_ln_n(len(results.market.assets))]
    if covered:
        paragraph(f"ln N = {results.ln_n:.3f} is a promise for {', '.join(covered)} alone.")


_LISTED = 5


def show_sweep(sweep: Sweep) -> None:
    _show_market(sweep.market)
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
