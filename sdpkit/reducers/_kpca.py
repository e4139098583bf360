"""Kernel PCA as a reducer, of all the metrics at once or of each cluster of them."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from sdpkit._base import rows_to_fit, rows_to_score
from sdpkit._numerics.kernel_pca import kernel_pca
from sdpkit._numerics.medoids import shares
from sdpkit.reducers._base import how_many


class KPCA(TransformerMixin, BaseEstimator):
    """Replace the metrics by their leading kernel principal components.

    The kernel is exp(-|x - x'|² / metrics), and the result is that of scikit-learn's `KernelPCA`.
    A component with no variance is a column of zeros, so the width does not depend on the rows.
    Beyond 20,000 distinct rows, the components are those of an evenly spread 20,000.

    Parameters
    ----------
    n_components : a count, or a share of the metrics
    standardize : bool
        Take z-scores first. On raw metrics the kernel would find every two rows far apart.
    """

    def __init__(self, n_components: float = 2 / 3, *, standardize: bool = True) -> None:
        self.n_components = n_components
        self.standardize = standardize

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        metrics = rows_to_fit(self, X)
        total = how_many("n_components", self.n_components, metrics.shape[1])
        self.members_ = self._cluster(metrics, y)
        self.dimensions_ = shares(self.members_, total)
        scaler = StandardScaler(with_mean=self.standardize, with_std=self.standardize)
        self.scaler_ = scaler.set_output(transform="default")
        scaled = self.scaler_.fit_transform(metrics)
        tables = (scaled[:, members] for members in self.members_)
        self.components_, scores = zip(*map(kernel_pca, tables, self.dimensions_), strict=True)
        return np.hstack(scores)

    def transform(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        scaled = self.scaler_.transform(metrics)
        parts = zip(self.components_, self.members_, strict=True)
        return np.hstack([each.transform(scaled[:, members]) for each, members in parts])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        parts = zip(self._prefixes(self._names(input_features)), self.dimensions_, strict=True)
        return np.array([f"{prefix}kpc{i + 1}" for prefix, d in parts for i in range(d)], object)

    def _names(self, input_features: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def _cluster(self, X: np.ndarray, y: Any) -> list[list[int]]:
        return [list(range(X.shape[1]))]

    def _prefixes(self, names: np.ndarray) -> list[str]:
        return [""]
