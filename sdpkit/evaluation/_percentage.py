"""Weka's percentage split."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdpkit._numerics.java import JavaRandom
from sdpkit.errors import DataError


@dataclass
class PercentageSplit:
    """Shuffle the rows as Weka does, train on the first `percent` and test on the rest.

    There are no strata. If the training rows lack a class, the rows are shuffled again.
    """

    percent: float = 70
    random_state: int | None = None

    def split(self, X: Any, y: Any, groups: None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        y, random = np.asarray(y), JavaRandom(self.random_state)
        size, classes = int(len(y) * self.percent / 100 + 0.5), len(np.unique(y))
        if not classes <= size < len(y):
            raise DataError(f"{self.percent}% of {len(y)} rows leaves too few to train or to test")
        while len(np.unique(y[(order := random.permutation(len(y)))[:size]])) < classes:
            pass
        yield order[:size], order[size:]

    def get_n_splits(self, *_: Any, **__: Any) -> int:
        return 1
