"""What the classifiers that follow Weka share."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit.numerics.binary import BinaryMixin, encode


class Classifier(BinaryMixin, ClassifierMixin, BaseEstimator):
    """A two-class model. The later class in sorted order is the defective one, and wins ties."""

    @abstractmethod
    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Learn from float64 metrics, which it may keep or change, and a 0/1 label."""

    @abstractmethod
    def _support(self, X: np.ndarray) -> np.ndarray:
        """Return each row's weight for the clean and for the defective class, on any scale."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        metrics, labels = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
        self.classes_, codes = encode(labels)
        self._fit(metrics, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        metrics = validate_data(self, X, dtype=np.float64, order="C", copy=True, reset=False)
        support = self._support(metrics)
        total = support.sum(axis=1, keepdims=True)
        return np.divide(support, total, out=np.full(support.shape, 0.5), where=total > 0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        clean, defective = self.predict_proba(X).T
        return self.classes_[(defective >= clean).astype(int)]
