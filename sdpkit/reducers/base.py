"""What every metric selector shares."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit.numerics.binary import BinaryMixin, encode
from sdpkit.numerics.checks import KERNEL_READY


class Selector(BinaryMixin, SelectorMixin, BaseEstimator):
    """Keep the columns that `_select` returns. `transform` gives them in the input's order.

    Attributes
    ----------
    selected_ : list of int
        The positions of the chosen metrics, in the order that the search left them.
    """

    @abstractmethod
    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        """Choose at least one column, given float64 metrics and a 0/1 label."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        metrics, labels = validate_data(self, X, y, **KERNEL_READY)
        self.selected_ = self._select(metrics, encode(labels)[1])
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)
