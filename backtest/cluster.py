"""The executor that works on a Dask cluster."""

import logging
import time
import uuid
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin

from ..common import Executor, some
from .errors import BacktestError
from .executors import RECEIVED, pack, receive, work_on

_CONNECT_SECONDS = 10
_REPORT_SECONDS = 1


class _Delivery(WorkerPlugin):
    """The scheduler keeps this and hands it to each worker once, also to one that joins or restarts later."""

    def __init__(self, key: str, packed: bytes) -> None:
        self.key, self.packed = key, packed

    def setup(self, worker: Any) -> None:
        sent: dict[int, float] = {}

        def report(number: int, fraction: float) -> None:
            if (now := time.monotonic()) > sent.setdefault(number, now) + _REPORT_SECONDS:
                sent[number] = now
                worker.log_event(self.key, (number, fraction))

        receive(self.key, self.packed, report)

    def teardown(self, worker: Any) -> None:
        if received := RECEIVED.pop(self.key, None):
            received.task.cancel()  # Dask itself cannot stop what has begun.


class Cluster(Executor):
    crash = (KilledWorker,)

    def __init__(self, scheduler: Any) -> None:
        super().__init__()
        self._key = f"logwealth-{uuid.uuid4().hex}"
        self._scheduler, self._borrowed = scheduler, isinstance(scheduler, Client)
        self._futures: list[Any] = []
        self._fractions: dict[int, float] = {}

    def map(self, *arguments: Any, **options: Any) -> Any:
        self._client: Any = self._scheduler if self._borrowed else _connect(self._scheduler)
        try:
            if lacking := _lacking(self._client):
                raise BacktestError(f"logwealth is not installed on {some(lacking)}. Install it there.")
            if not (threads := sum(self._client.nthreads().values())):
                logging.getLogger("logwealth").warning("The cluster has no workers yet. Waiting for one.")
            yield from super().map(*arguments, **options | {"ahead": max(64, 4 * threads)})
        finally:
            if not self._borrowed:
                self._client.close()

    def _open(self, work: Callable[[Any], Any], batches: int) -> None:
        self._client.register_plugin(_Delivery(self._key, pack(work)), name=self._key)
        self._client.subscribe_topic(self._key, lambda event: self._fractions.update([event[1]]))

    def _submit(self, attempt: Callable[[int, Any], Any], number: int, batch: Any) -> Any:
        future = self._client.submit(work_on, self._key, number, batch, pure=False)
        # A future that is held keeps its result in a worker's memory.
        self._futures = [*(other for other in self._futures if not other.done()), future]
        return future

    def _elsewhere(self) -> dict[int, float]:
        return self._fractions.copy()

    def _halt(self) -> None:
        self._client.cancel(self._futures)

    def _close(self) -> None:
        if self._client.status == "running":
            self._halt()
            self._client.unsubscribe_topic(self._key)
            self._client.unregister_worker_plugin(self._key)


def _lacking(client: Any) -> list[str]:
    def installed() -> bool:  # A nested function is sent by value, and so runs without logwealth.
        return find_spec("logwealth") is not None

    found = {"the scheduler": client.run_on_scheduler(installed)} | client.run(installed)
    return [place for place, has in found.items() if not has]


def _connect(address: Any) -> Client:
    if not address:  # Dask would take that as a wish for a new cluster.
        raise BacktestError("The scheduler's address is empty. Give one such as tcp://127.0.0.1:8786.")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise BacktestError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
