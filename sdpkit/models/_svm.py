"""The support vector machine with an RBF kernel."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.svm import SVC

from sdpkit._base import ScoringClassifier, classes_of, rows_to_fit, rows_to_score
from sdpkit._numerics.scaling import Scaling
from sdpkit._settings.checks import check_number
from sdpkit.errors import DataError


class KernelSVM(ScoringClassifier):
    """scikit-learn's `SVC` with its RBF kernel, on scaled metrics, for any number of classes.

    Parameters
    ----------
    C : the cost of a row on the wrong side, times its `sample_weight`
    gamma : a number, "auto" for 1 / metrics, or "scale" for that over the variance of all values
    scale : "log", "standard", "minmax" or None
        "log" is log(1 + x) and then z-scores. `SVC` itself does none.

    Attributes
    ----------
    estimator_ : the fitted `SVC`
    """

    def __init__(
        self, *, C: float = 1.0, gamma: float | str = "scale", scale: str | None = "log"
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.scale = scale

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_number("C", self.C, zero=False)
        check_number("gamma", self.gamma, zero=False, also=["scale", "auto"])
        metrics, labels = rows_to_fit(self, X, y)
        costs = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
        if costs.shape != labels.shape or not (costs.min() >= 0 and 0 < costs.max() < np.inf):
            raise DataError("sample_weight must hold a weight from 0 for each row, not all zero.")
        self.classes_ = classes_of(labels[costs > 0])
        self._scaling = Scaling(self.scale, metrics)
        rows = self._scaling(metrics)
        if not np.isfinite([spread := rows.var(), 1 / (spread or 1)]).all():
            raise DataError('The metrics are too large or too small to square. Try scale="minmax".')
        kept, svm = costs > 0, SVC(C=self.C, gamma=self.gamma)
        self.estimator_ = svm.fit(rows[kept], labels[kept], costs[kept])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        return self.estimator_.decision_function(self._scaling(metrics))
