"""A base for the classifiers that weigh each class and flag a tie, as Weka's do."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sdpkit._base import BinaryClassifier, rows_to_score


class Classifier(BinaryClassifier):
    """A two-class model. The later class in sorted order is the defective one, and wins ties."""

    _second_wins_ties = True

    @abstractmethod
    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Learn from float64 metrics, which are the caller's own, and a 0/1 label."""

    @abstractmethod
    def _support(self, X: np.ndarray) -> np.ndarray:
        """Return each row's weight for the clean and for the defective class, on any scale."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._fit(*self._training_rows(X, y))
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        support = self._support(rows_to_score(self, X))
        total = support.sum(axis=1, keepdims=True)
        return np.divide(support, total, out=np.full(support.shape, 0.5), where=total > 0)
