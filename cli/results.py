"""A run, as the terminal shows it."""

from ..backtest import Result, Results
from ..common import count, some
from ..data import Market
from ..reports import guarantee_cells, table_cells, verdict_text, wealth_text
from .tables import paragraph, table

_HEADINGS = (
    *("strategy", "wealth", "CAGR", "Sharpe", "max\ndrawdown", "turnover\na year"),
    *("break-\neven bp", "regret", "guarantee"),
)


def show_market(market: Market) -> None:
    dates = f", {market.closes[0]:%Y-%m-%d} to {market.closes[-1]:%Y-%m-%d}" if market.dated else ""
    size = f"{count(len(market.assets), 'asset')}, {count(market.rounds, 'round')}"
    paragraph(f"{market.source}: {size}{dates}: {some(market.assets)}")


def show_results(results: Results) -> None:
    show_market(results.market)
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
