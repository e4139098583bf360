"""Run independent pieces of work in parallel, skipping those that are already in the cache."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import cache as once
from functools import partial
from typing import Any, NamedTuple

import psutil
from joblib import Parallel, delayed
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from sdpkit._jobs import cluster
from sdpkit._jobs.cache import Cache

BAR = "{desc}: {percentage:3.0f}% |{bar:20}| {elapsed} so far, about {remaining} left"


class Job(NamedTuple):
    """Items that are computed in one call, because they share an input. Each is cached alone."""

    shared: Any
    items: Sequence[Any]


def run_jobs(
    function: Callable[[Any, list[Any]], list[Any]],
    jobs: Sequence[Job],
    *,
    n_jobs: int,
    cache: bool,
    label: str,
) -> list[list[Any]]:
    """Return `function(shared, items)`, one result per item, for each job in order.

    The jobs run on `n_jobs` processes, or on the cluster that `SDPKIT_SCHEDULER` names. Only this
    process reads and writes the cache. It stores jobs as they end, so an interrupted run resumes.
    A result that is an exception is raised, once the others of its job are stored.
    """
    settings = get_config()  # scikit-learn's, which a worker does not inherit
    store = Cache((function, settings), cache)
    keys = [[store.key(job.shared, item) for item in job.items] for job in jobs]
    results: dict[Any, Any] = {}
    calls = []
    for job, own in zip(jobs, keys, strict=True):
        # An item that an earlier job has too is computed once, with or without the cache.
        new = {key: item for key, item in zip(own, job.items, strict=True) if key not in results}
        results |= {key: store.get(key) for key in new}
        if missing := {key: item for key, item in new.items() if results[key] is None}:
            calls.append(partial(_call, settings, function, job.shared, missing))
    try:
        with closing(_finished(calls, n_jobs)) as finished:
            for values, seconds in _with_bar(finished, len(calls), label):
                errors = [values.pop(k) for k in list(values) if isinstance(values[k], Exception)]
                results |= values
                store.put(values, seconds)
                if errors:
                    raise errors[0]
    finally:
        store.save()
    return [[results[key] for key in own] for own in keys]


def _finished(calls: list[Any], n_jobs: int) -> Generator[Any, None, None]:
    if calls and (address := cluster.address()):
        return cluster.run(address, calls)
    # joblib replaces a worker that has grown by 300 MB. Nothing is lost, and large tables do that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    warnings.filterwarnings("ignore", ".* You could benefit from adjusting")  # after a failure
    return Parallel(
        n_jobs if len(calls) > 1 else 1,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,  # batches sized on quick folds would leave workers idle behind slow ones
        max_nbytes=None,  # tables go by pipe, as a killed run would leave files in shared memory
        initializer=_end_with_parent,
        initargs=(os.getpid(),),
    )(delayed(call)() for call in calls)


def _with_bar(finished: Any, total: int, label: str) -> Generator[Any, None, None]:
    """Show progress on a terminal, or in a notebook, where stderr would be a red box."""
    in_notebook = "ipykernel" in sys.modules
    stream, hidden = (sys.stdout, not total) if in_notebook else (sys.stderr, not total or None)
    looks = {"leave": False, "mininterval": 0.5, "bar_format": BAR}
    yield from tqdm(finished, label, total, file=stream, disable=hidden, **looks)
    stream.flush()


def _end_with_parent(parent: int) -> None:
    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_thread_pools = once(ThreadpoolController)


def _call(
    settings: dict[str, Any], function: Callable[..., list[Any]], shared: Any, items: dict[Any, Any]
) -> tuple[dict[Any, Any], float]:
    started = time.monotonic()
    # BLAS rounds differently with more threads, so one thread gives every worker count one answer.
    with _thread_pools().limit(limits=1), config_context(**settings):
        values = function(shared, list(items.values()))
    return dict(zip(items, values, strict=True)), time.monotonic() - started
