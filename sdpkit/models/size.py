"""The reference that any defect model should beat."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit.data.size import find_size
from sdpkit.errors import DataError
from sdpkit.numerics.binary import BinaryMixin


class Size(BinaryMixin, ClassifierMixin, BaseEstimator):
    """Rank modules by size alone, and flag those beyond the training median. Labels are not used.

    Parameters
    ----------
    metric : name or position of the size column; by default it is found by its name
    largest_first : bool
    """

    def __init__(self, metric: str | int | None = None, *, largest_first: bool = True) -> None:
        self.metric = metric
        self.largest_first = largest_first

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        metrics = validate_data(self, X, dtype=np.float64)
        names = list(getattr(self, "feature_names_in_", []))
        metric = find_size(names) if self.metric is None else self.metric
        if not (isinstance(metric, int) or metric in names):
            raise DataError(f"No metric is named {metric or 'like a size'}; name the size metric.")
        self.column_ = metric if isinstance(metric, int) else names.index(metric)
        self.classes_, self.median_ = np.array([0, 1]), np.median(metrics[:, self.column_])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        size = validate_data(self, X, dtype=np.float64, reset=False)[:, self.column_]
        return size - self.median_ if self.largest_first else self.median_ - size

    def predict(self, X: ArrayLike) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
