"""The reference that any defect model should beat."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from sdpkit._base import BinaryClassifier, rows_to_fit, with_fields
from sdpkit._settings.checks import check_count
from sdpkit.data._labels import UNLABELLED
from sdpkit.data._size import find_size
from sdpkit.errors import DataError


@with_fields
class Size(BinaryClassifier):
    """Rank modules by size alone, and flag those beyond the training median.

    It learns nothing from `y` but the names of its two classes. Without two, they are 0 and 1.

    Parameters
    ----------
    metric : name or position of the size column; by default it is found by its name
    largest_first : bool
    """

    metric: str | int | None = None
    largest_first: bool = True

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        metrics, labels = (rows_to_fit(self, X), [0, 1]) if y is None else rows_to_fit(self, X, y)
        names = list(getattr(self, "feature_names_in_", []))
        metric = find_size(names) if self.metric is None else self.metric
        if metric is not None and not isinstance(metric, str):
            check_count("metric", metric, -metrics.shape[1], metrics.shape[1] - 1)
        elif metric not in names:
            raise DataError(f"No metric is named {metric or 'like a size'}; name the size metric.")
        self.column_ = names.index(metric) if isinstance(metric, str) else metric
        self.median_ = np.median(metrics[:, self.column_])
        found = set(np.asarray(labels).tolist())
        found -= {UNLABELLED, str(UNLABELLED)} if len(found) > 2 else set()
        self._encode(np.array(list(found) if len(found) == 2 else [0, 1]))
        return self

    def _decision(self, X: np.ndarray) -> np.ndarray:
        return (X[:, self.column_] - self.median_) * (1 if self.largest_first else -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
