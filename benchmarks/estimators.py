"""CPU seconds and peak memory of every public estimator on a small, a long and a wide table.

Each is fitted on all rows with its defaults and then scores them, in a process of its own that is
capped in memory and time. Memory is what that adds to the process. The semi-supervised learners
see a tenth of the labels. Name estimators as arguments to run only those, and on a huge table too.
Needs Linux.
"""

import multiprocessing
import resource
import sys
import time
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import statsmodels.api as sm
from sklearn.base import BaseEstimator, clone
from threadpoolctl import threadpool_limits

import sdpkit
from sdpkit import models, reducers, samplers, semisupervised

MEMORY, SECONDS = 4 * 2**30, 300
Table = tuple[np.ndarray, np.ndarray]


def estimators() -> dict[str, Any]:
    packages = reducers, models, samplers, semisupervised
    public = {name: each for package in packages for name, each in vars(package).items()}
    kinds = {name: each for name, each in public.items() if isinstance(each, type)}
    del kinds["Annotate"], kinds["PickAnnotated"]  # they pass a table of their own
    found = {name: kind() for name, kind in kinds.items() if issubclass(kind, BaseEstimator)}
    found["Size"].set_params(metric=0)
    found["Spreading"].set_params(kernel="knn")
    for each in found.values():
        if each.get_params().get("random_state", 0) is None:
            each.set_params(random_state=0)
    return found


def wide(rows: int = 2000, metrics: int = 600) -> Table:
    """Return skewed counts that share 30 traits, of which five bring defects."""
    random = np.random.default_rng(0)
    traits = random.normal(size=(rows, 30))
    logs = traits @ random.normal(0, 0.15, (30, metrics)) + random.normal(0, 0.5, (rows, metrics))
    risk = 0.7 * traits[:, :5].sum(axis=1) + random.logistic(size=rows)
    return np.floor(np.exp(logs + random.uniform(0, 3, metrics))), (risk > 2).astype(int)


def public_table(name: str) -> Table:
    data = sdpkit.load(name)
    return data.X.to_numpy(float), data.y.to_numpy()


def run(estimator: Any, X: np.ndarray, y: np.ndarray) -> str:
    if type(estimator).__module__.startswith(semisupervised.__name__):
        y = semisupervised.HideLabels(random_state=0).fit_resample(X, y)[1]
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    (getattr(estimator, "fit_resample", None) or estimator.fit)(X, y)
    fitted = time.process_time()
    if use := getattr(estimator, "predict", None) or getattr(estimator, "transform", None):
        use(X)
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return f"{fitted - started:7.3f} {time.process_time() - fitted:7.3f} {megabytes:5.0f}"


def run_capped(estimator: Any, table: Table, answer: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    try:
        answer.send(run(estimator, *table))
    except sdpkit.DataError:
        answer.send("refused")
    except MemoryError:
        answer.send("out of memory")


def measure(estimator: Any, table: Table) -> str:
    context = multiprocessing.get_context("fork")  # the child starts with the kernels loaded
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=run_capped, args=(estimator, table, sender))
    child.start()
    child.join()
    if child.exitcode:
        return f"over {SECONDS} s" if child.exitcode < 0 else "failed"
    return receiver.recv()


def against_statsmodels(name: str, X: np.ndarray, y: np.ndarray) -> str:
    fits = models.Logistic().fit, lambda X, y: sm.Logit(y, sm.add_constant(X)).fit(disp=False)
    seconds = np.empty((7, 2))
    for repeat, side in np.ndindex(seconds.shape):
        started = time.process_time()
        fits[side](X, y)
        seconds[repeat, side] = time.process_time() - started
    ours, theirs = 1000 * np.median(seconds, axis=0)
    return f"{name}: Logistic {ours:.1f} ms, statsmodels' Logit {theirs:.1f}, {theirs / ours:.1f}x"


def main() -> None:
    tables = {name: public_table(f"jureczko/{name}") for name in ("ant-1.7", "prop-2")}
    tables |= {"wide": wide()} | ({"huge": wide(20_000)} if sys.argv[1:] else {})
    chosen = {name: each for name, each in estimators().items() if name in (sys.argv[1:] or [name])}
    headings = [f"{name} {len(X):,} x {X.shape[1]}" for name, (X, _) in tables.items()]
    print(" " * 16, *(f"{heading:>23}" for heading in headings))
    print(" " * 16, *[f"{'fit':>9} predict    MB"] * len(tables))
    for name, estimator in chosen.items():
        run(clone(estimator), *wide(200, 8))  # compiles the kernels, or loads them
        cells = [f"{measure(estimator, table):>23}" for table in tables.values()]
        print(f"{name:16}", *cells, flush=True)
    if "Logistic" in chosen:
        for name in "ant-1.7", "prop-1", "prop-2":
            print(against_statsmodels(name, *public_table(f"jureczko/{name}")))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
