"""Each regret beside its own bound, the best switching sequence, and the experts of each mixture."""

from collections.abc import Iterator
from functools import partial

from ...backtest import Results
from ...common import some
from .. import charts, findings
from ..formatting import guarantee_cells, without_folders
from ..labels import contenders, name_of, pens_of, verdict_of
from ..page import STRIP, Block, Charts, Margins, Page, PageTable, Paragraph
from .finding import regret_headline

_HEADINGS = "strategy", "against", "basis", "bound", "regret", "slack", "least\nslack", "verdict"
_ABOUT = (
    "Guarantees. Each is a theorem, against a comparator of its own, and is checked in every round. It "
    "speaks of play on paper, or, where the basis is net, of wealth after costs. Slack is the bound less the "
    "regret; it is shaded in the charts."
)


def regret_page(results: Results) -> Page | None:
    """With a benchmark it also has the regret, which is otherwise on page one."""
    blocks, claimed = [*_guarantees(results)], any(result.guarantee for result in results)
    if charts.switching_rule(results) or (
        claimed and not results.benchmark and len(results.market.assets) > 1
    ):
        stocks = len(charts.rows_of(charts.best_sequence(results)))
        blocks.append(Charts([partial(charts.plot_switching, results)], STRIP, notes=1, lines=stocks + 2))
    for result in results:
        if result.record.master:
            blocks.append(Charts([partial(charts.plot_experts, result, among=results)], notes=1, lines=8))
    if results.benchmark:
        about = findings.nats_note(contenders(results)[0].final_regret)
        about += " It is to the benchmark on paper, without its costs." * bool(results.benchmark.strategy)
        regret = Charts([partial(charts.plot_regret, results)], lines=len(results))
        about = Paragraph(without_folders(f"Regret. {about} {findings.lives_note(results)}"))
        return Page(regret_headline(results), [about, regret, *blocks], topic="Regret")
    title = _verdicts(results) if claimed else "Who led, and when"
    return Page(title, blocks, topic="Guarantees") if blocks else None


def _guarantees(results: Results) -> Iterator[Block]:
    drawn = zip(results, pens_of(results), strict=True)
    if not (claimed := [(result, pen, result.guarantee) for result, pen in drawn if result.guarantee]):
        return
    rows = [
        [
            name_of(r),
            f"{claim.against} ({claim.unit})",
            findings.basis_of(r),
            *guarantee_cells(claim),
            verdict_of(r),
        ]
        for r, _, claim in claimed
    ]
    yield from (Paragraph(_ABOUT), PageTable(_HEADINGS, rows, [pen for _, pen, _ in claimed], left=(0, 1, 2)))
    yield from (Paragraph(without_folders(note), "label") for note in findings.caveat_notes(results))
    if without := [
        name_of(r, 2.5, results) for r in results if not (r.guarantee or r.hindsight or r.is_benchmark)
    ]:
        yield Paragraph(f"No guarantee is declared for {some(without, 15)}.")
    bounds = [partial(charts.plot_guarantee, result, among=results) for result, _, _ in claimed]
    for pair in (bounds[first : first + 2] for first in range(0, len(bounds), 2)):
        yield Charts(pair, margins=Margins(right=charts.BESIDE) if len(pair) == 2 else Margins(), notes=1)


def _verdicts(results: Results) -> str:
    claims = [result.guarantee for result in results if result.guarantee]
    held = [claim.held for claim in claims]
    if all(held) and (silent := sum(claim.rounds_checked < len(claim.bound) for claim in claims)):
        return f"No guarantee is broken, but {silent} {'does' if silent == 1 else 'do'} not cover every round"
    if len(held) == 1:
        return "The one guarantee " + ("holds in every round" if held[0] else "is BROKEN")
    if broken := held.count(False):
        return f"{broken} of {len(held)} guarantees {'is' if broken == 1 else 'are'} BROKEN"
    return f"{'Both' if len(held) == 2 else f'All {len(held)}'} guarantees hold in every round"
