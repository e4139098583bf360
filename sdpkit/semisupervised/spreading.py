"""scikit-learn's label spreading, made to score every row."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.semi_supervised import LabelSpreading


class Spreading(LabelSpreading):
    """`LabelSpreading` in which a row that no label reaches gets the mean of the others, not NaN.

    With ``kernel="knn"``, that happens wherever more unlabelled rows are equal than `n_neighbors`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        super().fit(X, y)
        reached = self.label_distributions_.any(axis=1)
        self.label_distributions_[~reached] = self.label_distributions_[reached].mean(axis=0)
        self.transduction_ = self.classes_[np.argmax(self.label_distributions_, axis=1)]
        return self
