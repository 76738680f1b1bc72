"""A sweep on one page: what it earned without hindsight, its grid as a heat map, and whether it is luck."""

from ..backtest import Sweep
from . import sweep_text
from .charts.growth import plot_wealth
from .destination import Destination, check_destination
from .formatting import wealth_text
from .heat_maps import draw_heat_maps
from .page import Page, bind
from .privacy import without_folders
from .style import house_style
from .sweep_grids import grids_of
from .table import Table
from .words import footer_of, pens_of, setting_of
from .writing import write


def save_sweep(sweep: Sweep, path: Destination) -> None:
    """Write a sweep's report as a .pdf, .png or .svg file."""
    path = check_destination(path)
    with house_style():
        page = _page(sweep)
        write(bind([page], crop=path.suffix.lower() != ".pdf"), path, page.title)


def _page(sweep: Sweep) -> Page:
    best, walk, mixed, held = (wealth_text(result.final_log_wealth) for result in sweep.results)
    title = (
        f"The best setting ends with {best} in hindsight. Without it: walk-forward {walk}, "
        f"mixture {mixed}, buy-and-hold {held}"
    )
    subtitle = f"{setting_of(sweep.results)} {sweep_text.scope(sweep)}"
    page = Page(title, subtitle, footer_of(sweep.results, notes=True), whole=True)
    plot_wealth(sweep.results, page.axes(1.7))
    Table(("", *sweep_text.HEADINGS), sweep_text.earned_rows(sweep), pens_of(sweep.results)).draw(page)
    for text in sweep_text.earned_notes(sweep):
        page.paragraph(without_folders(text))

    page.heading("Final net wealth of the trials, in hindsight")
    marks = "A frame marks the best trial." + " A cross marks a failure." * bool(sweep.failures)
    page.paragraph(without_folders(" ".join([*sweep_text.spread_notes(sweep), marks])))
    draw_heat_maps(page, grids_of(sweep), sweep.buy_and_hold.final_log_wealth)

    page.heading(sweep_text.LUCK)
    Table(("", "figure", "reading"), sweep_text.luck_rows(sweep), left=(0, 2)).draw(page)
    page.paragraph(sweep_text.luck_note(sweep))
    return page
