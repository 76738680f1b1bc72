"""Parallel work is a `map` over batches, which reports its progress and can be cancelled."""

import contextlib
import ctypes
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

Batch = TypeVar("Batch")
Outcome = TypeVar("Outcome")
Progress = Callable[[str, float], None]

_TICK_SECONDS = 0.1


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Cancelled(Exception):
    """The work was called off from another thread."""


class Crashed(Exception):
    """The process that worked on a batch has died."""


class Task:
    """One piece of work under way. Compiled code polls `stop`, and whoever knows best sets `fraction`."""

    def __init__(self) -> None:
        self.stop = ctypes.c_bool()
        self.fraction: Callable[[], float] = float
        self.parts: dict[object, Task] = {}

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
def reporting(label: str, progress: Progress | None) -> Iterator[None]:
    """Call `progress` ten times a second with how far the block is, which never goes back.

    If `progress` raises, the work is called off and the block raises that.
    """
    task, finished, raised = current_task(), threading.Event(), []

    def tick() -> None:
        most = 0.0
        try:
            while progress and not finished.wait(_TICK_SECONDS):
                progress(label, most := max(most, task.fraction()))
        except BaseException as error:
            raised.append(error)
            task.cancel()

    ticker = threading.Thread(target=tick, daemon=True)
    if progress:
        ticker.start()
    try:
        with task.current():
            yield
    finally:
        finished.set()
        if progress:
            ticker.join()
        if raised:
            raise raised[0] from None


class Executor:
    """Works in threads, which suits compiled code and waiting. Subclasses work in other processes."""

    crash: tuple[type[BaseException], ...] = ()
    """What a future raises when its process has died."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or cores()

    def map(
        self,
        work: Callable[[Batch], Outcome],
        batches: Sequence[Batch],
        *,
        ahead: int | None = None,
        here: Callable[[Batch], bool] = lambda _: False,
        recover: Callable[[Batch, Callable[[Batch], Outcome]], Outcome] = lambda batch, alone: alone(batch),
    ) -> Iterator[Outcome]:
        """The outcome of each batch, in order. The first exception cancels the rest.

        ahead: how many batches may be under way or waiting to be taken.
        here: whether to work on a batch in the caller's thread. Plain Python gains nothing from threads and
            may not be safe in them, while compiled code there would not hear Ctrl-C.
        recover: the outcome of a batch that was under way when a process died. It is given a function that
            works on a batch with nothing else under way, and raises `Crashed` if that kills.
        """
        parent, whole, failures, k = current_task(), Task(), [], 0
        parent.parts[whole], whole.stop.value = whole, parent.stop.value
        parent.fraction = lambda: (
            (k + sum(task.fraction() for task in list(whole.parts.values()))) / max(len(batches), 1)
        )
        futures: dict[int, Any] = {}

        def attempt(number: int, batch: Batch) -> Outcome:
            task = whole.parts[number] = Task()
            try:
                if whole.stop.value:
                    raise Cancelled
                with task.current():
                    return work(batch)
            except Exception as error:
                failures.extend([] if isinstance(error, Cancelled) else [error])
                whole.cancel()
                raise
            finally:
                task.fraction = lambda: 1.0

        def outcome(number: int, batch: Batch) -> Outcome:
            try:
                future = futures.pop(number, None) or self._submit(partial(attempt, number), batch)
                while not whole.stop.value:  # Windows delivers Ctrl-C only between waits.
                    with contextlib.suppress(TimeoutError):
                        return future.result(_TICK_SECONDS)
                    if future.done():
                        return future.result()
                raise Cancelled
            except self.crash:
                self._halt()
                for other, lost in list(futures.items()):
                    if not lost.done() or lost.cancelled() or lost.exception():
                        del futures[other]
                raise Crashed from None

        self._open(work)
        try:
            coming = 0
            for k, batch in enumerate(batches):
                whole.parts.pop(k - 1, None)
                try:
                    while coming < min(k + (ahead or len(batches)), len(batches)):
                        if coming not in futures and not here(batches[coming]):
                            with contextlib.suppress(*self.crash):
                                futures[coming] = self._submit(partial(attempt, coming), batches[coming])
                        coming += 1
                    yield attempt(k, batch) if here(batch) else outcome(k, batch)
                except Crashed:
                    coming = k + 1
                    yield recover(batch, partial(outcome, k))
        except Cancelled:
            if failures:  # This batch was called off because another failed.
                raise failures[0] from failures[0].__cause__
            raise
        finally:
            whole.cancel()
            del parent.parts[whole]
            self._close()

    def _open(self, work: Callable[[Any], Any]) -> None:
        self._pool: Any = ThreadPoolExecutor(self.workers)

    def _submit(self, attempt: Callable[[Any], Any], batch: Any) -> Any:
        """A future. Another process calls the `work` that `_open` sent it, instead of `attempt`."""
        return self._pool.submit(attempt, batch)

    def _halt(self) -> None:
        """Call off every batch. After a crash, more are submitted."""
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _close(self) -> None:
        self._halt()
