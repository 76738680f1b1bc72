import itertools
import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ..console import progress
from ..lineup import AsJson, Rebalance
from ..market import MarketOptions
from ..tables import paragraph, width

if TYPE_CHECKING:
    from ...backtest import Verdict

_MARKS = {"passed": "ok", "failed": "FAILED", "skipped": "skipped"}


def command(
    plugin: Annotated[Path, Argument(metavar="FILE", help="A Python file of your own strategies.")],
    data: MarketOptions,
    strategy: Annotated[
        list[str] | None,
        Option("--strategy", "-s", metavar="SPEC", help="Check this one, with these settings. Repeatable."),
    ] = None,
    rebalance: Rebalance = "daily",
    as_json: AsJson = False,
) -> None:
    """Put a plugin through the checks that the built-ins pass. Name the data that it is meant for."""
    from ...backtest import examine
    from ...strategies import Catalogue

    catalogue = Catalogue([plugin])
    rules = [catalogue.parse(spec) for spec in strategy or ()] or catalogue.from_files
    market = data.load()
    with progress() as show:
        verdicts = [verdict for rule in rules for verdict in examine(rule, market, show, rebalance=rebalance)]
    failed = any(verdict.failed for verdict in verdicts)
    if as_json:
        print(json.dumps({"passed": not failed, "checks": [vars(verdict) for verdict in verdicts]}, indent=2))
    else:
        _show(verdicts)
    raise Exit(int(failed))


def _show(verdicts: "list[Verdict]") -> None:
    for name, group in itertools.groupby(verdicts, lambda verdict: verdict.strategy):
        print(name)
        for verdict in group:
            head = f"  {_MARKS[verdict.outcome]:<8} {verdict.check}"
            words, _, code = verdict.detail.partition("\n")
            text = f"{head}: {words}" if words else head
            print(textwrap.fill(text, width(), subsequent_indent=" " * 11, break_on_hyphens=False))
            if code:
                print(textwrap.indent(code, " " * 11))
        print()
    counts = {outcome: sum(verdict.outcome == outcome for verdict in verdicts) for outcome in _MARKS}
    paragraph(", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count) + ".")
