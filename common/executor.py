"""Parallel work is a `map` over batches, which reports its progress and can be cancelled."""

import contextlib
import gc
import itertools
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from .progress import TICK_SECONDS, Cancelled, Task, current_task

Batch = TypeVar("Batch")
Outcome = TypeVar("Outcome")


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def without_collecting() -> Iterator[None]:
    """For work that makes a great many objects, which Python would search for garbage again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class Crashed(Exception):
    """The process that worked on a batch has died."""


# Starting threads takes a tenth of a small run, so those that have finished wait for the next.
_idle: defaultdict[int, list[ThreadPoolExecutor]] = defaultdict(list)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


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
        sizes: Sequence[float] | None = None,
        ahead: int | None = None,
        here: Callable[[Batch], bool] = lambda _: False,
        recover: Callable[[Batch, Callable[[Batch], Outcome]], Outcome] = lambda batch, alone: alone(batch),
    ) -> Iterator[Outcome]:
        """The outcome of each batch, in order. The first exception cancels the rest.

        sizes: how much work each batch is, for the fraction done. By default they are alike.
        ahead: how many batches may be under way or waiting to be taken.
        here: whether to work on a batch in the caller's thread. Plain Python gains nothing from threads and
            may not be safe in them, while compiled code there would not hear Ctrl-C.
        recover: the outcome of a batch that was under way when a process died. It is given a function that
            works on a batch with nothing else under way, and raises `Crashed` if that kills.
        """
        parent, whole, failures, k = current_task(), Task(), [], 0
        parent.parts[whole], whole.stop.value = whole, parent.stop.value
        futures: dict[int, Any] = {}
        sizes = sizes or [1] * len(batches)
        before = [0, *itertools.accumulate(sizes)]

        def fraction() -> float:
            taken, tasks = k, whole.parts.copy()
            done = self._elsewhere() | {number: task.fraction() for number, task in tasks.items()}
            done |= {number: 1.0 for number, future in futures.copy().items() if future.done()}
            under_way = sum(sizes[number] * done[number] for number in done if number >= taken)
            return min((before[taken] + under_way) / (before[-1] or 1), 1.0)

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
                future = futures.pop(number, None) or self._submit(attempt, number, batch)
                # A timeout on `result` that meets the start of Dask's fetch breaks its client for good.
                done = threading.Event()
                future.add_done_callback(lambda _: done.set())
                while not (future.done() or done.wait(TICK_SECONDS)):  # Windows hears Ctrl-C between waits.
                    if whole.stop.value:
                        raise Cancelled
                return future.result()
            except self.crash:
                self._halt()
                for other, lost in list(futures.items()):
                    if not lost.done() or lost.cancelled() or lost.exception():
                        del futures[other]
                raise Crashed from None

        self._open(work, len(batches))
        parent.fraction, self._finished = fraction, False
        try:
            coming = 0
            for k, batch in enumerate(batches):
                whole.parts.pop(k - 1, None)
                try:
                    while coming < min(k + (ahead or len(batches)), len(batches)):
                        if coming not in futures and not here(batches[coming]):
                            with contextlib.suppress(*self.crash):
                                futures[coming] = self._submit(attempt, coming, batches[coming])
                        coming += 1
                    yield attempt(k, batch) if here(batch) else outcome(k, batch)
                except Crashed:
                    coming = k + 1
                    yield recover(batch, partial(outcome, k))
            self._finished = True
        except Cancelled:
            if failures:  # This batch was called off because another failed.
                raise failures[0] from failures[0].__cause__
            raise
        finally:
            whole.cancel()
            parent.fraction = lambda: 1.0
            del parent.parts[whole]
            self._close()

    def _open(self, work: Callable[[Any], Any], batches: int) -> None:
        try:
            self._pool: Any = _idle[self.workers].pop()
        except IndexError:
            self._pool = ThreadPoolExecutor(self.workers)

    def _submit(self, attempt: Callable[[int, Any], Any], number: int, batch: Any) -> Any:
        """A future. Another process calls the `work` that `_open` sent it, instead of `attempt`."""
        return self._pool.submit(attempt, number, batch)

    def _elsewhere(self) -> dict[int, float]:
        """How far each batch is that another process has begun."""
        return {}

    def _halt(self) -> None:
        """Call off every batch. After a crash, more are submitted."""
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _close(self) -> None:
        if self._finished:
            _idle[self.workers].append(self._pool)
        else:
            self._halt()
