"""The support vector machine with an RBF kernel."""

from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sdpkit._base import ScoringClassifier, classes_of
from sdpkit._numerics.gaussian import fit_svm, rbf
from sdpkit._numerics.scaling import Scaling
from sdpkit._numerics.validation import rows_and_labels, rows_to_score
from sdpkit._settings.checks import check_number
from sdpkit.errors import DataError

BATCH = 256  # rows that are scored at a time


class KernelSVM(ScoringClassifier):
    """scikit-learn's `SVC` with its RBF kernel, on a faster solver. Scores agree to about 0.001.

    With more than two classes there is a machine for each two, and `decision_function` counts their
    votes. The earlier class wins a tie.

    Parameters
    ----------
    C : the cost of a row on the wrong side, times its `sample_weight`
    gamma : a number, "auto" for 1 / metrics, or "scale" for that over the variance of all values
    scale : "log", "standard", "minmax" or None
        "log" is log(1 + x) and then z-scores. `SVC` itself does none.

    Attributes
    ----------
    support_vectors_ : the scaled rows that any machine rests on
    dual_coef_, intercept_ : a row and a number for each two classes; positive favours the later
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
        metrics, labels = rows_and_labels(self, X, y)
        costs = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
        if costs.shape != labels.shape or not (costs.min() >= 0 and 0 < costs.max() < np.inf):
            raise DataError("sample_weight must hold a weight from 0 for each row, not all zero.")
        self.classes_ = classes_of(labels[costs > 0])
        self._scaling = Scaling(self.scale, metrics)
        rows = self._scaling(metrics)
        spread = (rows.var() or 1) if self.gamma == "scale" else 1
        self._gamma = 1 / (rows.shape[1] * spread) if isinstance(self.gamma, str) else self.gamma
        if not (0 < self._gamma < np.inf and np.isfinite(rows).all()):
            raise DataError('The metrics are too large or too small to square. Try scale="minmax".')
        members = [np.flatnonzero((labels == each) & (costs > 0)) for each in self.classes_]
        pairs = list(combinations(members, 2))
        coefficients, self.intercept_ = np.zeros((len(pairs), len(rows))), np.empty(len(pairs))
        for k, (earlier, later) in enumerate(pairs):
            both, limits = np.append(earlier, later), np.append(costs[earlier], -costs[later])
            found, bias = fit_svm(rows[both], self.C * limits, float(self._gamma))
            coefficients[k, both], self.intercept_[k] = -found, -bias
        used = coefficients.any(axis=0)
        self.support_vectors_, self.dual_coef_ = rows[used], coefficients[:, used].copy()
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        rows = self._scaling(metrics)
        scores = np.empty((len(rows), len(self.intercept_)))
        for first in range(0, len(rows), BATCH):
            kernel = rbf(rows[first : first + BATCH], self.support_vectors_, self._gamma)
            # Not a matrix product: BLAS can round equal rows differently, which would break ties.
            scores[first : first + BATCH] = np.vecdot(kernel[:, None], self.dual_coef_)
        scores += self.intercept_
        if len(self.classes_) == 2:
            return scores[:, 0]
        classes = np.arange(len(self.classes_))
        earlier, later = np.triu_indices(len(classes), 1)
        return (np.where(scores > 0, later, earlier)[..., None] == classes).sum(axis=1, dtype=float)
