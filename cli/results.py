"""A run, as the terminal shows it."""

from ..backtest import Result, Results
from ..common import count, printable, some
from ..data import Market
from ..reports import findings, guarantee_cells, verdict_text, wealth_text
from .tables import paragraph, table


def show_market(market: Market) -> None:
    dates = f", {market.closes[0]:%Y-%m-%d} to {market.closes[-1]:%Y-%m-%d}" if market.dated else ""
    size = f"{count(len(market.assets), 'asset')}, {count(market.rounds, 'round')}"
    paragraph(f"{market.source}: {size}{dates}: {some(market.assets)}")


def show_results(run: Results) -> None:
    results = run.with_benchmark
    show_market(results.market)
    paragraph(f"Settings: {findings.terms_text(results)}. Sharpe is {findings.risk_free_note(results)}.")
    paragraph(f"Regret is to {printable(results.against)}, in nats. {findings.nats_note()}")
    paragraph(findings.comparator_note(results))
    figures = {
        "wealth": [wealth_text(result.final_log_wealth) for result in results],
        **findings.headline_figures(results),
        "guarantee": [verdict_text(result.guarantee) for result in results],
    }
    _show_figures(results, figures)
    if any(result.hindsight for result in results):
        print("* hindsight: chosen after seeing every price, so nobody could have played it")
    if kept := findings.kept_note(results, "cost_bps"):
        paragraph(kept)
    if results.benchmark:
        print()
        paragraph(f"Against the benchmark, {findings.rival_of(results)}, as is the break-even cost:")
        _show_figures(results, findings.relative_figures(results))
    if results.frictions.capital:
        print("\nIn money:")
        _show_figures(results, findings.money_figures(results))
    _show_guarantees(results)


def _show_figures(results: Results, figures: findings.Figures) -> None:
    def name(result: Result) -> str:
        stock = result.details.get("asset") if result.hindsight else None
        return printable(result.name + "*" * result.hindsight + (f" {stock}" if stock else ""))

    print()
    table(["strategy", *figures], list(zip(map(name, results), *figures.values(), strict=True)))


def _show_guarantees(results: Results) -> None:
    claims = {result.name: result.guarantee for result in results if result.guarantee}
    if not claims:
        return
    rows = []
    for name, claim in claims.items():
        remarks = [claim.unit] * (claim.unit != "nats") + ["net"] * claim.net
        rows.append(
            [name, claim.against + "".join(f" ({word})" for word in remarks), *guarantee_cells(claim)]
        )
    basis = "after costs where net and else on paper" if any(c.net for c in claims.values()) else "on paper"
    print(f"\nGuarantees, {basis}, checked in every round:\n")
    table(("strategy", "against", "bound", "regret", "slack", "least\nslack"), rows, left=(0, 1))
    covered = [name for name, claim in claims.items() if claim.is_ln_n(len(results.market.assets))]
    if covered:
        paragraph(f"ln N = {results.ln_n:.3f} is a promise for {', '.join(covered)} alone.")
    for text in findings.caveat_notes(results):
        paragraph(text)
