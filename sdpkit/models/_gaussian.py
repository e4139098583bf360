"""scikit-learn's Gaussian naive Bayes, with scores that can be ranked."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.naive_bayes import GaussianNB
from sklearn.utils import Tags

from sdpkit._base import BinaryMixin, encode


class LogOddsNB(BinaryMixin, GaussianNB):
    """`GaussianNB` for two classes, with its log odds as `decision_function`.

    Its probabilities round to exactly 0 or 1 on many rows, and those ties would lower the AUC. If
    every metric is constant, it predicts from the class shares.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        super().fit(X, y)
        encode(np.asarray(y).ravel())  # refuses any other number of classes
        self.var_[self.var_ == 0] = 1
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        clean, defective = self.predict_joint_log_proba(X).T
        return defective - clean

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), array_api_support=False)
