"""`save`: a run, a sweep or forecasts become a report."""

import shlex
from collections.abc import Sequence

from ..backtest import Sweep
from .destination import Destination
from .exporting import Subject, subject_of
from .forecast import save_forecast
from .pages import pages_of
from .rendering import write
from .sweep import save_sweep


def save(results: Subject, path: Destination, *, command: Sequence[str] | str | None = None) -> None:
    """Write the whole report as a PDF, or its first page as a PNG or SVG.

    command: the command that repeats a run, or its arguments. Without it the report gives the Python call.
    """
    subject = subject_of(results, "save")
    if isinstance(subject, Sweep):
        save_sweep(subject, path)
    elif isinstance(subject, list):
        save_forecast(subject, path)
    else:
        write(pages_of(subject, shlex.split(command) if isinstance(command, str) else command), path)
