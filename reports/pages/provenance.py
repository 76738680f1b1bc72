"""Where the figures come from, and how to get them again."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from ...backtest import Results
from ...common import count, some
from ...strategies import WeightsTable
from ...strategies.core import Rule
from ..findings import terms_text
from ..formatting import PRODUCT, without_folders
from ..labels import name_of, span_of
from ..page import Block, Code, Fact, Heading, Page, Paragraph
from ..recipe import python_lines, shell_lines

_MOST_ASSETS, _MOST_PARTS = 100, 12


def provenance_page(results: Results, command: Sequence[str] | None) -> Page:
    market = results.market
    calendar = f"{market.years:,.2f} years at {market.rounds_per_year:,.1f} rounds a year"
    libraries = [f"{library} {version(library)}" for library in ("numpy", "numba", "pandas")]
    blocks: list[Block] = [
        Heading("Data"),
        Fact("Source", without_folders(", in ".join(filter(None, [market.source, market.currency])))),
        Fact("Dates", f"{span_of(market)}: {count(market.rounds, 'round')}, {calendar}"),
        Fact(count(len(market.assets), "asset"), some(market.assets, _MOST_ASSETS)),
        *[Fact("Signals", some(list(market.signals), _MOST_ASSETS))] * bool(market.signals),
        Fact("Fingerprint", f"{market.fingerprint}, of the names, dates, price relatives and listings"),
        *(
            Fact("" if k else "Notes", without_folders(n))
            for k, n in enumerate((*market.notes, *results.notes))
        ),
        Heading("Settings"),
        Fact("Trading", terms_text(results)),
        Fact("Risk-free rate", market.risk_free_text),
        Fact("Benchmark" if results.benchmark else "Regret to", without_folders(results.against)),
        Fact("Software", ", ".join([PRODUCT, f"Python {platform.python_version()}", *libraries])),
        Heading("Strategies"),
    ]
    for result in results.with_benchmark:
        blocks.append(Paragraph(name_of(result), "name"))
        blocks += (
            _described(result.strategy) if result.strategy else [Paragraph(result.description, indent=1)]
        )
    blocks += (
        Heading("To repeat the run"),
        Code(python_lines(results) if command is None else shell_lines(command)),
    )
    return Page("Provenance: what was run, and how to run it again", blocks, topic="Provenance")


def _described(rule: Rule, depth: int = 1) -> Iterator[Paragraph]:
    """Its summary line and the value of every parameter, and then those of each of its parts."""
    # A user's docstring may say what they would not publish, so only logwealth's own are quoted.
    built_in = rule.definition.function.__module__.startswith("logwealth.")
    text = f"{rule.name}: " * (depth > 1) + (rule.summary if built_in else "A strategy of the user's own.")
    if isinstance(rule, WeightsTable):
        text += f" The table has {count(len(rule.table), 'row')}{', on margin' * rule.margin}."
    elif rule.values and not rule.children:
        text += f" With {', '.join(f'{k}={rule.parameters[k].spell(v)}' for k, v in rule.values.items())}."
    yield Paragraph(without_folders(text), indent=depth)
    for child in rule.children[:_MOST_PARTS]:
        yield from _described(child, depth + 1)
