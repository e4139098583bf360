"""Turn probabilities into predictions at the best point of the training ROC curve."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.metrics import auc, roc_curve
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit._base import BinaryClassifier, encode
from sdpkit.models._logistic import Logistic


class TopLeftCutoff(MetaEstimatorMixin, BinaryClassifier):
    """Predict defective above the cut-off that minimises (1 - TPR)² + FPR² on the training rows.

    The cut-off lies midway between two adjacent fitted probabilities; the lowest wins a tie.
    It suits models that do not memorise their training rows. For a forest, use scikit-learn's
    `TunedThresholdClassifierCV`.

    Parameters
    ----------
    estimator : classifier with `predict_proba`, default `Logistic()`

    Attributes
    ----------
    estimator_ : the fitted classifier
    cutoff_ : float
        -1 if flagging every row is best.
    train_auc_ : float
        The area under the training ROC curve.
    """

    def __init__(self, estimator: BaseEstimator | None = None) -> None:
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        _, labels = validate_data(self, X, y, ensure_all_finite=False)
        self.classes_, codes = encode(labels)
        estimator = Logistic() if self.estimator is None else clone(self.estimator)
        self.estimator_ = estimator.fit(X, labels)
        fitted = self.estimator_.predict_proba(X)[:, 1]
        fpr, tpr, lowest_flagged = roc_curve(codes, fitted, drop_intermediate=False)
        distance = np.round((1 - tpr) ** 2 + fpr**2, 14)
        best = np.flatnonzero(distance == distance.min())[-1]
        around = lowest_flagged[best : best + 2]
        self.cutoff_ = float(around.mean()) if len(around) == 2 else -1.0
        self.train_auc_ = auc(fpr, tpr)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return the probability of the second class less the cut-off."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)[:, 1] - self.cutoff_
