"""Splitters that leave one row out of a small data set, and make folds of a larger one."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, LeaveOneOut

from sdpkit.evaluation._protocol import StratifiedFolds


@dataclass
class SizedFolds:
    """Leave-one-out for at most `most_rows` rows, and otherwise `StratifiedFolds(n_splits)`.

    With `in_order`, the folds are runs of consecutive rows, neither shuffled nor stratified,
    unless one of them would hold a whole class.
    """

    n_splits: int = 10
    _: KW_ONLY
    most_rows: int = 100
    in_order: bool = False
    random_state: int | None = None

    def split(self, X: Any, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        y = np.asarray(y)
        stratified = StratifiedFolds(self.n_splits, self.random_state).split(X, y)  # checks `y`
        if len(y) <= self.most_rows:
            return LeaveOneOut().split(X)
        if self.in_order:
            runs = list(KFold(min(self.n_splits, len(y))).split(X))
            if all(np.ptp(y[train]) for train, _ in runs):
                return iter(runs)
        return stratified


class AccumulatingFolds(SizedFolds):
    """`SizedFolds` whose training rows pile up, as in a loop that never empties its list.

    From the second fold on they include the test rows, so `evaluate` refuses this splitter unless
    the protocol declares `train_on_test_rows`.

    >>> [train.tolist() for train, _ in AccumulatingFolds().split([[0]] * 4, [0, 0, 1, 1])][:2]
    [[1, 2, 3], [1, 2, 3, 0, 2, 3]]
    """

    def split(self, X: Any, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        pile = np.empty(0, int)
        for train, test in super().split(X, y):
            pile = np.r_[pile, train]
            yield pile, test
