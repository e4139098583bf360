"""Statistical classifiers: naive Bayes, logistic regression as R's `glm` fits it, and a cut-off."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.metrics import auc, roc_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit._base import EvenClassifier, with_fields
from sdpkit._numerics.irls import Design, probability


class NaiveBayes(EvenClassifier):
    """Gaussian naive Bayes on metrics rounded to their own precision, as in Weka.

    A metric's precision p is the mean gap between its distinct training values. A value's
    likelihood is the normal's mass within p / 2 of it, and no deviation is below p / 6, so a metric
    that is nearly constant in one class cannot decide alone, as it can in `GaussianNB`. Each
    class's prior counts one row more than it has.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        steps = np.diff(np.sort(np.ascontiguousarray(X.T)))
        # Summed in order, as the last bit decides how a value at half a step is rounded.
        span, gaps = steps.cumsum(axis=1)[:, -1], np.count_nonzero(steps, axis=1)
        self.precision_ = np.divide(span, gaps, out=np.full(len(gaps), 0.01), where=gaps > 0)
        classes = [self._rounded(X[y == code]) for code in (0, 1)]
        self.mean_ = np.array([rows.mean(axis=0) for rows in classes])
        self.deviation_ = np.maximum([rows.std(axis=0) for rows in classes], self.precision_ / 6)
        self.class_prior_ = (np.bincount(y) + 1) / (len(y) + 2)

    def _support(self, X: np.ndarray) -> np.ndarray:
        offset, half = self._rounded(X)[:, None] - self.mean_, self.precision_ / 2
        # A plain difference, as in Weka: it cancels to 0, and so to the floor, in the upper tail.
        mass = ndtr((offset + half) / self.deviation_) - ndtr((offset - half) / self.deviation_)
        support = np.tile(self.class_prior_, (len(X), 1))
        # Multiplied out and rescaled in Weka's order, which decides the ties among scores near 1.
        for likelihood in np.maximum(mass / self.precision_, 1e-75).transpose(2, 0, 1):
            support *= likelihood
            top = support.max(axis=1, keepdims=True)
            support *= np.where(top < 1e-75, 1e75, np.where(top > 1e75, 1 / top, 1))
        return support

    def _rounded(self, X: np.ndarray) -> np.ndarray:
        return np.rint(X / self.precision_) * self.precision_


class LogOddsNB(EvenClassifier):
    """scikit-learn's `GaussianNB`, with its log odds as `decision_function`.

    Its probabilities round to exactly 0 or 1 on many rows, and those ties would lower the AUC. If
    every metric is constant, it predicts from the class shares.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.estimator_ = GaussianNB().fit(X, y)
        self.estimator_.var_[self.estimator_.var_ == 0] = 1

    def _decision(self, X: np.ndarray) -> np.ndarray:
        clean, defective = self.estimator_.predict_joint_log_proba(X).T
        return defective - clean

    def _support(self, X: np.ndarray) -> np.ndarray:
        return expit(np.outer(self._decision(X), [-1, 1]))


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
