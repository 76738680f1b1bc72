"""Drawdowns, returns by year, and the ratios."""

import math

from ...backtest import Results, risk_summary
from ..charts.risk import plot_drawdown, plot_years
from ..formatting import number_text, percent_text
from ..page import ABOVE, BELOW, Page
from ..scales import NOTE
from ..table import Table
from ..words import contenders, footer_of, name_of, pens_of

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
_ABOUT = (
    "Risk, net, with a risk-free rate of 0. Alpha and beta are to buy-and-hold; a t between -2 and 2 is "
    "within chance. Drawdowns share a scale and yearly returns do not. The first and last years may be "
    "partial."
)


def risk_page(results: Results) -> Page:
    summary, leader, pens = risk_summary(results), contenders(results)[0], pens_of(results)
    title = f"The deepest drawdown of {name_of(leader, 2.2, results)} is {percent_text(leader.max_drawdown)}"
    alpha, t = summary.loc[leader.name, ["alpha", "alpha_t"]]
    if math.isfinite(t):
        title += f"; its alpha is {percent_text(alpha)} a year (t = {number_text(t, 1)})"
    page = Page(title, _ABOUT, footer_of(results), topic="Risk")
    rows = [
        [name_of(result), *(text(figures[column]) for column, (_, text) in _COLUMNS.items())]
        for result, figures in zip(results, summary.to_dict("records"), strict=True)
    ]
    Table(["strategy", *(heading for heading, _ in _COLUMNS.values())], rows, pens).draw(page)
    deepest = max(0.01, *summary["max_drawdown"])
    height = min(max(page.room / len(results) - (NOTE + ABOVE + BELOW) - 0.01, 0.72), 1.6)
    for result in results:
        left, right = page.row(2, height, right=0.15, notes=1)
        plot_drawdown(result, left, results).set_ylim(bottom=-1.08 * deepest)
        plot_years(result, right, results).set_title("", loc="left")
    return page
