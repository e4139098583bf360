"""Steps for imbalanced-learn's pipelines, which change what a method gets to learn from."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from sdpkit._base import with_fields
from sdpkit._settings.checks import check_count
from sdpkit.data import UNLABELLED


@with_fields
class AtMost(BaseEstimator):
    """Keep a random sample of about `rows` labelled rows, in each class's share, if there are more.

    A class keeps at least ten rows if it has them, and unlabelled rows all stay.

    Attributes
    ----------
    sampled_ : whether any row was left out
    """

    rows: int = 5000
    random_state: int | None = None

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
        check_count("rows", self.rows)
        y, random = np.asarray(y), check_random_state(self.random_state)
        kept = y == UNLABELLED
        share = self.rows / np.sum(~kept)
        for label in np.unique(y[~kept]):
            own = random.permutation(np.flatnonzero(y == label))
            kept[own[: max(10, round(share * len(own)))]] = True
        self.sample_indices_, self.sampled_ = np.flatnonzero(kept), not kept.all()
        return X[kept], y[kept]


@with_fields
class ShuffleLabels(BaseEstimator):
    """Shuffle the labels, so that nothing is left to learn. That makes a method a control."""

    random_state: int | None = None

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
        y = np.array(y)
        y[y != UNLABELLED] = check_random_state(self.random_state).permutation(y[y != UNLABELLED])
        return X, y
