"""Notes and progress, which go to standard error so that standard output holds results alone."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ..common import QUIET_SECONDS, Pace

LOG_LINE_SECONDS = 5.0


def note(text: str) -> None:
    with suppress(BrokenPipeError):  # A reader who has left must not stop the files from being written.
        print(text, file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def show_library_notes() -> Iterator[None]:
    """Print what the library logs, such as a retry or a first compilation."""
    logger, handler = logging.getLogger("logwealth"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """A callback `(label, fraction done)` for the library. Quick work shows nothing.

    A terminal gets a bar; a log file gets a line every few seconds, and then more rarely.
    """
    due = QUIET_SECONDS if sys.stderr.isatty() else LOG_LINE_SECONDS
    paces: dict[str, Pace] = {}
    bar: Any = None

    def show(label: str, fraction: float) -> None:
        nonlocal bar, due
        text = (paces.get(label) or paces.setdefault(label, Pace())).text(fraction)
        if (elapsed := time.monotonic() - began) < due:
            return
        if sys.stderr.isatty():
            bar = bar or stack.enter_context(_bar())
            bar.update(bar.task_ids[0], description=label, completed=fraction, pace=text)
        else:
            note(f"{label}: {text}")
            due = elapsed + max(LOG_LINE_SECONDS, elapsed / 10)

    with ExitStack() as stack:
        began = time.monotonic()
        yield show


def _bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[pace]}")
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    bar.add_task("", total=1, pace="")
    return bar
