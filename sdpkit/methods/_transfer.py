"""Ways to learn from other projects, as Herbold, Trautsch and Grabowski (2018) benchmark them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors

from sdpkit._base import BinaryClassifier, rows_to_fit, with_fields
from sdpkit.models import NaiveBayes
from sdpkit.preprocessing import signed_log

Adapted = tuple[np.ndarray, np.ndarray, np.ndarray]  # training metrics and labels, and the target's


def camargo_cruz(X: np.ndarray, y: np.ndarray, release: np.ndarray, target: np.ndarray) -> Adapted:
    """Take log(1 + x), and shift the pooled training rows to the target's medians."""
    X, target = signed_log(X), signed_log(target)
    return X + (np.median(target, axis=0) - np.median(X, axis=0)), y, target


def turhan(X: np.ndarray, y: np.ndarray, release: np.ndarray, target: np.ndarray) -> Adapted:
    """Take log(1 + x), and keep each target row's ten nearest training rows.

    If those are all of one class, every row is kept.
    """
    X, target = signed_log(X), signed_log(target)
    near = np.unique(NearestNeighbors(n_neighbors=min(10, len(y))).fit(X).kneighbors(target)[1])
    return (X[near], y[near], target) if np.ptp(y[near]) else (X, y, target)


def watanabe(X: np.ndarray, y: np.ndarray, release: np.ndarray, target: np.ndarray) -> Adapted:
    """Scale each training set to the target's means. A metric whose mean is 0 stays as it is."""
    X = X.copy()
    for rows in (release == each for each in np.unique(release)):
        means = X[rows].mean(axis=0)
        X[rows] *= np.divide(target.mean(axis=0), means, np.ones(len(means)), where=means != 0)
    return X, y, target


@with_fields
class Transfer(BinaryClassifier):
    """Adapt the training rows to the target's metrics, never its labels, and learn from them.

    The learning happens when it predicts, so **predict a whole release in one call**.

    Parameters
    ----------
    adapt : a function like `camargo_cruz`
    estimator : a classifier with `predict_proba`, by default `NaiveBayes()`
    """

    _flags_ties = True

    adapt: Callable[..., Adapted] = camargo_cruz
    estimator: Any = None

    def fit(self, X: ArrayLike, y: ArrayLike, release: ArrayLike | None = None) -> Self:
        """Keep the training rows. `release` numbers the data set that each comes from."""
        metrics, labels = rows_to_fit(self, X, y)
        release = np.zeros(len(labels)) if release is None else np.asarray(release)
        self.rows_ = metrics, self._encode(labels), release
        return self

    def _support(self, X: np.ndarray) -> np.ndarray:
        metrics, labels, target = self.adapt(*self.rows_, X)
        model = NaiveBayes() if self.estimator is None else clone(self.estimator)
        return model.fit(metrics, labels).predict_proba(target)
