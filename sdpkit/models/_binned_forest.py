"""The forest behind the genetic selector and DSF, as a classifier of its own."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sdpkit._base import BinaryClassifier, rows_to_score
from sdpkit.samplers._bagging import Bagging


class BinnedForest(BinaryClassifier):
    """A random forest with scikit-learn's defaults, on at most 32 quantile bins a metric.

    Parameters
    ----------
    n_estimators : the number of trees
    balance : bool
        Oversample the minority to 1:1 by SMOTE. Unlike a SMOTE step before the forest, this keeps
        a row's synthetic children out of the trees that score it out of bag.

    Attributes
    ----------
    out_of_bag_ : ndarray of shape (n_rows,)
        Each training row's probability of the second class, by the trees that did not draw it.
    """

    def __init__(
        self, n_estimators: int = 100, *, balance: bool = False, random_state: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.balance = balance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        metrics, codes = self._training_rows(X, y)
        bags = Bagging(metrics, codes, self.balance, self.random_state).draw(self.n_estimators)
        self.forest_ = bags.forest(np.arange(self.n_features_in_))
        self.out_of_bag_ = self.forest_.out_of_bag
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        return self.forest_.predict_proba(metrics)
