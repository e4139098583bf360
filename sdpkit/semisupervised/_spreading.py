"""scikit-learn's label spreading, made to score every row."""

import numpy as np
from sklearn.semi_supervised import LabelSpreading

from sdpkit.errors import DataError
from sdpkit.semisupervised._base import PartlyLabelled

MOST_DENSE_ROWS = 10_000


class Spreading(PartlyLabelled, LabelSpreading):
    """`LabelSpreading` in which a row that no label reaches gets the mean of the others, not NaN.

    With ``kernel="knn"``, that happens wherever more unlabelled rows are equal than `n_neighbors`.
    The RBF kernel joins all pairs, and takes at most 10,000 rows.
    """

    _flags_ties = False

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        if self.kernel == "rbf" and len(y) > MOST_DENSE_ROWS:
            raise DataError(
                f"Label spreading with the RBF kernel takes at most {MOST_DENSE_ROWS:,} rows, "
                f'got {len(y):,}. Use kernel="knn".'
            )
        self.estimator_ = LabelSpreading(**self.get_params()).fit(X.copy(), y)
        shares, self.n_iter_ = self.estimator_.label_distributions_, self.estimator_.n_iter_
        reached = shares.any(axis=1)
        shares[~reached] = shares[reached].mean(axis=0)
        self.label_distributions_ = shares[:, :: self._sign]
        self.transduction_ = self.classes_[:: self._sign][shares.argmax(axis=1)]

    def _support(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # the RBF kernel is 0 far from every fitted row
            found = self.estimator_.predict_proba(X)
        return np.where(np.isnan(found), self.estimator_.label_distributions_.mean(axis=0), found)
