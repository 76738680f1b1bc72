"""Which executor plays: threads for compiled strategies, processes for plain ones, or a Dask cluster."""

import contextlib
import gc
import importlib.util
import io
import logging
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from functools import cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..common import Cancelled, Executor, LogwealthError, Task, cores, for_this_reader, option, reporting
from ..strategies import Rule
from ..strategies.core import Definition
from ..strategies.maths import is_ours
from .errors import BacktestError

Outcome = TypeVar("Outcome")

# A cluster's workers have threads, and plain Python may not be safe in them: it may seed a global generator.
_ONE_AT_A_TIME = threading.RLock()
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def executor_for(compiled: bool, batches: int, workers: int | None, scheduler: Any) -> Executor:
    if scheduler is not None:
        if workers is not None:
            raise BacktestError(
                f"{option('workers')} counts this machine's cores. Leave it out with {option('scheduler')}."
            )
        if not importlib.util.find_spec("distributed"):
            raise BacktestError(
                f"{option('scheduler')} needs Dask. Install it with: pip install 'logwealth[cluster]'"
            )
        from .cluster import Cluster

        return Cluster(scheduler)
    if not (workers is None or (isinstance(workers, Integral) and workers >= 1)):
        raise BacktestError(f"{option('workers')} must be a whole number, 1 or more; not {workers!r}.")
    workers = min(int(workers or cores()), batches)
    return Executor(workers) if compiled else Processes(workers) if workers > 1 else InProcess(1)


def each_alone(
    play: Callable[[int], Outcome], batch: range, rule: Callable[[int], Rule]
) -> Iterator[Outcome | str]:
    """The outcome of each of a batch's games, or why it failed."""

    def attempt(game: int) -> Outcome | str:
        try:
            with contextlib.nullcontext() if rule(game).compiled else _ONE_AT_A_TIME:
                return play(game)
        except Cancelled:
            raise
        except Exception as error:
            return str(error) if isinstance(error, LogwealthError) else f"{rule(game)} failed: {error!r}"

    return InProcess(1).map(attempt, batch)


def crashed(rule: Rule) -> str:
    return f"{rule} failed: its process crashed, or ran out of memory."


def report_failures(failures: list[str], games: int, noun: str) -> None:
    """Some failures are worth a warning. Only if nothing else is left are they an error."""
    if len(failures) == games:
        raise BacktestError(f"Every {noun} failed. The first: {failures[0]}")
    if failures:
        message = f"{len(failures):,} of {games:,} {noun}s failed and were left out. The first: {failures[0]}"
        logging.getLogger("logwealth").warning("%s", message)


class InProcess(Executor):
    """Works in the caller's thread, where a debugger can follow a strategy."""

    def map(self, *arguments: Any, **options: Any) -> Any:
        return super().map(*arguments, **options, here=lambda _: True)


class Processes(Executor):
    """For plain Python. Unlike the standard library's, loky's processes do not run the user's script again.

    Each map starts its own, since older ones would hold older versions of the user's modules.
    """

    crash = (BrokenExecutor,)

    def _open(self, work: Callable[[Any], Any], batches: int) -> None:
        self._packed, self._pool = pack(work), None
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._fractions = np.memmap(f"{self._folder.name}/progress", float, "w+", shape=batches)

    def _submit(self, attempt: Callable[[int, Any], Any], number: int, batch: Any) -> Any:
        from loky import ProcessPoolExecutor

        report = partial(_report, self._fractions.filename)
        self._pool = self._pool or ProcessPoolExecutor(
            self.workers, initializer=_start, initargs=(os.getpid(), self._packed, report), env=_ONE_THREAD
        )
        return self._pool.submit(work_on, "", number, batch)

    def _elsewhere(self) -> dict[int, float]:
        return {int(number): float(self._fractions[number]) for number in np.flatnonzero(self._fractions)}

    def _halt(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
            self._pool = None
            gc.collect()  # Frees its semaphores, which an abrupt exit after Ctrl-C would report as leaked.

    def _close(self) -> None:
        self._halt()
        self._folder.cleanup()


def _start(caller: int, packed: bytes, report: Callable[[int, float], None]) -> None:
    """A worker leaves Ctrl-C to its caller, and ends with it, however abruptly that ends."""

    def watch() -> None:
        while os.getppid() == caller or os.name == "nt":
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    receive("", packed, report)


def _report(file: Any, number: int, fraction: float) -> None:
    np.memmap(file, float, "r+")[number] = fraction


def pack(work: Callable[[Any], Any]) -> bytes:
    """A strategy from the user's own module goes by value: importing it anew would lose changed globals."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if isinstance(obj, Definition) and not is_ours(obj.function):
                module: Any = sys.modules.get(obj.function.__module__)
                file = getattr(module, "__file__", None)
                own = file and not {"site-packages", "dist-packages"} & set(Path(file).parts)
                if own and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                    cloudpickle.register_pickle_by_value(module)
                    undo.callback(cloudpickle.unregister_pickle_by_value, module)
            return super().reducer_override(obj)

    try:
        with contextlib.ExitStack() as undo, io.BytesIO() as packed:
            Pickler(packed).dump(for_this_reader(work))
            return packed.getvalue()
    except (TypeError, pickle.PicklingError) as error:
        raise BacktestError(
            f"A strategy uses something that cannot be sent to another process: {error}. "
            f"Create that inside the strategy's function, or stay in this process "
            f"with {option('workers', 1)}."
        ) from error


class _Received:
    """Work in another process. It is unpickled by the first batch, whose caller hears if that fails."""

    def __init__(self, packed: bytes, report: Callable[[int, float], None]) -> None:
        self._packed, self.report = packed, report
        self.task = Task()
        """Its parts are the batches under way."""

    @cached_property
    def work(self) -> Callable[[Any], Any]:
        try:
            return pickle.loads(self._packed)
        except ImportError as error:
            raise BacktestError(
                f"A worker cannot import what a strategy needs: {error}. Install that on the workers, "
                "or put the strategy in a plugin file, which is sent to them."
            ) from error


RECEIVED: dict[str, _Received] = {}


def receive(key: str, packed: bytes, report: Callable[[int, float], None]) -> None:
    """`report` tells the caller how far a batch is."""
    RECEIVED[key] = _Received(packed, report)


def work_on(key: str, number: int, batch: Any) -> Any:
    received = RECEIVED[key]
    task = received.task.parts[number] = Task()
    try:
        with task.current(), reporting("", lambda _, done: received.report(number, done)):
            return received.work(batch)
    finally:
        received.task.parts.pop(number, None)
