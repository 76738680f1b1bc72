"""The pages of a run's report, in order. The first stands alone, and one with nothing to say is left out."""

from collections.abc import Iterator, Sequence

from ...backtest import Results
from ..labels import footer_of
from ..page import Page
from .account import account_page, trading_page
from .finding import finding_page
from .holdings import holdings_page
from .performance import returns_page, risk_page
from .provenance import provenance_page
from .regret import regret_page


def run_pages(run: Results, command: Sequence[str] | None = None) -> Iterator[Page]:
    results = run.with_benchmark
    yield finding_page(results)._replace(footer=footer_of(results, notes=True))
    topics = [returns_page, risk_page, holdings_page, account_page, trading_page]
    topics.insert(len(topics) if run.benchmark else 0, regret_page)
    for page in *(topic(results) for topic in topics), provenance_page(run, command):
        if page:
            yield page._replace(footer=footer_of(results))
