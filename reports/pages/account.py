"""Where the money came from and went, and whether the result survives other terms of trading."""

import math
from functools import partial

from ...backtest import NOISE, Result, Results
from .. import charts, findings
from ..formatting import money_text, number_text, percent_text, wealth_text, without_folders
from ..labels import compared, contenders, featured, name_of, table_of
from ..page import LOW, MEDIUM, Alarm, Block, Charts, Page, Paragraph
from ..stress import Stress, fate, fragile, lateness, stress, stress_cost


def account_page(results: Results) -> Page | None:
    leader, frictions = contenders(results)[0], results.frictions
    name, blocks = name_of(leader, 2.2, results), list[Block]()
    title = f"{name} pays no costs"
    if any(map(findings.cost_rate, results)):
        start = "in money" if frictions.capital else f"on a start of {findings.STAKE:,}"
        blocks += Paragraph(f"Costs by kind, {start}."), table_of(results, findings.cost_figures(results))
    if rate := findings.cost_rate(leader):
        paid = money_text(float(leader.costs.to_numpy().sum()))
        title = f"Costs take {percent_text(rate, 2)} a year from {name}"
        title += f", {paid} in all" * bool(frictions.capital)
    if frictions.deposits is not None and not results.benchmark:
        blocks.append(Charts([partial(charts.plot_value, results)], lines=len(results) + 1))
    for result in filter(_on_margin, results):
        blocks.append(Charts([partial(charts.plot_exposure, result, among=results)], LOW, notes=1, lines=4))
    if frictions.impact:
        blocks += [
            Charts([partial(charts.plot_capacity, r, among=results)], notes=1) for r in featured(results)
        ]
        if kept := findings.kept_note(results, "capital"):
            blocks.append(Paragraph(kept, "note"))
    return Page(title, blocks, topic="The account") if blocks else None


def _on_margin(result: Result) -> bool:
    if not result.record.margin:
        return False
    exposure = result.exposure
    return exposure["short"].to_numpy().max() > NOISE or exposure["long"].to_numpy().max() > 1 + 1e-6


def trading_page(results: Results) -> Page | None:
    if not (traders := [result for result in contenders(results) if result.turnover > 1e-6]):
        return None
    subject = next(iter(fragile(results)), None) or stress(traders[0], results)
    tests = [stress(result, results) for result in results]

    def left(tested: Stress, log_wealth: float, friction: str) -> str:
        mark = findings.KEPT * tested.result.keeps_decisions(friction)
        return (Alarm if tested.halves(log_wealth) else str)(mark + wealth_text(log_wealth))

    figures = {
        "wealth\nas run": [wealth_text(result.final_log_wealth) for result in results],
        f"wealth\n{lateness(results)}": [left(tested, tested.late, "delay") for tested in tests],
        f"wealth\nat {stress_cost(results):,g} bp": [
            left(tested, tested.costly, "cost_bps") for tested in tests
        ],
        "turnover\na year": [number_text(result.turnover, 1) for result in results],
        "break-\neven bp": [findings.break_even_text(result) for result in results],
    }
    rival = without_folders(findings.rival_of(results))
    key = f"Break-even: the cost at which the lead over {rival} is gone (- if there is none)."
    if all(math.isnan(result.break_even_bps) or result.is_benchmark for result in results):
        key = f"No strategy leads {rival} even free of costs, so none has a break-even cost."
    key += " Bold: under half the wealth as run." * any(tested.fragile for tested in tests)
    key += f" {findings.kept_note(results, 'cost_bps', 'delay')}"
    lines = len(compared(results)) + 1
    blocks = [
        Paragraph(
            "Does it survive trading? Each strategy, from a wealth of 1, executed later or at another cost."
        ),
        table_of(results, figures),
        Paragraph(key, "note"),
        Charts([partial(charts.plot_costs, results)], MEDIUM, notes=1, lines=lines),
        Charts(
            [partial(charts.plot_delay, results)],
            LOW,
            notes=bool(findings.kept_note(results, "delay")),
            lines=lines,
        ),
        Charts([partial(charts.plot_turnover, results)], LOW, lines=lines),
    ]
    return Page(fate(subject, results), blocks, topic="Does it survive trading?")
