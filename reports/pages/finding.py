"""Page one, which stands alone: the finding, regret, wealth and the table."""

import math

from ...backtest import Frictions, Result, Results
from ...common import some
from ...strategies import uniform_crp
from ..charts.growth import covered, plot_regret, plot_wealth
from ..formatting import number_text, table_cells, wealth_text
from ..lines import LABEL_HEIGHT
from ..page import ABOVE, BELOW, Page
from ..scales import NOTE
from ..stress import fate, fragile
from ..style import ALARM, SMALL
from ..table import Table
from ..words import against_of, contenders, footer_of, name_of, pens_of, setting_of, verdict_of

_HEADINGS = (
    *("strategy", "wealth,\nnet", "wealth,\non paper", "CAGR", "Sharpe", "max\ndrawdown"),
    *("turnover\na year", "break-\neven, bp", "regret,\nnats", "guarantee"),
)
_KEY = (
    "On paper: without costs, calendar, delay or halts. Break-even: the cost at which the lead over "
    "buy-and-hold is gone (- if there is none). Hindsight: chosen after seeing every price, so nobody could "
    "have played it."
)


def finding_page(results: Results) -> Page:
    page = Page(headline(results), setting_of(results), footer_of(results, notes=True), whole=True)
    if weak := fragile(results):
        others = some([name_of(tested.result, 2.2, results) for tested in weak[1:]], 2)
        more = f" Delay or cost also takes over half the wealth of {others}." if others else ""
        page.paragraph(f"Fragile: {fate(weak[0], results)}.{more}", bold=True, colour=ALARM)
    rows, keys = [_row(result) for result in results], [*pens_of(results)]
    if uniform_crp not in results:
        table = Table(_HEADINGS, [*rows, _row(_uniform(results))], [*keys, None])
    else:
        table = Table(_HEADINGS, rows, keys)
    spare = page.room - table.height - 2 * (ABOVE + BELOW + NOTE) - 0.5
    least = max(1.7, (len(results) + 1) * LABEL_HEIGHT)
    wealth = max(0.46 * spare, least)
    plot_regret(results, page.axes(max(spare - wealth, least), notes=2))
    plot_wealth(results, page.axes(wealth))
    page.y += 0.05
    table.draw(page)
    page.paragraph(_KEY, SMALL)
    return page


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
    if promised := covered(results):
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
