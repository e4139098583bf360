"""joblib's Dask backend, made to survive a lost worker and to fail where it would wait for ever."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import cloudpickle
from joblib._dask import DaskDistributedBackend

from sdpkit._jobs.cluster import worker


class ClusterError(Exception):
    """The cluster failed, and not a job. The argument is the cause."""


class Backend(DaskDistributedBackend):
    """While entered, it fails all batches if the cluster has no worker for `timeout` seconds."""

    def __init__(self, client: Any, timeout: float) -> None:
        super().__init__(client=client, wait_for_workers_timeout=0)
        self._timeout, self._ended = timeout, threading.Event()
        self._waiting: set[Future[Any]] = set()

    def __enter__(self) -> "Backend":
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._ended.set()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(2, super().effective_n_jobs(n_jobs))  # with 1, joblib would stay in this process

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        # As bytes, the inputs stay with the scheduler. Scattered, they would die with a worker.
        try:
            call: Any = worker.work, (worker.installation(), cloudpickle.dumps(func.items)), {}
            future = super().submit(SimpleNamespace(items=[call]), lambda _: None)
        except Exception as error:
            future = Future()
            future.set_exception(error)
        self._waiting.add(future)
        future.add_done_callback(self._waiting.discard)
        future.add_done_callback(callback)  # joblib's own is not called when Dask gives up
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> list[Any]:
        if error := future.exception():
            raise ClusterError(error)
        if isinstance(outcome := future.result(), CancelledError):
            raise ClusterError("it lost its scheduler")
        (results,) = super().retrieve_result_callback(outcome)
        return results

    def _watch(self) -> None:
        while not self._ended.wait(1):
            try:
                self.client.wait_for_workers(1, timeout=self._timeout)
            except Exception:
                lost = ConnectionError("it lost its scheduler or all its workers")
                for future in self._waiting.copy():
                    with suppress(InvalidStateError):
                        future.set_exception(lost)
