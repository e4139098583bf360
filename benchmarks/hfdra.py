"""CPU time of MIC beside minepy, kernel PCA beside scikit-learn, and two rankers beside Weka.

MINEPY_PYTHON names an interpreter that has minepy, and WEKA_JAR names weka.jar. Every side uses one
thread and the best of a few runs, and none times start-up, reading files or compilation.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import KernelPCA
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from sdpkit._numerics import mic
from sdpkit.data import fetch, load
from sdpkit.reducers import HFDRA, KPCA, ReliefF, TopIG
from sdpkit.reducers._hfdra import kernel_pca
from sdpkit.samplers import Smote

PEERS = Path(__file__).parent / "peers"
# Every nth metric is used, as minepy needs minutes for the whole of the largest sets.
MIC_SETS = {
    "relink/Safe": 1,
    "softlab/ar1": 1,
    "jureczko/ant-1.3": 1,
    "jureczko/tomcat": 1,
    "nasa-promise/pc1": 1,
    "aeeem/ML": 1,
    "nasa-promise/jm1": 3,
    "jureczko/prop-1": 3,
}


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    """Return the result and the least CPU seconds of as many runs as fill a second."""
    times: list[float] = []
    while sum(times) < 1:
        mic._remembered.cache_clear()
        started = time.process_time()
        result = function()
        times.append(time.process_time() - started)
    return result, min(times)


def against_minepy(name: str, step: int) -> dict[str, Any]:
    X = load(name).X.dropna().to_numpy()[:, ::step]
    matrix, seconds = timed(partial(mic.mic_matrix, X))
    row = {"task": f"MIC, {name}", "rows": len(X), "metrics": X.shape[1], "sdpkit": seconds}
    if python := os.environ.get("MINEPY_PYTHON"):
        with tempfile.TemporaryDirectory() as folder:
            np.save(file := Path(folder) / "table.npy", X)
            output = subprocess.check_output([python, PEERS / "minepy_peer.py", file], text=True)
        row["peer"], *theirs = map(float, output.split())
        row["difference"] = np.abs(matrix[np.triu_indices(len(matrix), 1)] - theirs).max()
    return row


def against_scikit_learn(task: str, reducer: KPCA, X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    reducer.fit(X, y)
    parts = [(X[:, m], d) for m, d in zip(reducer.members_, reducer.dimensions_, strict=True)]
    ours, seconds = timed(lambda: [kernel_pca(table, d)[1] for table, d in parts])
    theirs, peer = timed(lambda: [KernelPCA(d, kernel="rbf").fit_transform(t) for t, d in parts])
    row = {"task": task, "rows": len(X), "metrics": X.shape[1], "sdpkit": seconds, "peer": peer}
    return row | {"difference": np.abs(np.hstack(ours) - np.hstack(theirs)).max()}


def against_weka(selector: Any, evaluator: str, name: str) -> dict[str, Any]:
    data = load(name)
    X, y = data.X.to_numpy(), data.y.to_numpy()
    fitted, seconds = timed(partial(selector.fit, X, y))
    row = {"task": f"{evaluator}, {name}", "rows": len(X), "metrics": X.shape[1], "sdpkit": seconds}
    if jar := os.environ.get("WEKA_JAR"):
        java = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", jar]
        command = [*java, PEERS / "weka_ranker.java", evaluator, fetch(name)]
        row["peer"], *theirs = map(float, subprocess.check_output(command, text=True).split())
        row["difference"] = np.abs(fitted.scores_ - theirs).max()
    return row


def main() -> None:
    warm, mylyn = load("synthetic/birch-1"), load("aeeem/ML")
    as_read = scale(mylyn.X.to_numpy()), mylyn.y.to_numpy()
    tables = {"ML": as_read, "ML after SMOTE": Smote(random_state=0).fit_resample(*as_read)}
    with threadpool_limits(1):
        for reducer in HFDRA(), ReliefF():
            reducer.fit(warm.X, warm.y)  # compiles the kernels, or loads them
        rows = [against_minepy(name, step) for name, step in MIC_SETS.items()]
        rows += [
            against_scikit_learn(f"Kernel PCA, {what} of {name}", reducer, *table)
            for what, reducer in {"clusters": HFDRA(), "all metrics": KPCA()}.items()
            for name, table in tables.items()
        ]
        rows += [
            against_weka(selector, evaluator, name)
            for evaluator, selector in {"InfoGain": TopIG(), "ReliefF": ReliefF()}.items()
            for name in ["relink/Apache", "aeeem/ML"]
        ]
    table = pd.DataFrame(rows, columns=["task", "rows", "metrics", "sdpkit", "peer", "difference"])
    table.insert(5, "ratio", table["peer"] / table["sdpkit"])
    print("CPU seconds, and the largest difference between the two results:")
    print(table.to_string(index=False, float_format="%.3g", na_rep="absent"))


if __name__ == "__main__":
    main()
