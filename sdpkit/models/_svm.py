"""scikit-learn's support vector machines, on scaled metrics."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import unique_labels

from sdpkit._base import EvenClassifier, number, rows_to_fit, with_fields
from sdpkit._numerics.points import distinct, rbf
from sdpkit.errors import DataError
from sdpkit.preprocessing import Scaling

WHOLE = 4000  # rows whose kernel, of 128 MB, is made in one piece, which halves SVC's time


@with_fields
class KernelSVM(EvenClassifier):
    """scikit-learn's `SVC` with its RBF kernel, on scaled metrics, for any number of classes.

    `C` and `gamma` are those of `SVC`. `scale` is "log" for log(1 + x) and then z-scores,
    "standard", "minmax" or None.
    """

    C: float = number(1.0, zero=False)
    gamma: float | str = number("scale", zero=False, also=["scale", "auto"])
    scale: str | None = "log"
    _takes_more_classes = True

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        metrics, labels = rows_to_fit(self, X, y)
        costs = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
        if costs.shape != labels.shape or not (costs.min() >= 0 and 0 < costs.max() < np.inf):
            raise DataError("sample_weight must hold a weight from 0 for each row, not all zero.")
        self._scaling = Scaling(self.scale, metrics)
        rows = self._scaling(metrics)
        if not np.isfinite([spread := rows.var(), 1 / (spread or 1)]).all():
            raise DataError('The metrics are too large or too small to square. Try scale="minmax".')
        rows, labels, costs = rows[costs > 0], labels[costs > 0], costs[costs > 0]
        self.classes_, self._sign = unique_labels(labels), 1
        codes = labels if len(self.classes_) > 2 else self._encode(labels)
        named = {"auto": 1 / rows.shape[1], "scale": 1 / (rows.shape[1] * (rows.var() or 1))}
        gamma = named[self.gamma] if isinstance(self.gamma, str) else self.gamma
        kernel = partial(rbf, gamma=gamma) if len(rows) <= WHOLE else "rbf"
        self.estimator_ = SVC(C=self.C, kernel=kernel, gamma=gamma).fit(rows, codes, costs)
        return self

    def _classes_of(self, scores: np.ndarray) -> np.ndarray:
        if scores.ndim == 1:
            return super()._classes_of(scores)
        return self.classes_[scores.round().argmax(axis=1)]  # by votes, as `SVC.predict` goes

    def _decision(self, X: np.ndarray) -> np.ndarray:
        points, point_of = distinct(self._scaling(X))
        parts = (points[batch] for batch in gen_batches(len(points), WHOLE))
        return np.concatenate([*map(self.estimator_.decision_function, parts)])[point_of]


@with_fields
class LinearSVM(EvenClassifier):
    """A linear SVM on metrics scaled to their training ranges. Scores are 0 or 1, as in Weka."""

    C: float = number(1.0, zero=False)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.estimator_ = make_pipeline(MinMaxScaler(), SVC(kernel="linear", C=self.C)).fit(X, y)

    def _support(self, X: np.ndarray) -> np.ndarray:
        # The SVC's own `predict` would visit every support vector for every row.
        scaler, svm = self.estimator_
        side = np.vecdot(np.asarray(scaler.transform(X)), svm.coef_[0]) + svm.intercept_
        return np.column_stack([side < 0, side >= 0]).astype(float)
