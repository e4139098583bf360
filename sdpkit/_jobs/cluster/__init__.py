"""Run jobs on a Dask cluster. Dask is an optional extra, and is imported only when it is used."""

import logging
import os
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

from sdpkit._jobs.cluster import worker
from sdpkit.errors import UsageError

VARIABLE = "SDPKIT_SCHEDULER"
SCHEDULER_TIMEOUT = 10  # seconds
WORKER_TIMEOUT = 30  # seconds for which a cluster may have no worker


def address() -> str:
    """Return the address of the scheduler to use, or nothing for a local run."""
    return os.environ.get(VARIABLE, "")


def check(address: str) -> None:
    """Refuse a cluster that does not answer, or whose workers could give other numbers."""
    with _connect(address) as client:
        outcomes = client.run(worker.check, worker.installation(), on_error="return")
    for outcome in outcomes.values():
        if isinstance(outcome, UsageError):
            raise outcome
        if outcome is not None and not isinstance(outcome, OSError):  # one that left does no harm
            raise _failure(address, outcome)


def run(address: str, calls: list[Any]) -> Generator[Any, None, None]:
    """Yield the results of joblib's delayed calls as they finish."""
    from joblib import Parallel

    with _connect(address) as client:
        from sdpkit._jobs.cluster.backend import Backend, ClusterError

        try:
            with Backend(client, WORKER_TIMEOUT) as backend:
                yield from Parallel(-1, backend=backend, return_as="generator_unordered")(calls)
        except ClusterError as error:
            raise _failure(address, error.args[0]) from None


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        import dask
        import distributed
    except ImportError:
        raise UsageError(
            "A scheduler needs Dask. In sdpkit's folder, run: pip install '.[cluster]'"
        ) from None
    # What matters among Dask's logs and warnings is raised here as one error.
    with (
        distributed.utils.silence_logging_cmgr(logging.CRITICAL + 1),
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}),
    ):
        try:
            with warnings.catch_warnings(action="ignore"):
                client = distributed.Client(
                    address, timeout=SCHEDULER_TIMEOUT, set_as_default=False
                )
        except Exception as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            try:
                client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
            except TimeoutError:
                raise _failure(address, f"it had no worker for {WORKER_TIMEOUT} s") from None
            yield client
        finally:
            client.close()


def _failure(address: str, cause: object) -> UsageError:
    if isinstance(cause, ImportError):
        cause = f"{cause}. Install the same sdpkit on the scheduler and on each worker"
    summary = " ".join(str(cause).split()).rstrip(".")
    return UsageError(f"The cluster at {address} failed: {summary}.")
