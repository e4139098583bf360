"""The reference that any defect model should beat."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from sdpkit._base import BinaryClassifier, rows_to_fit, rows_to_score
from sdpkit._settings.checks import check_count
from sdpkit.data._size import find_size
from sdpkit.errors import DataError


class Size(BinaryClassifier):
    """Rank modules by size alone, and flag those beyond the training median.

    If `y` has two classes, a flagged module gets the later one. Otherwise they are 0 and 1.

    Parameters
    ----------
    metric : name or position of the size column; by default it is found by its name
    largest_first : bool
    """

    def __init__(self, metric: str | int | None = None, *, largest_first: bool = True) -> None:
        self.metric = metric
        self.largest_first = largest_first

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        metrics = rows_to_fit(self, X)
        names = list(getattr(self, "feature_names_in_", []))
        metric = find_size(names) if self.metric is None else self.metric
        if metric is not None and not isinstance(metric, str):
            check_count("metric", metric, -metrics.shape[1], metrics.shape[1] - 1)
        elif metric not in names:
            raise DataError(f"No metric is named {metric or 'like a size'}; name the size metric.")
        self.column_ = names.index(metric) if isinstance(metric, str) else metric
        self.median_ = np.median(metrics[:, self.column_])
        found = set(np.ravel([] if y is None else y).tolist())
        self.classes_ = np.array(sorted(found) if len(found) == 2 else [0, 1])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        size = rows_to_score(self, X)[:, self.column_]
        return size - self.median_ if self.largest_first else self.median_ - size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
