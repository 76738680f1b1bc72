"""Does it survive trading?"""

from ...backtest import Results, held_log_wealth
from ..charts.trading import plot_costs, plot_delay, plot_turnover
from ..formatting import number_text, wealth_text
from ..lines import LABEL_HEIGHT
from ..page import ABOVE, BELOW, Page
from ..scales import NOTE
from ..stress import fate, fragile, lateness, stress, stress_cost
from ..style import SMALL
from ..table import Alarm, Table
from ..words import contenders, footer_of, name_of, pens_of

_ABOUT = (
    "Does it survive trading? The same decisions, executed later or at another cost. Nothing is decided "
    "again, so a strategy that looks at costs might do better than is shown."
)


def trading_page(results: Results) -> Page:
    subject = next(iter(fragile(results)), None) or stress(contenders(results)[0], results)
    page = Page(fate(subject, results), _ABOUT, footer_of(results), topic="Does it survive trading?")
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
    Table(headings, rows, pens_of(results)).draw(page)
    held = wealth_text(held_log_wealth(results[0]))
    page.paragraph(
        "Bold: under half the wealth as run. Break-even: the cost at which the lead over "
        f"buy-and-hold is gone (- if there is none). Buy-and-hold ends with {held}.",
        SMALL,
    )
    spare = page.room - 3 * (ABOVE + BELOW) - NOTE - 0.01
    least = max(1.2, (len(contenders(results)) + 1) * LABEL_HEIGHT)
    minor = max(0.28 * spare, least)
    plot_costs(results, page.axes(max(spare - 2 * minor, minor), notes=1))
    plot_delay(results, page.axes(minor))
    plot_turnover(results, page.axes(minor))
    return page
