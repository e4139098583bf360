"""Logistic regression that agrees with R's `glm`, and a cut-off for its probabilities."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.metrics import auc, roc_curve
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit._base import EvenClassifier, with_fields
from sdpkit._numerics.irls import Design, probability


class Logistic(EvenClassifier):
    """Unpenalised logistic regression with an intercept. Metrics need no scaling.

    A metric that depends linearly on earlier ones has 0 in `coef_`, and does not count in `rank_`.
    `converged_` is false if the 25 iterations ran out, which usually means that the classes are
    separable. Predictions are finite either way.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        fit = Design(X, y).fit(range(X.shape[1]))
        terms = self._sign * fit.coefficients
        self.intercept_, self.coef_ = terms[:1], terms[None, 1:]
        self.deviance_, self.rank_ = fit.deviance, fit.rank
        self.n_iter_, self.converged_ = fit.iterations, fit.converged

    def _decision(self, X: np.ndarray) -> np.ndarray:
        # Not a matrix product: BLAS can round equal rows differently, which would break ties.
        return self._sign * ((X * self.coef_).sum(axis=1) + self.intercept_)

    def _support(self, X: np.ndarray) -> np.ndarray:
        defective = probability(self._decision(X))
        return np.column_stack([1 - defective, defective])


@with_fields
class TopLeftCutoff(MetaEstimatorMixin, EvenClassifier):
    """Predict defective above the cut-off that minimises (1 - TPR)² + FPR² on the training rows.

    The cut-off lies midway between two adjacent fitted probabilities; the lowest wins a tie. It
    suits models that do not memorise their training rows. For a forest, use scikit-learn's
    `TunedThresholdClassifierCV`. The `estimator` is by default `Logistic()`. `cutoff_` is -1 if
    flagging every row is best.
    """

    estimator: BaseEstimator | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        _, labels = validate_data(self, X, y, ensure_all_finite=False)
        codes = self._encode(labels)
        estimator = Logistic() if self.estimator is None else clone(self.estimator)
        self.estimator_ = estimator.fit(X, labels)
        fpr, tpr, lowest_flagged = roc_curve(codes, self._risk(X), drop_intermediate=False)
        distance = np.round((1 - tpr) ** 2 + fpr**2, 14)
        best = np.flatnonzero(distance == distance.min())[-1]
        around = lowest_flagged[best : best + 2]
        self.cutoff_ = float(around.mean()) if len(around) == 2 else -1.0
        self.train_auc_ = auc(fpr, tpr)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return how far the probability of `classes_[1]` lies beyond the cut-off."""
        check_is_fitted(self)
        return self._oriented(self._risk(X) - self.cutoff_)

    def _risk(self, X: ArrayLike) -> np.ndarray:
        return self.estimator_.predict_proba(X)[:, :: self._sign][:, 1]
