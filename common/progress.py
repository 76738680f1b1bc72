"""Work under way: how far it is, how long it still needs, and how to call it off."""

import bisect
import contextlib
import ctypes
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

Progress = Callable[[str, float], None]

TICK_SECONDS = 0.1
QUIET_SECONDS = 1.0
"""Work that is done by then shows no progress."""


class Cancelled(Exception):
    """The work was called off from another thread."""


class Task:
    """One piece of work under way. Compiled code polls `stop`, and whoever knows best sets `fraction`."""

    def __init__(self) -> None:
        self.stop = ctypes.c_bool()
        self.fraction: Callable[[], float] = float
        self.parts: dict[Any, Task] = {}

    def cancel(self) -> None:
        self.stop.value = True
        for part in list(self.parts.values()):
            part.cancel()

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Task] = ContextVar("task")


def current_task() -> Task:
    return _current.get(None) or Task()


@contextlib.contextmanager
def portion(start: float, end: float) -> Iterator[None]:
    """The block is one of several steps, and takes the current task from one fraction to another."""
    task = current_task()
    with aside() as step:
        task.fraction = lambda: start + (end - start) * step.fraction()
        yield
    task.fraction = lambda: end


@contextlib.contextmanager
def aside() -> Iterator[Task]:
    """The block can be called off with the current task, but does not count towards its fraction."""
    task, step = current_task(), Task()
    task.parts[step] = step
    step.stop.value = task.stop.value
    try:
        with step.current():
            yield step
    finally:
        del task.parts[step]


@contextlib.contextmanager
def reporting(label: str, progress: Progress | None) -> Iterator[None]:
    """Call `progress` ten times a second with how far the block is, which never goes back.

    If `progress` raises, the work is called off and the block raises that. A notebook is shown a bar unasked.
    """
    task, finished, raised = current_task(), threading.Event(), []

    def tick(progress: Progress) -> None:
        most = 0.0
        try:
            while not finished.wait(TICK_SECONDS):
                progress(label, most := max(most, task.fraction()))
        except BaseException as error:
            raised.append(error)
            task.cancel()

    with contextlib.ExitStack() as stack:
        if not progress and "ipykernel" in sys.modules and _current.get(None) is None:
            progress = stack.enter_context(_notebook_bar())
        if progress:
            ticker = threading.Thread(target=tick, args=[progress], daemon=True)
            ticker.start()
            stack.callback(ticker.join)
            stack.callback(finished.set)
        try:
            with task.current():
                yield
        except Cancelled:
            if not raised:
                raise
    if raised:
        raise raised[0]


class Pace:
    """Turns the fractions that work reports into words, with the time left."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._began = clock, clock()
        self._seen = [(0.0, 0.0)]

    @property
    def elapsed(self) -> float:
        return self._clock() - self._began

    def text(self, fraction: float) -> str:
        now = self.elapsed
        self._seen.append((now, fraction))
        if not fraction:
            return f"{_duration(now)} so far"
        done = f"{min(max(fraction, 0.001), 0.999):.1%}"
        # The latest third gives the pace, since compiling and quick strategies come first and mislead.
        latest = self._seen[max(bisect.bisect(self._seen, (now * 2 / 3, 1.0)) - 1, 0) :]
        then, before = latest[0]
        if not any(before < between < fraction for _, between in latest):  # One step alone gives no pace.
            return f"{done}, {_duration(now)} so far"
        return f"{done}, about {_duration((1 - fraction) * (now - then) / (fraction - before))} left"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


@contextlib.contextmanager
def _notebook_bar() -> Iterator[Progress | None]:
    from IPython import get_ipython  # pyright: ignore[reportPrivateImportUsage]
    from IPython.display import display

    pace, due = Pace(), QUIET_SECONDS
    bar: Any = None

    def show(label: str, fraction: float) -> None:
        nonlocal bar, due
        text = f"{label}: {pace.text(fraction)}"
        if pace.elapsed >= due:
            due = pace.elapsed + 0.5
            shown = {"text/plain": text, "text/html": f'<progress value="{fraction:.3f}"></progress> {text}'}
            if bar:
                bar.update(shown, raw=True)
            else:
                bar = display(shown, raw=True, display_id=True)

    try:
        yield show if hasattr(get_ipython(), "kernel") else None
    finally:
        if bar:
            bar.update({"text/plain": ""}, raw=True)
