"""CPU time of the semi-supervised learners, with a tenth of the labels, on one thread.

CMN runs beside scikit-learn's LabelPropagation, which iterates towards the same harmonic function,
and the transductive SVM beside the same procedure on its SVC. Both sides get the same scaled,
distinct rows, and each builds its own copy of the graph. LDS and EM have no peer.
Imports and numba's one-off compilation are not timed.
"""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelPropagation
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import sdpkit
from sdpkit.preprocessing import imputer, logarithm
from sdpkit.semisupervised import CMN, LDS, EMSemi, HideLabels, TransductiveSVM

SMALL = ["nasa-promise/cm1", "nasa-promise/kc1", "aeeem/ML"]
LARGE = ["nasa-promise/jm1", "jureczko/prop-1"]


def tsvm_on_svc(X: np.ndarray, y: np.ndarray, tol: float = 1e-3) -> np.ndarray:
    """Return the scores of `TransductiveSVM(scale=None)`, computed with libsvm."""
    svc = SVC(kernel="linear", C=np.linalg.norm(X, axis=1).mean() ** -2, tol=tol)
    hidden, share = y == -1, y[y != -1].mean()
    svc.fit(X[~hidden], y[~hidden])
    for cost in [1e-4, 1e-3, 1e-2, 1e-1, 1]:
        earlier = None
        for _ in range(5):
            ranks = (-X[hidden] @ svc.coef_[0]).argsort().argsort()
            labels = y.copy()
            labels[hidden] = ranks < round(share * hidden.sum())
            if np.array_equal(labels, earlier):
                break
            weights = np.where(hidden, cost * np.where(labels, (1 - share) / share, 1), 1)
            svc.fit(X, labels, sample_weight=weights)
            earlier = labels
    return svc.decision_function(X)


def propagate(X: np.ndarray, y: np.ndarray, **options: Any) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return LabelPropagation(**options).fit(X, y).label_distributions_[:, 1]


def neighbours(k: int) -> Callable[..., Any]:
    def kernel(X: np.ndarray, _: np.ndarray) -> Any:
        graph = kneighbors_graph(X, k)
        return graph.maximum(graph.T)

    return kernel


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Return the result and the least time of five calls, or of fewer if they take a second."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 1:
        started = time.process_time()
        result = function(*arguments, **options)
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def against_peers(source: str) -> Iterator[dict[str, Any]]:
    data = sdpkit.load(source)
    X = make_pipeline(imputer(), logarithm(), StandardScaler()).fit_transform(data.X)
    X, first = np.unique(X, axis=0, return_index=True)
    truth = data.y.to_numpy()[first]
    y = HideLabels(0.1, random_state=0).fit_resample(X, truth)[1]
    races = {
        f"CMN, {k} neighbours": (CMN(n_neighbors=k), propagate, {"kernel": neighbours(k)})
        for k in (10, 50)
    }
    if source in SMALL:
        gaussian = CMN(n_neighbors=None, width=0.1, scale=None).fit(X, y)
        races["CMN, all pairs"] = gaussian, propagate, {"gamma": gaussian.sigma_**-2}
    races["transductive SVM"] = TransductiveSVM(), tsvm_on_svc, {}
    for name, (learner, peer, options) in races.items():
        learner, ours = timed(learner.set_params(scale=None).fit, X, y)
        scores, theirs = timed(peer, X, y, **options)
        yield {
            "learner": name,
            "data": data.name,
            "rows": len(y),
            "sdpkit_s": ours,
            "peer_s": theirs,
            "ratio": theirs / ours,
            "sdpkit_auc": roc_auc_score(truth[y == -1], learner.scores_[y == -1]),
            "peer_auc": roc_auc_score(truth[y == -1], scores[y == -1]),
        }


def at_full_size(source: str) -> Iterator[dict[str, Any]]:
    data = sdpkit.load(source)
    X, y = HideLabels(0.1, random_state=0).fit_resample(data.X, data.y)
    slowest = [LDS(rho=1), CMN(n_neighbors=None, width=0.1), EMSemi(covariance="full")]
    for learner in [LDS(), TransductiveSVM(), CMN(), EMSemi(), *slowest]:
        model = make_pipeline(imputer(), learner)
        seconds = timed(model.fit, X, y)[1]
        tracemalloc.start()  # it slows a fit down, so it gets one of its own
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {
            "learner": repr(learner),
            "data": data.name,
            "rows": len(y),
            "seconds": seconds,
            "arrays_mb": peak // 10**6,
            "auc": roc_auc_score(data.y[y == -1], learner.scores_[y == -1]),
        }


def main() -> None:
    with threadpool_limits(1):
        for learner in LDS(rho=1), TransductiveSVM():  # compiles the kernels, or loads them
            learner.fit(np.eye(20), np.arange(20) % 3 - 1)
        for measure, sources in [(against_peers, SMALL + LARGE), (at_full_size, LARGE)]:
            table = pd.DataFrame(row for source in sources for row in measure(source))
            table = table.sort_values("learner", kind="stable")
            print(table.to_string(index=False, float_format="%.3f"), end="\n\n")


if __name__ == "__main__":
    main()
