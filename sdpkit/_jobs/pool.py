"""Run independent pieces of work in parallel, skipping those that are already in the cache."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cache as once
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from sdpkit._jobs import cluster
from sdpkit._jobs.cache import Cache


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
    unit: str,
) -> list[list[Any]]:
    """Return `function(shared, items)`, one result per item, for each job in order.

    The jobs run on `n_jobs` processes, or on the cluster that `SDPKIT_SCHEDULER` names. Only this
    process reads and writes the cache. It stores jobs as they end, so an interrupted run resumes.
    """
    settings = get_config()  # scikit-learn's, which a worker does not inherit
    store = Cache((function, settings), cache)
    results = [[store.get(job.shared, item) for item in job.items] for job in jobs]
    gaps = {i: [j for j, r in enumerate(row) if r is None] for i, row in enumerate(results)}
    calls = [
        delayed(_call)(i, settings, function, jobs[i].shared, [jobs[i].items[j] for j in missing])
        for i, missing in gaps.items()
        if missing
    ]
    if not calls:
        return results
    try:
        with closing(_finished(calls, n_jobs)) as finished:
            bar = tqdm(finished, total=len(calls), unit=unit, leave=False, delay=1, mininterval=1)
            for i, values, seconds in bar:
                for j, value in zip(gaps[i], values, strict=True):
                    results[i][j] = value
                new = [(jobs[i].items[j], results[i][j]) for j in gaps[i]]
                store.put(jobs[i].shared, new, seconds)
    finally:
        store.save()
    return results


def _finished(calls: list[Any], n_jobs: int) -> Generator[Any, None, None]:
    if address := cluster.address():
        return cluster.run(address, calls)
    # joblib replaces a worker that has grown by 300 MB. Nothing is lost, and large tables do that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    return Parallel(
        n_jobs if len(calls) > 1 else 1,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,  # batches sized on quick folds would leave workers idle behind slow ones
        max_nbytes=None,  # tables go by pipe, as a killed run would leave files in shared memory
        initializer=_end_with_parent,
        initargs=(os.getpid(),),
    )(calls)


def _end_with_parent(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()


_thread_pools = once(ThreadpoolController)


def _call(
    index: int, settings: dict[str, Any], function: Callable[..., list[Any]], *arguments: Any
) -> tuple[int, list[Any], float]:
    started = time.monotonic()
    # BLAS rounds differently with more threads, so one thread gives every worker count one answer.
    with _thread_pools().limit(limits=1), config_context(**settings):
        return index, function(*arguments), time.monotonic() - started
