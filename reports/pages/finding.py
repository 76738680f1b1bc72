"""Page one, which stands alone. It answers the question that was asked: regret, or a benchmark."""

import math
from collections.abc import Iterator
from functools import partial

from ...backtest import Frictions, Result, Results
from ...common import some
from ...strategies import uniform_crp
from .. import charts, findings
from ..formatting import money_text, number_text, percent_text, wealth_text, without_folders
from ..labels import against_of, contenders, name_of, setting_of, table_of, verdict_of
from ..page import LOW, TALL, Block, Charts, Heading, Page, Paragraph
from ..stress import fate, fragile

_MOST_NOTES = 3


def finding_page(results: Results) -> Page:
    blocks = _against_benchmark(results) if results.benchmark else _against_hindsight(results)
    return Page(headline(results), [Paragraph(setting_of(results)), *_warnings(results), *blocks], whole=True)


def headline(results: Results) -> str:
    return _in_money(results, results.benchmark) if results.benchmark else regret_headline(results)


def _warnings(results: Results) -> Iterator[Block]:
    if weak := fragile(results):
        others = some([name_of(tested.result, 2.2, results) for tested in weak[1:]], 2)
        more = f" Delay or cost also takes over half the wealth of {others}." if others else ""
        yield Paragraph(f"Fragile: {fate(weak[0], results)}.{more}", "alarm")
    if results.benchmark and (broken := _broken(results)):
        yield Paragraph(f"The guarantee of {broken} is BROKEN.", "alarm")
    if notes := results.notes:
        more = f" The last page has {len(notes) - _MOST_NOTES} more." * (len(notes) > _MOST_NOTES)
        yield Paragraph(without_folders(" ".join(notes[:_MOST_NOTES]) + more), "label")


def _against_hindsight(results: Results) -> Iterator[Block]:
    regret = contenders(results)[0].final_regret
    yield Paragraph(without_folders(f"{findings.nats_note(regret)} {findings.comparator_note(results)}"))
    yield Charts([partial(charts.plot_regret, results)], TALL, notes=2, lines=len(results) + 1)
    yield Charts([partial(charts.plot_wealth, results)], TALL, lines=len(results) + 1)
    listed = results
    if uniform_crp not in results:  # It is hard to beat, so this table never goes without it.
        reference = Result.play(uniform_crp.named("uniform-crp (reference)"), results.simulator)
        listed = Results(results.simulator, (*results, reference))
    figures = {
        "wealth,\nnet": [wealth_text(result.final_log_wealth) for result in listed],
        "wealth,\non paper": [wealth_text(result.record.log_wealth[-1]) for result in listed],
        **{k.replace("regret", "regret,\nnats"): v for k, v in findings.headline_figures(listed).items()},
        "guarantee": [verdict_of(result) for result in listed],
    }
    yield table_of(listed, figures, keyed=len(results))
    key = (
        f"On paper: without costs, calendar, delay or halts. Sharpe is {findings.risk_free_note(results)}. "
        "Break-even: the cost at which the lead over buy-and-hold is gone (- if there is none)."
    )
    if any(result.hindsight for result in results):
        key += " Hindsight: chosen after seeing every price, so nobody could have played it."
    yield Paragraph(f"{key} {findings.kept_note(results, 'cost_bps')}", "note")
    yield from (Paragraph(without_folders(note), "note") for note in findings.caveat_notes(results))
    if results.frictions.capital:
        yield from _account(results)


def _against_benchmark(results: Results) -> Iterator[Block]:
    yield Charts([partial(charts.plot_value, results)], TALL, lines=len(results) + 1)
    if any(result.max_drawdown for result in results):
        yield Charts([partial(charts.plot_drawdown, results)], LOW, notes=1, lines=len(results))
    figures = {
        "total\nreturn": [_total_return(result) for result in results],
        "CAGR": [percent_text(result.cagr) for result in results],
        **findings.risk_figures(results, ["volatility", "sharpe", "max_drawdown"]),
        **findings.risk_figures(results, ["beta", "alpha", "tracking_error", "information_ratio"]),
    }
    yield table_of(results, figures)
    free = " It is held free of costs." * (results.benchmark is not None and not results.benchmark.strategy)
    weighted = " and time-weighted" * (results.frictions.deposits is not None)
    key = (
        f"Returns are net of costs{weighted}. Sharpe and alpha are {findings.risk_free_note(results)}. Beta, "
        f"alpha, tracking error and the information ratio are against {against_of(results)}.{free}"
    )
    yield Paragraph(f"{key} {without_folders(findings.lives_note(results))}", "note")
    if results.frictions.capital:
        yield from _account(results)
    if trailing := findings.trailing_figures(results):
        yield from (Heading("Returns up to the last close"), table_of(results, trailing))


def _account(results: Results) -> Iterator[Block]:
    yield table_of(results, findings.money_figures(results))
    yield Paragraph("IRR: the yearly rate at which the money paid in grows to the last value.", "note")


def _total_return(result: Result) -> str:
    return (
        percent_text(result.final_wealth - 1)
        if result.final_wealth < 1000
        else f"×{wealth_text(result.final_log_wealth)}"
    )


def _in_money(results: Results, benchmark: Result) -> str:
    leader, unit = contenders(results)[0], findings.unit_of(results)
    flows, currency = results.frictions.deposits is not None, f" {results.market.currency or ''}".rstrip()

    def end(result: Result, currency: str = "") -> str:
        rate = f"{'IRR ' * flows}{percent_text(result.irr)} a year"
        if results.market.years < 0.98:  # A yearly rate would blow it up.
            rate = f"{_total_return(result)}{' time-weighted' * flows}"
        value, beyond = unit * float(result.account.value[-1]), math.log(unit * result.account.capital)
        shown = money_text(value) if value < math.inf else wealth_text(beyond + result.final_log_wealth)
        return f"{shown}{currency} ({rate})"

    name, rival = name_of(leader, 2.2, results, marked=leader.hindsight), against_of(results)
    if leader.out_of_money is not None:
        own = f"{name} {'is ruined' if leader.final_wealth == 0 else 'runs out of money'}"
        other = f"{rival} ends with {end(benchmark, currency)}"
        other = f"{rival} runs out too" if benchmark.out_of_money is not None else other
    elif flows:
        own, other = f"{name} ends with {end(leader, currency)}", f"{rival} with {end(benchmark)}"
    else:
        start = money_text(unit * leader.account.capital) + currency
        own, other = f"{name} turns {start} into {end(leader)}", f"{rival} into {end(benchmark)}"
    return own if leader.is_benchmark else f"{own}; {other}"


def regret_headline(results: Results) -> str:
    """The best online strategy's final regret, its comparator, and what became of the bounds."""
    leader = contenders(results)[0]
    name, against, regret = name_of(leader, 2.2, results), against_of(results), leader.final_regret
    if leader.final_log_wealth == -math.inf:
        standing = f"{name} is ruined"
    elif regret == -math.inf:
        standing = f"{name} survives the ruin of {against}"
    elif abs(regret) < 0.0005:
        standing = f"{name} ends level with {against}"
    else:
        side = "behind" if regret > 0 else "ahead of"
        standing = f"{name} ends {findings.gap_text(regret)} nats {side} {against}"
    return standing + _bounds(results, leader)


def _broken(results: Results) -> str:
    return some([name_of(r, 2.2, results) for r in results if r.guarantee and not r.guarantee.held], 1)


def _bounds(results: Results, leader: Result) -> str:
    claims = {result: result.guarantee for result in results if result.guarantee}
    if broken := _broken(results):
        return f"; the guarantee of {broken} is BROKEN"
    if promised := charts.covered(results):
        on_paper = "on paper " * (results.frictions != Frictions() or results.market.ragged)
        who = "it" if leader in promised else name_of(promised[0], 2.2, results)
        return f"; {on_paper}{who} stays within its bound, ln N = {results.ln_n:.2f}"
    if claim := claims.get(leader):
        if claim.rounds_checked == len(claim.bound):
            bound, basis = (
                f"{number_text(claim.bound[-1])} {claim.unit}",
                "after costs" if claim.net else "on paper",
            )
            return f"; {basis} it keeps its bound of {bound} to {claim.against}"
    elif not claims:
        return "" if results.benchmark else ", with no guarantee"
    if silent := [result for result, claim in claims.items() if claim.rounds_checked < len(claim.bound)]:
        return f"; the guarantee of {name_of(silent[0], 2.2, results)} does not cover every round"
    return "; every guarantee holds"
