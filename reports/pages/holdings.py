"""What each strategy held."""

from ...backtest import Results
from ..charts.allocation import plot_holdings, typical_largest
from ..formatting import percent_text
from ..page import ABOVE, BELOW, Page
from ..scales import NOTE
from ..words import contenders, footer_of, name_of

_ABOUT = "Holdings, as executed: the five assets of largest mean weight, from the bottom up, and the others."


def holdings_page(results: Results) -> Page:
    leader = contenders(results)[0]
    typical = percent_text(typical_largest(leader))
    title = f"In a typical round {name_of(leader, 2.2, results)} has {typical} in its largest holding"
    page = Page(title, _ABOUT, footer_of(results), topic="Holdings")
    height = min(page.room / min(len(results), 5) - (NOTE + ABOVE + BELOW) - 0.06, 2.2)
    for result in results:
        plot_holdings(result, page.axes(height, notes=1), results)
    return page
