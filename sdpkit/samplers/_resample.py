"""Weka's way to balance the classes."""

from typing import Any

import numpy as np
from imblearn.base import BaseSampler

from sdpkit._base import encode
from sdpkit._numerics.java import JavaRandom


class Resample(BaseSampler):
    """Draw half as many rows as there are from each class, with replacement, defective first.

    This is Weka's supervised Resample filter with a bias of 1. Unlike oversampling it keeps the
    number of rows, so it drops rows of the majority as well as copying those of the minority.

    Attributes
    ----------
    sample_indices_ : the position that each new row was drawn from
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
