"""Run jobs on a Dask cluster. Dask is an optional extra, and is imported only when it is used."""

import logging
import os
import pickle
import platform
import queue
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from itertools import islice
from typing import Any

from sdpkit._jobs import provenance
from sdpkit.errors import UsageError

VARIABLE = "SDPKIT_SCHEDULER"
SCHEDULER_TIMEOUT = 10  # seconds
WORKER_TIMEOUT = 30  # seconds for which a cluster may have no worker
# A job seeds numpy, catches warnings and limits BLAS for its whole process, so threads take turns.
_TURN = threading.Lock()


def address() -> str:
    """Return the address of the scheduler to use, or nothing for a local run."""
    return os.environ.get(VARIABLE, "")


def check(address: str) -> None:
    """Refuse a cluster that does not answer, or whose workers could give other numbers."""
    with _connect(address) as client:
        for outcome in client.run(_check_worker, _installation(), on_error="return").values():
            if outcome is not None and not isinstance(outcome, OSError):  # one that left is no harm
                raise outcome


def run(address: str, calls: Iterable[Callable[[], Any]]) -> Generator[Any, None, None]:
    """Yield the result of each call as it finishes."""
    with _connect(address) as client:
        import cloudpickle

        waiting, running, finished = iter(calls), 0, queue.SimpleQueue[Any]()
        while True:
            # A few calls ahead of the workers, so that the scheduler never holds every table.
            for call in islice(waiting, max(0, 4 * sum(client.nthreads().values()) + 4 - running)):
                future = client.submit(_work, _installation(), cloudpickle.dumps(call), pure=False)
                future.add_done_callback(finished.put)
                running += 1
            if not running:
                return
            try:
                future, running = finished.get(timeout=1), running - 1
            except queue.Empty:
                _wait_for_a_worker(client)
            else:
                yield future.result()


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    """Yield a client. What matters among Dask's logs, warnings and errors becomes one error."""
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "A scheduler needs Dask. In sdpkit's folder, run: pip install '.[cluster]'"
        ) from None
    quiet = distributed.utils.silence_logging_cmgr(logging.CRITICAL + 1)
    with quiet, warnings.catch_warnings(action="ignore"):
        try:
            client = distributed.Client(address, timeout=SCHEDULER_TIMEOUT, set_as_default=False)
        except Exception as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            _wait_for_a_worker(client)
            yield client
        except UsageError:
            raise
        except Exception as error:
            cause = " ".join(str(error).split()).rstrip(".") or "it lost its scheduler"
            hint = " Install the same sdpkit on the scheduler and on each worker."
            hint *= isinstance(error, ImportError)
            raise UsageError(f"The cluster at {address} failed: {cause}.{hint}") from None
        finally:
            client.close()


def _wait_for_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
    except TimeoutError:
        raise TimeoutError(f"it had no worker for {WORKER_TIMEOUT} s") from None


@cache
def _installation() -> dict[str, str]:
    """Return what must be equal on two machines for them to give the same numbers."""
    compared = [*provenance.NUMERICAL, "dask", "distributed", "joblib", "sdpkit"]
    return {
        "Python": platform.python_version().rpartition(".")[0],
        **{name: metadata.version(name) for name in compared},
        "sdpkit's source": provenance.computing_hash()[:12],
    }


def _check_worker(expected: dict[str, str]) -> None:
    here, name = _installation(), f"A worker on {platform.node()}"
    if not provenance.code_is_as_imported():
        raise UsageError(f"{name} started before sdpkit or a library changed. Restart it.")
    if other := [f"{k} {here.get(k)} (here {v})" for k, v in expected.items() if here.get(k) != v]:
        raise UsageError(
            f"{name} has other versions: {', '.join(other)}. Install the same, and restart it."
        )


def _work(expected: dict[str, str], call: bytes) -> Any:
    """Run a pickled call. Each checks its worker, because workers can join at any time."""
    _check_worker(expected)
    with _TURN:
        try:
            function = pickle.loads(call)
        except ImportError as error:
            raise UsageError(
                f"A worker on {platform.node()} lacks code that a method uses: {error}."
            ) from None
        return function()
