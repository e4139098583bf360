"""scikit-learn's label spreading, made to score every row."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.semi_supervised import LabelSpreading

from sdpkit.errors import DataError

MOST_DENSE_ROWS = 10_000


class Spreading(LabelSpreading):
    """`LabelSpreading` in which a row that no label reaches gets the mean of the others, not NaN.

    With ``kernel="knn"``, that happens wherever more unlabelled rows are equal than `n_neighbors`.
    The RBF kernel joins all pairs, and takes at most 10,000 rows.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.kernel == "rbf" and (rows := np.asarray(y).size) > MOST_DENSE_ROWS:
            raise DataError(
                f"Label spreading with the RBF kernel takes at most {MOST_DENSE_ROWS:,} rows, "
                f'got {rows:,}. Use kernel="knn".'
            )
        super().fit(X, y)
        reached = self.label_distributions_.any(axis=1)
        self.label_distributions_[~reached] = self.label_distributions_[reached].mean(axis=0)
        self.transduction_ = self.classes_[np.argmax(self.label_distributions_, axis=1)]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # the RBF kernel is 0 far from every fitted row
            found = super().predict_proba(X)
        return np.where(np.isnan(found), self.label_distributions_.mean(axis=0), found)
