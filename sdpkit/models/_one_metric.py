"""Models of one metric: size, which any defect model should beat, and Holte's (1993) OneR."""

from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from sdpkit._base import BinaryClassifier, EvenClassifier, count, rows_to_fit, with_fields
from sdpkit._settings.checks import check_count
from sdpkit.data._columns import find_size
from sdpkit.data._labels import UNLABELLED
from sdpkit.errors import DataError


@with_fields
class Size(BinaryClassifier):
    """Rank modules by size alone, and flag those beyond the training median.

    It learns nothing from `y` but the names of its two classes. Without two, they are 0 and 1.
    `metric` is the name or position of the size column, which by default is found by its name.
    """

    metric: str | int | None = None
    largest_first: bool = True
    _needs_labels = False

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


@with_fields
class OneR(EvenClassifier):
    """Cut one metric into buckets, and predict each bucket's majority. Scores are 0 or 1.

    From the lowest value up, a bucket grows until its majority has `min_bucket` rows and the next
    value's own majority differs. The metric with most correct training rows wins, the earliest on a
    tie. `cuts_` are the midpoints between buckets, and a value on a cut goes up.
    """

    min_bucket: int = count(6)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        clean, defective = (np.sort(np.ascontiguousarray(X[y == code].T)) for code in (0, 1))
        rules = [_rule(*pair, int(self.min_bucket)) for pair in zip(clean, defective, strict=True)]
        self.metric_ = int(np.argmax([rule[0] for rule in rules]))
        _, self.cuts_, self.defective_ = rules[self.metric_]

    def _support(self, X: np.ndarray) -> np.ndarray:
        bucket = np.searchsorted(self.cuts_, X[:, self.metric_], side="right")
        return np.eye(2)[self.defective_[bucket]]


@njit(cache=True)
def _rule(
    clean: np.ndarray, defective: np.ndarray, min_bucket: int
) -> tuple[int, np.ndarray, np.ndarray]:
    """Return the correct rows, the cuts and the predictions, from each class's sorted values."""
    size = len(clean) + len(defective)
    cuts, labels, buckets = np.empty(size), np.empty(size, np.int64), 0
    i, j, held_clean, held_defective, correct, previous = 0, 0, 0, 0, 0, 0.0
    while i + j < size:
        takes_clean = j == len(defective) or (i < len(clean) and clean[i] < defective[j])
        value, new_clean, new_defective = clean[i] if takes_clean else defective[j], 0, 0
        while i < len(clean) and clean[i] == value:
            i, new_clean = i + 1, new_clean + 1
        while j < len(defective) and defective[j] == value:
            j, new_defective = j + 1, new_defective + 1
        label, majority = held_defective >= held_clean, max(held_clean, held_defective)
        if majority >= min_bucket and label != (new_defective >= new_clean):
            cuts[buckets], labels[buckets] = (previous + value) / 2, label
            buckets, correct, held_clean, held_defective = buckets + 1, correct + majority, 0, 0
        held_clean, held_defective = held_clean + new_clean, held_defective + new_defective
        previous = value
    labels[buckets] = held_defective >= held_clean
    return correct + max(held_clean, held_defective), cuts[:buckets], labels[: buckets + 1]
