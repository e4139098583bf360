"""Draw the rows that keep their labels: a splitter, and steps for imbalanced-learn's pipelines.

With `evaluate`, ``Protocol(StratifiedDraws(0.1), transductive=True)`` labels a tenth of the rows
and scores the others, which the learner sees. To score rows that it has never seen, split with
``StratifiedDraws(0.7)`` and put ``HideLabels(0.1)`` in the pipeline.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from sdpkit._base import with_fields
from sdpkit._settings.checks import check_count, check_number
from sdpkit.errors import DataError
from sdpkit.semisupervised._base import UNLABELLED, is_labelled


@dataclass
class StratifiedDraws:
    """Random splits that train on `share` of each class, with a row of each on both sides.

    A draw does not depend on `n_splits`, and it contains the same draw of any smaller share.
    """

    share: float
    n_splits: int = 10
    random_state: int | None = None

    def split(self, X: Any, y: ArrayLike, groups: Any = None) -> Iterator[tuple[Any, Any]]:
        check_number("share", self.share, zero=False, below=1)
        check_count("n_splits", self.n_splits)
        labels, rng = np.asarray(y), np.random.default_rng(self.random_state)
        classes, counts = np.unique(labels, return_counts=True)
        if counts.min() < 2:
            raise DataError(f"a draw needs 2 rows of each class, got 1 of {classes[counts < 2][0]}")
        for _ in range(self.n_splits):
            order = rng.permutation(len(labels))
            drawn = _first_of_each_class(labels[order], self.share, spare=1)
            yield order[drawn], order[~drawn]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


@with_fields
class HideLabels(BaseEstimator):
    """Keep the labels of a random `share` of each class, at least one row, and mark the rest -1."""

    share: float = 0.1
    random_state: int | None = None

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
        check_number("share", self.share, zero=False, most=1)
        labels = np.asarray(y)
        with_minus_one = {"b": int, "u": int, "U": object}.get(labels.dtype.kind, labels.dtype)
        labels = labels.astype(with_minus_one)
        order = np.random.default_rng(self.random_state).permutation(len(labels))
        order = order[is_labelled(labels[order])]
        labels[order[~_first_of_each_class(labels[order], self.share, spare=0)]] = UNLABELLED
        self.sample_indices_ = np.arange(len(labels))
        return X, labels


class DropUnlabelled(BaseEstimator):
    """Drop the training rows marked -1, so that a supervised classifier can follow."""

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
        labelled = is_labelled(y)
        self.sample_indices_ = np.flatnonzero(labelled)
        return (X if hasattr(X, "shape") else np.asarray(X))[labelled], np.asarray(y)[labelled]


def _first_of_each_class(y: np.ndarray, share: float, spare: int) -> np.ndarray:
    """Mark the first `share` of each class: one row or more, but not its last `spare`."""
    first = np.zeros(len(y), dtype=bool)
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        first[rows[: np.clip(int(share * len(rows) + 0.5), 1, len(rows) - spare)]] = True
    return first
