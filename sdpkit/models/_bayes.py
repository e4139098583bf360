"""Naive Bayes, as Weka and as scikit-learn fit it."""

import numpy as np
from scipy.special import expit, ndtr
from sklearn.naive_bayes import GaussianNB

from sdpkit._base import EvenClassifier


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
