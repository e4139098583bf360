"""Run independent pieces of work in parallel, skipping those that are already in the cache."""

from collections.abc import Callable, Sequence
from functools import cache as once
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from sdpkit.evaluation.cache import Cache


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

    Only this process reads and writes the cache. It stores each job as it ends, so an interrupted
    run resumes.
    """
    store = Cache(cache)
    keys = []
    for job in jobs:
        shared = store.key(function, job.shared) if job.items else None
        keys.append([shared and store.key(shared, item) for item in job.items])
    results = [[store.get(key) for key in job_keys] for job_keys in keys]
    gaps = {i: [j for j, r in enumerate(row) if r is None] for i, row in enumerate(results)}
    calls = [
        delayed(_call)(i, function, jobs[i].shared, [jobs[i].items[j] for j in missing])
        for i, missing in gaps.items()
        if missing
    ]
    finished = Parallel(n_jobs if len(calls) > 1 else 1, return_as="generator_unordered")(calls)
    for i, values in tqdm(finished, total=len(calls), unit=unit, leave=False, delay=1):
        for j, value in zip(gaps[i], values, strict=True):
            results[i][j] = value
        store.put({keys[i][j]: results[i][j] for j in gaps[i]})
    return results


_thread_pools = once(ThreadpoolController)


def _call(index: int, function: Callable[..., list[Any]], *arguments: Any) -> tuple[int, list[Any]]:
    # BLAS rounds differently with more threads, so one thread gives every worker count one answer.
    with _thread_pools().limit(limits=1):
        return index, function(*arguments)
