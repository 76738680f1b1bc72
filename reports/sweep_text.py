"""A sweep's findings in words, the same in the terminal and in reports."""

import math
from typing import Any

from ..backtest import COST, Sweep, Sweeps
from ..common import count, option, some
from ..strategies.maths import shortfall
from .comparison_text import first_few, markets_text
from .formatting import MISSING, money_text, number_text, percent_text, wealth_text

EARNED = "What would it have earned without knowing the best setting?"
LUCK = "Is it luck? On net returns in excess of buy-and-hold"
MARKET_HEADINGS = (
    *("market", "best\nsetting*", "walk-\nforward", "mixture", "buy-and-\nhold"),
    *("deflated\nSharpe", "over-\nfitting"),
)


def headings(sweep: Sweep) -> list[str]:
    money = ["value"] * bool(sweep.results.frictions.capital)
    return ["wealth", *money, "CAGR", "Sharpe", "max\ndrawdown", "turnover\na year", "excess\na year"]


def figures(row: Any) -> list[str]:
    """The cells under `headings`, for a row of a sweep's table or summary."""
    return [
        wealth_text(row["log_wealth"]),
        *([money_text(row["value"])] if "value" in row else []),
        percent_text(row["cagr"]),
        number_text(row["sharpe"]),
        percent_text(row["max_drawdown"]),
        number_text(row["turnover"], 1),
        percent_text(row["excess_return"]),
    ]


def scope(sweep: Sweep) -> str:
    failed = f", and {len(sweep.failures):,} more that failed" if sweep.failures else ""
    rate = f"Sharpe ratios are over a risk-free rate of {sweep.market.risk_free_text}."
    return f"Trials: {sweep.trials:,}{failed}. {rate}"


def earned_rows(sweep: Sweep) -> list[list[str]]:
    return [[f"{name}{'*' * row['hindsight']}", *figures(row)] for name, row in sweep.summary().iterrows()]


def earned_notes(sweep: Sweep) -> list[str]:
    chosen, claim = sweep.choices["trial"].to_numpy(), sweep.mixture.guarantee
    assert claim is not None
    behind = shortfall(sweep.best.log_wealth.to_numpy(), sweep.mixture.log_wealth.to_numpy())[-1]
    side = "ahead of" if behind < 0 else "behind"
    terms = "after costs" if claim.net else "before its own costs"
    caveat = f" There is none after costs, because {claim.caveat}." * bool(claim.caveat)
    walk = f"the market ends before the first choice. Try a shorter {option('refit')}."
    if len(chosen):
        changes = int((chosen[1:] != chosen[:-1]).sum())
        walk = f"{sweep.walk}. Changes: {changes:,}. Latest choice: {sweep.label(chosen[-1])}"
    return [
        f"* hindsight, which nobody could have played: {sweep.label(sweep.best_trial)}",
        f"Walk-forward: {walk}",
        f"Mixture: {number_text(abs(behind), 3)} nats {side} the best setting, a factor of "
        f"{wealth_text(abs(behind))} in wealth. Its guarantee, to stay within ln K = {claim.bound[-1]:.3f} "
        f"of every trial {terms}, {'held in every round' if claim.held else 'was BROKEN'}.{caveat}",
        *sweep.results.notes,
    ]


def luck_rows(sweep: Sweep) -> list[list[str]]:
    luck = sweep.luck
    deflated = "beyond luck: above 0.95" if luck.deflated_sharpe > 0.95 else "within luck: not above 0.95"
    rows = [
        [name, number_text(figure, 3), "nothing to measure" if math.isnan(figure) else reading]
        for name, figure, reading in (
            ("deflated Sharpe ratio*", luck.deflated_sharpe, deflated),
            ("probability of overfitting", luck.overfitting, "0.5 is chance; 0 is best"),
        )
    ]
    for name, (_, low, high) in luck.intervals.items():
        span = f"{percent_text(low)} to {percent_text(high)}"
        reading = "ahead" if low > 0 else "behind" if high < 0 else "within luck"
        cells = [MISSING, "too few rounds"] if math.isnan(low) else [span, reading]
        rows.append([f"{name}{'*' * sweep.results[name].hindsight}, a year (95%)", *cells])
    return rows


def luck_note(sweep: Sweep) -> str:
    luck = sweep.luck
    return (
        f"* allows for picking the best of {sweep.trials:,}. Its excess Sharpe ratio is "
        f"{number_text(luck.excess_sharpe)}, where luck alone would give {number_text(luck.hurdle)}."
    )


def spread_notes(sweep: Sweep) -> list[str]:
    """How the trials did as a whole."""
    table: Any = sweep.table
    own = " of their own assets" if "assets" in table else ""
    notes = [
        f"{(table['lead'] > 1e-9).sum():,} of {sweep.trials:,} ended ahead of buy-and-hold{own}. "
        f"The median wealth is {wealth_text(table['log_wealth'].median())}."
    ]
    if broken := table.index[~table["held"].fillna(True)].tolist():
        notes.append(f"{len(broken):,} BROKE their own guarantee, first {sweep.label(broken[0])}")
    return notes


def markets_scope(found: Sweeps) -> str:
    trials = max(len(sweep.table) for sweep in found.values())
    costs = next(iter(found.values())).buy_and_hold_by_cost.index
    also = f", also at costs from {costs[0]:g} to {costs[-1]:g} bp" if len(costs) else ""
    return f"{markets_text(list(found))}; {found.frictions}. Trials on each: {trials:,}{also}."


def earned_at(found: Sweeps) -> str:
    cost = found.frictions.flat_cost_bps
    return EARNED.replace("?", f", at {cost:g} bp?") if COST in found.axes and cost is not None else EARNED


def market_rows(found: Sweeps) -> list[list[str]]:
    """The cells under `MARKET_HEADINGS`."""
    return [
        [
            market,
            *(wealth_text(result.final_log_wealth) for result in sweep.results),
            number_text(sweep.luck.deflated_sharpe, 3),
            number_text(sweep.luck.overfitting, 3),
        ]
        for market, sweep in found.items()
    ]


def market_notes(found: Sweeps) -> list[str]:
    best = [f"{sweep.label(sweep.best_trial)} on {market}" for market, sweep in found.items()]
    notes = [f"* hindsight, which nobody could have played: {some(best, 12)}"]
    table: Any = found.table
    if broken := table[~table["held"].fillna(True)]["market"].unique().tolist():
        notes.append(f"A trial BROKE its own guarantee on {some(broken)}.")
    if failed := sum(len(sweep.failures) for sweep in found.values()):
        notes.append(f"Failed, and left out: {count(failed, 'trial')}.")
    claims = {market: sweep.mixture.guarantee for market, sweep in found.items()}
    if broken := [market for market, claim in claims.items() if claim and not claim.held]:
        notes.append(f"The mixture BROKE its guarantee on {some(broken)}.")
    notes += first_few(
        [f"On {market}: {note}" for market, one in found.items() for note in one.results.notes]
    )
    return notes + first_few([f"Every trial failed on {name}: {why}" for name, why in found.failures.items()])
