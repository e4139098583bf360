"""What the reducers share."""

from abc import abstractmethod
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from sdpkit._base import BinaryMixin, encode, rows_to_fit
from sdpkit.errors import UsageError


class Selector(BinaryMixin, SelectorMixin, BaseEstimator):
    """Keep the columns `selected_` by `_select`. `transform` gives them in the input's order."""

    _needs_defective = False  # true of one whose choice would change if the classes were swapped

    @abstractmethod
    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        """Choose at least one column, given float64 metrics and a 0/1 label."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        metrics, labels = rows_to_fit(self, X, y)
        self.selected_ = self._select(metrics, encode(labels, strict=self._needs_defective)[1])
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


def how_many(name: str, wanted: float, metrics: int, *, round_down: bool = False) -> int:
    """Read a parameter that is a count if an int, and a share of the metrics if a float."""
    if isinstance(wanted, Integral):
        if 1 <= wanted <= metrics:
            return int(wanted)
    elif isinstance(wanted, Real) and 0 < wanted <= 1:
        return max(1, int(round(wanted * metrics, 9) + (0 if round_down else 0.5)))
    raise UsageError(
        f"{name} must be a share above 0 and up to 1.0, or a whole number from 1 to "
        f"n_features={metrics}; got {wanted!r}"
    )


def best_first(scores: np.ndarray, X: np.ndarray) -> list[int]:
    """Order the columns by falling score. Ties go to the lower one, and constant ones come last."""
    return np.lexsort((-scores.round(12), np.ptp(X, axis=0) == 0)).tolist()


def shares(clusters: Sequence[Sequence[int]], total: int) -> list[int]:
    """Share `total` by the clusters' sizes, rounding to nearest and giving each at least 1."""
    metrics = sum(map(len, clusters))
    return [max(1, (2 * len(cluster) * total + metrics) // (2 * metrics)) for cluster in clusters]
