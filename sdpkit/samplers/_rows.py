"""Steps that change the training rows: SMOTE, resampling, a sample, and shuffled labels."""

from typing import Any

import numpy as np
import pandas as pd
from imblearn.base import BaseSampler
from imblearn.over_sampling import SMOTE
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from sdpkit._base import encode, with_fields
from sdpkit._numerics.java import JavaRandom
from sdpkit._settings.checks import check_count
from sdpkit.data import UNLABELLED


class Smote(SMOTE):
    """SMOTE that lowers `k_neighbors` to what the minority allows, and skips a minority of one.

    `k_neighbors_` is the number used, and `parents_` has the two rows between which each new one
    lies.
    """

    def fit_resample(self, X: Any, y: Any, **params: Any) -> tuple[Any, Any]:
        check_count("k_neighbors", self.k_neighbors)
        # SMOTE casts its rows to the input's types, which would cut off those of counts.
        if isinstance(X, pd.DataFrame):
            X = X.astype({name: float for name, kind in X.dtypes.items() if kind.kind != "f"})
        elif isinstance(X, list):
            X = np.asarray(X, float).tolist()
        elif getattr(X, "dtype", np.dtype(int)).kind != "f":
            X = X.astype(float) if issparse(X) else np.asarray(X, float)
        return super().fit_resample(X, y, **params)

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        minority = np.unique(y, return_counts=True)[1].min()
        self.k_neighbors_ = int(min(self.k_neighbors, minority - 1))
        self.parents_ = np.empty((0, 2), int)
        if not self.k_neighbors_:
            return X, y
        smote = _Traced(**self.get_params() | {"k_neighbors": self.k_neighbors_})
        smote.sampling_strategy_, smote.pairs = self.sampling_strategy_, {}
        resampled = smote._fit_resample(X, y)
        parents = [np.flatnonzero(y == label)[pairs] for label, pairs in smote.pairs.items()]
        self.parents_ = np.vstack([self.parents_, *parents])
        return resampled


class _Traced(SMOTE):
    """SMOTE that notes, for each class, which two of its rows each new row came from."""

    pairs: dict[Any, np.ndarray]

    def _generate_samples(
        self, X: Any, data: Any, near: Any, rows: Any, ranks: Any, steps: Any, label: Any, y: Any
    ) -> Any:
        self.pairs[label] = np.column_stack([rows, near[rows, ranks]])
        return super()._generate_samples(X, data, near, rows, ranks, steps, label, y)


def double_minority(y: np.ndarray) -> dict[Any, int]:
    """A `sampling_strategy` that doubles the smaller of two classes, or on a tie the clean one."""
    classes, codes = encode(np.asarray(y), strict=False)
    counts = np.bincount(codes)
    return {classes.tolist()[counts.argmin()]: 2 * int(counts.min())}


class Resample(BaseSampler):
    """Draw half as many rows as there are from each class, with replacement, defective first.

    This is Weka's supervised Resample filter with a bias of 1. Unlike oversampling it keeps the
    number of rows, so it drops rows of the majority as well as copying those of the minority.
    """

    _sampling_type = "bypass"
    _parameter_constraints = {"random_state": ["random_state"]}  # noqa: RUF012

    def __init__(self, random_state: int | None = 1) -> None:
        super().__init__()
        self.random_state = random_state

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        codes, random = encode(y, strict=False)[1], JavaRandom(self.random_state)
        classes = [np.flatnonzero(codes == code) for code in (1, 0)]
        drawn = [rows[random.below(np.full(len(y) // 2, len(rows)))] for rows in classes]
        self.sample_indices_ = np.concatenate(drawn)
        return X[self.sample_indices_], y[self.sample_indices_]


@with_fields
class AtMost(BaseEstimator):
    """Keep a random sample of about `rows` labelled rows, in each class's share, if there are more.

    A class keeps at least ten rows if it has them, and unlabelled rows all stay. `sampled_` says
    whether any row was left out.
    """

    rows: int = 5000
    random_state: int | None = None

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
        check_count("rows", self.rows)
        y, random = np.asarray(y), check_random_state(self.random_state)
        kept = ~_labelled(y)
        share = self.rows / np.sum(~kept)
        for label in np.unique(y[~kept]):
            own = random.permutation(np.flatnonzero(y == label))
            kept[own[: max(10, round(share * len(own)))]] = True
        self.sample_indices_, self.sampled_ = np.flatnonzero(kept), not kept.all()
        return (np.asarray(X) if isinstance(X, list) else X)[kept], y[kept]


@with_fields
class ShuffleLabels(BaseEstimator):
    """Shuffle the labels, so that nothing is left to learn. That makes a method a control."""

    random_state: int | None = None

    def fit_resample(self, X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
        known = _labelled(y := np.array(y))
        y[known] = check_random_state(self.random_state).permutation(y[known])
        return X, y


def _labelled(y: np.ndarray) -> np.ndarray:
    return (y != UNLABELLED) | (len(np.unique(y)) < 3)  # beside one other label, -1 is a class
