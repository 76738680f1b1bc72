"""Each regret beside its own bound, the best switching sequence, and the experts of each mixture."""

from ...backtest import Results
from ...common import some
from ..charts.allocation import plot_experts
from ..charts.guarantee import BESIDE, plot_guarantee
from ..charts.switching import best_sequence, plot_switching, rows_of
from ..formatting import guarantee_cells
from ..page import NAMES, Page
from ..table import Table
from ..words import footer_of, name_of, pens_of, verdict_of

_HEADINGS = "strategy", "against", "bound", "regret", "slack", "least\nslack", "verdict"
_ABOUT = (
    "Guarantees. Each is a theorem about play on paper, against a comparator of its own, and is checked in "
    "every round. Slack is the bound less the regret; it is shaded in the charts."
)


def guarantees_page(results: Results) -> Page:
    drawn = list(zip(results, pens_of(results), strict=True))
    claimed = [(result, pen, result.guarantee) for result, pen in drawn if result.guarantee]
    page = Page(_headline(results), _ABOUT, footer_of(results), topic="Guarantees")
    if claimed:
        rows = [
            [name_of(result), f"{claim.against} ({claim.unit})", *guarantee_cells(claim), verdict_of(result)]
            for result, _, claim in claimed
        ]
        Table(_HEADINGS, rows, [pen for _, pen, _ in claimed], left=(0, 1)).draw(page)
    if without := [
        name_of(result, 2.5, results) for result in results if not (result.guarantee or result.hindsight)
    ]:
        page.paragraph(f"No guarantee is declared for {some(without, 15)}.")
    height = 1.8 if len(claimed) <= 4 else 1.1
    for first in range(0, len(claimed), 2):
        pair = claimed[first : first + 2]
        row = page.row(len(pair), height, right=BESIDE if len(pair) == 2 else NAMES, notes=1)
        for ax, (result, _, _) in zip(row, pair, strict=True):
            plot_guarantee(result, ax, results)
    plot_switching(results, page.axes(0.15 + 0.18 * len(rows_of(best_sequence(results))), notes=1))
    for result in results:
        if result.record.master:
            plot_experts(result, page.axes(1.5, notes=1), results)
    return page


def _headline(results: Results) -> str:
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
