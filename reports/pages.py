"""The pages of a run's report. The first stands alone."""

import math
import platform
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version

from matplotlib.axes import Axes

from ..backtest import Frictions, Result, Results, held_log_wealth, risk_summary
from ..common import count, some
from ..strategies import uniform_crp
from ..strategies.core import Rule
from . import charts
from .formatting import (
    PRODUCT,
    guarantee_cells,
    number_text,
    percent_text,
    table_cells,
    wealth_text,
    without_folders,
)
from .labels import against_of, contenders, footer_of, name_of, pens_of, setting_of, span_of, verdict_of
from .page import (
    LOW,
    STRIP,
    TALL,
    UNNAMED,
    Alarm,
    Block,
    Charts,
    Code,
    Fact,
    Heading,
    Margins,
    Page,
    PageTable,
    Paragraph,
)
from .recipe import python_lines, shell_lines
from .stress import fate, fragile, lateness, stress, stress_cost

_HEADINGS = (
    *("strategy", "wealth,\nnet", "wealth,\non paper", "CAGR", "Sharpe", "max\ndrawdown"),
    *("turnover\na year", "break-\neven, bp", "regret,\nnats", "guarantee"),
)
_KEY = (
    "On paper: without costs, calendar, delay or halts. Break-even: the cost at which the lead over "
    "buy-and-hold is gone (- if there is none). Hindsight: chosen after seeing every price, so nobody could "
    "have played it."
)
_CLAIM_HEADINGS = "strategy", "against", "bound", "regret", "slack", "least\nslack", "verdict"
_GUARANTEES = (
    "Guarantees. Each is a theorem about play on paper, against a comparator of its own, and is checked in "
    "every round. Slack is the bound less the regret; it is shaded in the charts."
)
_HOLDINGS = (
    "Holdings, as executed: the five assets of largest mean weight, from the bottom up, and the others."
)
_COLUMNS = {
    "volatility": ("volatility\na year", percent_text),
    "sharpe": ("Sharpe", number_text),
    "sortino": ("Sortino", number_text),
    "max_drawdown": ("max\ndrawdown", percent_text),
    "calmar": ("Calmar", number_text),
    "beta": ("beta", number_text),
    "alpha": ("alpha\na year", percent_text),
    "alpha_t": ("t of\nalpha", number_text),
}
_RISK = (
    "Risk, net, with a risk-free rate of 0. Alpha and beta are to buy-and-hold; a t between -2 and 2 is "
    "within chance. Drawdowns share a scale and yearly returns do not. The first and last years may be "
    "partial."
)
_TRADING = (
    "Does it survive trading? The same decisions, executed later or at another cost. Nothing is decided "
    "again, so a strategy that looks at costs might do better than is shown."
)
_MOST_ASSETS, _MOST_PARTS = 100, 12


def run_pages(results: Results, command: Sequence[str] | None = None) -> Iterator[Page]:
    for page in finding_page, guarantees_page, holdings_page, risk_page, trading_page:
        yield page(results)
    yield provenance_page(results, command)


def finding_page(results: Results) -> Page:
    blocks: list[Block] = [Paragraph(setting_of(results))]
    if weak := fragile(results):
        others = some([name_of(tested.result, 2.2, results) for tested in weak[1:]], 2)
        more = f" Delay or cost also takes over half the wealth of {others}." if others else ""
        blocks.append(Paragraph(f"Fragile: {fate(weak[0], results)}.{more}", "alarm"))
    listed = [*results] if uniform_crp in results else [*results, _uniform(results)]
    blocks += [
        Charts([partial(charts.plot_regret, results)], TALL, notes=2, lines=len(results) + 1),
        Charts([partial(charts.plot_wealth, results)], TALL, lines=len(results) + 1),
        PageTable(_HEADINGS, [_row(result) for result in listed], pens_of(results)),
        Paragraph(_KEY, "note"),
    ]
    return Page(headline(results), blocks, footer_of(results, notes=True), whole=True)


def headline(results: Results) -> str:
    """The best online strategy's final regret, its comparator, and what became of the bounds."""
    leader = contenders(results)[0]
    name, against, regret = name_of(leader, 2.2, results), against_of(results), float(leader.regret.iloc[-1])
    if leader.final_log_wealth == -math.inf:
        standing = f"{name} is ruined"
    elif regret == -math.inf:
        standing = f"{name} survives the ruin of {against}"
    elif abs(regret) < 0.0005:
        standing = f"{name} ends level with {against}"
    else:
        gap = number_text(abs(regret), 2 if abs(regret) >= 0.1 else 3)
        standing = f"{name} ends {gap} nats {'behind' if regret > 0 else 'ahead of'} {against}"
    return standing + _bounds(results, leader)


def _bounds(results: Results, leader: Result) -> str:
    claims = {result: result.guarantee for result in results if result.guarantee}
    if broken := [name_of(result, 2.2, results) for result, claim in claims.items() if not claim.held]:
        return f"; the guarantee of {some(broken, 1)} is BROKEN"
    if promised := charts.covered(results):
        on_paper = "on paper " * (results.frictions != Frictions() or results.market.ragged)
        who = "it" if leader in promised else name_of(promised[0], 2.2, results)
        return f"; {on_paper}{who} stays within its bound, ln N = {results.ln_n:.2f}"
    if claim := claims.get(leader):
        if claim.rounds_checked == len(claim.bound):
            bound = f"{number_text(claim.bound[-1])} {claim.unit}"
            return f"; on paper it keeps its bound of {bound} to {claim.against}"
    elif not claims:
        return ", with no guarantee"
    if silent := [result for result, claim in claims.items() if claim.rounds_checked < len(claim.bound)]:
        return f"; the guarantee of {name_of(silent[0], 2.2, results)} does not cover every round"
    return "; every guarantee holds"


def _row(result: Result) -> list[str]:
    return [
        name_of(result),
        wealth_text(result.final_log_wealth),
        wealth_text(result.record.log_wealth[-1]),
        *table_cells(result),
        verdict_of(result),
    ]


def _uniform(results: Results) -> Result:
    """The uniform portfolio is hard to beat, so no table goes without it."""
    return Result.play(uniform_crp.named("uniform-crp (reference)"), results.simulator)


def guarantees_page(results: Results) -> Page:
    drawn = list(zip(results, pens_of(results), strict=True))
    claimed = [(result, pen, result.guarantee) for result, pen in drawn if result.guarantee]
    blocks: list[Block] = [Paragraph(_GUARANTEES)]
    if claimed:
        rows = [
            [name_of(result), f"{claim.against} ({claim.unit})", *guarantee_cells(claim), verdict_of(result)]
            for result, _, claim in claimed
        ]
        blocks.append(PageTable(_CLAIM_HEADINGS, rows, [pen for _, pen, _ in claimed], left=(0, 1)))
    if without := [name_of(r, 2.5, results) for r in results if not (r.guarantee or r.hindsight)]:
        blocks.append(Paragraph(f"No guarantee is declared for {some(without, 15)}."))
    bounds = [partial(charts.plot_guarantee, result, among=results) for result, _, _ in claimed]
    for pair in (bounds[first : first + 2] for first in range(0, len(bounds), 2)):
        blocks.append(
            Charts(pair, margins=Margins(right=charts.BESIDE) if len(pair) == 2 else Margins(), notes=1)
        )
    stocks = len(charts.rows_of(charts.best_sequence(results)))
    blocks.append(Charts([partial(charts.plot_switching, results)], STRIP, notes=1, lines=stocks + 2))
    mixtures = [result for result in results if result.record.master]
    blocks += [Charts([partial(charts.plot_experts, result, among=results)], notes=1) for result in mixtures]
    return Page(_verdicts(results), blocks, footer_of(results), "Guarantees")


def _verdicts(results: Results) -> str:
    claims = [result.guarantee for result in results if result.guarantee]
    held = [claim.held for claim in claims]
    if not held:
        return "No strategy here carries a guarantee"
    if all(held) and (silent := sum(claim.rounds_checked < len(claim.bound) for claim in claims)):
        return f"No guarantee is broken, but {silent} {'does' if silent == 1 else 'do'} not cover every round"
    if len(held) == 1:
        return "The one guarantee " + ("holds in every round" if held[0] else "is BROKEN")
    if broken := held.count(False):
        return f"{broken} of {len(held)} guarantees {'is' if broken == 1 else 'are'} BROKEN"
    return f"{'Both' if len(held) == 2 else f'All {len(held)}'} guarantees hold in every round"


def holdings_page(results: Results) -> Page:
    leader = contenders(results)[0]
    typical = percent_text(charts.typical_largest(leader))
    title = f"In a typical round {name_of(leader, 2.2, results)} has {typical} in its largest holding"
    rows = [Charts([partial(charts.plot_holdings, r, among=results)], LOW, notes=1, lines=7) for r in results]
    return Page(title, [Paragraph(_HOLDINGS), *rows], footer_of(results), "Holdings")


def risk_page(results: Results) -> Page:
    summary, leader = risk_summary(results), contenders(results)[0]
    title = f"The deepest drawdown of {name_of(leader, 2.2, results)} is {percent_text(leader.max_drawdown)}"
    alpha, t = summary.loc[leader.name, ["alpha", "alpha_t"]]
    if math.isfinite(t):
        title += f"; its alpha is {percent_text(alpha)} a year (t = {number_text(t, 1)})"
    rows = [
        [name_of(result), *(text(figures[column]) for column, (_, text) in _COLUMNS.items())]
        for result, figures in zip(results, summary.to_dict("records"), strict=True)
    ]
    table = PageTable(["strategy", *(heading for heading, _ in _COLUMNS.values())], rows, pens_of(results))

    def drawdown(result: Result, ax: Axes) -> None:
        charts.plot_drawdown(result, ax, results).set_ylim(bottom=-1.08 * max(0.01, *summary["max_drawdown"]))

    def years(result: Result, ax: Axes) -> None:
        charts.plot_years(result, ax, results).set_title("", loc="left")

    rows = [Charts([partial(drawdown, r), partial(years, r)], LOW, UNNAMED, notes=1) for r in results]
    return Page(title, [Paragraph(_RISK), table, *rows], footer_of(results), "Risk")


def trading_page(results: Results) -> Page:
    subject = next(iter(fragile(results)), None) or stress(contenders(results)[0], results)
    cost = stress_cost(results)
    headings = (
        *("strategy", "wealth\nas run", f"wealth\n{lateness(results)}", f"wealth\nat {cost:,g} bp"),
        *("turnover\na year", "break-\neven, bp"),
    )
    rows = []
    for result in results:
        tested = stress(result, results)
        left = [
            (Alarm if tested.halves(end) else str)(wealth_text(end)) for end in (tested.late, tested.costly)
        ]
        trading = number_text(result.turnover, 1), number_text(result.break_even_bps, 1)
        rows.append([name_of(result), wealth_text(result.final_log_wealth), *left, *trading])
    key = (
        "Bold: under half the wealth as run. Break-even: the cost at which the lead over buy-and-hold is "
        f"gone (- if there is none). Buy-and-hold ends with {wealth_text(held_log_wealth(results[0]))}."
    )
    lines = len(contenders(results)) + 1
    blocks = [
        Paragraph(_TRADING),
        PageTable(headings, rows, pens_of(results)),
        Paragraph(key, "note"),
        Charts([partial(charts.plot_costs, results)], TALL, notes=1, lines=lines),
        *(
            Charts([partial(plot, results)], lines=lines)
            for plot in (charts.plot_delay, charts.plot_turnover)
        ),
    ]
    return Page(fate(subject, results), blocks, footer_of(results), "Does it survive trading?")


def provenance_page(results: Results, command: Sequence[str] | None) -> Page:
    market = results.market
    calendar = f"{market.years:,.2f} years at {market.rounds_per_year:,.1f} rounds a year"
    libraries = [f"{library} {version(library)}" for library in ("numpy", "numba", "pandas")]
    blocks: list[Block] = [
        Heading("Data"),
        Fact("Source", without_folders(", in ".join(filter(None, [market.source, market.currency])))),
        Fact("Dates", f"{span_of(market)}: {count(market.rounds, 'round')}, {calendar}"),
        Fact(count(len(market.assets), "asset"), some(market.assets, _MOST_ASSETS)),
        Fact("Fingerprint", f"{market.fingerprint}, of the names, dates, price relatives and listings"),
        *(Fact("" if k else "Notes", without_folders(note)) for k, note in enumerate(market.notes)),
        Heading("Settings"),
        Fact("Trading", str(results.frictions)),
        Fact("Regret to", without_folders(results.against)),
        Fact("Software", ", ".join([PRODUCT, f"Python {platform.python_version()}", *libraries])),
        Heading("Strategies"),
    ]
    for result in results:
        blocks += (
            Paragraph(name_of(result), "label"),
            *(_described(result.strategy) if result.strategy else ()),
        )
    recipe = python_lines(results) if command is None else shell_lines(command)
    blocks += [Heading("To repeat the run"), Code(recipe)]
    return Page("Provenance: what was run, and how to run it again", blocks, footer_of(results), "Provenance")


def _described(rule: Rule, depth: int = 1) -> Iterator[Paragraph]:
    """Its summary line and the value of every parameter, or else those of each of its parts."""
    values = ", ".join(f"{name}={rule.parameters[name].spell(value)}" for name, value in rule.values.items())
    # A user's docstring may say what they would not publish, so only logwealth's own are quoted.
    built_in = rule.definition.function.__module__.startswith("logwealth.")
    text = f"{rule.name}: " * (depth > 1) + (rule.summary if built_in else "A strategy of the user's own.")
    text += f" With {values}." if values and not rule.children else ""
    yield Paragraph(without_folders(text), indent=depth)
    for child in rule.children[:_MOST_PARTS]:
        yield from _described(child, depth + 1)
