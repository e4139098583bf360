"""Holte's (1993) one-metric rule."""

import numpy as np
from numba import njit

from sdpkit._base import EvenClassifier, with_fields
from sdpkit._settings.checks import check_count


@with_fields
class OneR(EvenClassifier):
    """Cut one metric into buckets, and predict each bucket's majority. Scores are 0 or 1.

    From the lowest value up, a bucket grows until its majority has `min_bucket` rows and the next
    value's own majority differs. The metric with most correct training rows wins, the earliest
    on a tie.

    Attributes
    ----------
    metric_ : the position of the chosen metric
    cuts_ : the midpoints between buckets; a value on a cut goes up
    defective_ : each bucket's prediction, as 0 or 1
    """

    min_bucket: int = 6

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        check_count("min_bucket", self.min_bucket)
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
