"""Where the figures come from, and how to get them again."""

import platform
from collections.abc import Sequence
from importlib.metadata import version

from ...backtest import Results
from ...common import count, some
from ...strategies.core import Rule
from ..page import Page
from ..privacy import without_folders
from ..product import PRODUCT
from ..recipe import python_lines, shell_lines
from ..style import BODY, INK
from ..text import LEADING, POINT
from ..words import footer_of, name_of, span_of

_MOST_ASSETS = 100


def provenance_page(results: Results, command: Sequence[str] | None) -> Page:
    market = results.market
    page = Page(
        "Provenance: what was run, and how to run it again", footer=footer_of(results), topic="Provenance"
    )
    page.heading("Data")
    _fact(page, "Source", market.source + (f", in {market.currency}" if market.currency else ""))
    calendar = f"{market.years:,.2f} years at {market.rounds_per_year:,.1f} rounds a year"
    _fact(page, "Dates", f"{span_of(market)}: {count(market.rounds, 'round')}, {calendar}")
    _fact(page, count(len(market.assets), "asset"), some(market.assets, _MOST_ASSETS))
    _fact(page, "Fingerprint", f"{market.fingerprint}, of the names, dates, price relatives and listings")
    for k, note in enumerate(market.notes or ["none"]):
        _fact(page, "" if k else "Notes", note)

    page.heading("Settings")
    _fact(page, "Trading", str(results.frictions))
    _fact(page, "Regret to", results.against)
    libraries = [f"{library} {version(library)}" for library in ("numpy", "numba", "pandas")]
    _fact(page, "Software", ", ".join([PRODUCT, f"Python {platform.python_version()}", *libraries]))

    page.heading("Strategies")
    for result in results:
        page.need(0.35)
        page.paragraph(name_of(result), colour=INK)
        page.y -= 0.06
        page.paragraph(without_folders(_described(result.strategy)), indent=0.2)

    recipe = python_lines(results) if command is None else shell_lines(command)
    page.heading("To repeat the run", keep=min(len(recipe) * BODY * LEADING * POINT, 9))
    page.verbatim(recipe)
    return page


def _fact(page: Page, label: str, text: str) -> None:
    page.need(0.3)
    top = page.y
    page.paragraph(label)
    page.y = top
    page.paragraph(without_folders(text), colour=INK, indent=1.0)


def _described(rule: Rule) -> str:
    """Its summary line, and the value of every parameter."""
    values = ", ".join(f"{name}={rule.parameters[name].spell(value)}" for name, value in rule.values.items())
    # A user's docstring may say what they would not publish, so only logwealth's own are quoted.
    built_in = rule.definition.function.__module__.startswith("logwealth.")
    summary = rule.summary if built_in else "A strategy of the user's own."
    return f"{summary} With {values}." if values else summary
