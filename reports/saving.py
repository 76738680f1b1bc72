"""`save` and `plot`: a run, a sweep or forecasts become a report."""

import shlex
from collections.abc import Iterator, Sequence

import matplotlib
from matplotlib.figure import Figure

from ..backtest import Comparison, Sweep, Sweeps
from .comparison import comparison_pages
from .comparison import plot_paths as plot_paths
from .destination import Destination
from .exporting import Subject, subject_of
from .forecast import forecast_page
from .forecast import save_forecast as save_forecast
from .page import Heading, Page
from .pages import run_pages
from .rendering import picture, write
from .sensitivity import plot_sensitivity as plot_sensitivity
from .sensitivity import sensitivity_pages
from .sweep import save_sweep as save_sweep
from .sweep import sweep_page


def save(
    results: Subject,
    path: Destination,
    *,
    title: str | None = None,
    command: Sequence[str] | str | None = None,
) -> None:
    """Write the whole report as a PDF, or its first page as a PNG or SVG.

    title: stands above the finding on page one.
    command: the command that repeats a run, or its arguments. Without it the report gives the Python call.
    """
    write(pages_of(results, title, shlex.split(command) if isinstance(command, str) else command), path)


def plot(results: Subject, *, title: str | None = None) -> Figure:
    """Page one, as a figure of pyplot's: a notebook shows it, and so does `plt.show()`."""
    from matplotlib import pyplot

    page = next(pages_of(results, title))
    return picture(page, pyplot.figure(FigureClass=_ShownOnce, facecolor="white", layout="none"))


class _ShownOnce(Figure):
    def _repr_mimebundle_(self, **_: object) -> None:
        """A notebook shows the value of a cell, and then every figure that is still open."""
        from matplotlib import pyplot

        if "inline" in matplotlib.get_backend():
            pyplot.close(self)


def pages_of(
    results: Subject, title: str | None = None, command: Sequence[str] | None = None
) -> Iterator[Page]:
    """Each is worked out only when it is asked for."""
    subject = subject_of(results, "A report")
    if isinstance(subject, Sweep):
        pages = iter([sweep_page(subject)])
    elif isinstance(subject, Sweeps):
        pages = sensitivity_pages(subject)
    elif isinstance(subject, Comparison):
        pages = comparison_pages(subject)
    elif isinstance(subject, list):
        pages = iter([forecast_page(subject)])
    else:
        pages = run_pages(subject, command)
    first = next(pages)
    yield first._replace(title=title, blocks=[Heading(first.title), *first.blocks]) if title else first
    yield from pages
