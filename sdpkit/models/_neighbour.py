"""Weka's nearest-neighbour classifier."""

import numpy as np
from numba import njit

from sdpkit._base import EvenClassifier


class NearestNeighbour(EvenClassifier):
    """One nearest neighbour, by Euclidean distance on metrics scaled to their training ranges.

    All rows that tie for nearest vote, and each class starts with 1 / n of a vote.

    Parameters
    ----------
    growing_ranges : bool
        Widen the ranges with each row of a call to `predict`, as Weka does. A prediction then
        depends on the rows before it, so set it only to match results made that way.
    """

    def __init__(self, *, growing_ranges: bool = False) -> None:
        self.growing_ranges = growing_ranges

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.columns_, self.y_ = X.T.copy(), y

    def _support(self, X: np.ndarray) -> np.ndarray:
        low, high = self.columns_.min(axis=1), self.columns_.max(axis=1)
        votes = _votes(self.columns_, self.y_, X, low, high, bool(self.growing_ranges))
        return votes + 1 / len(self.y_)


@njit(cache=True, error_model="numpy")
def _votes(
    columns: np.ndarray, y: np.ndarray, X: np.ndarray, low: np.ndarray, high: np.ndarray, grow: bool
) -> np.ndarray:
    scaled, distance, votes = np.empty(columns.shape), np.empty(len(y)), np.zeros((len(X), 2))
    for row in range(len(X)):
        distance[:] = 0
        # Scaling before subtracting, and summing in column order, gives Weka's ties.
        for j in range(len(columns)):
            value, column = X[row, j], scaled[j]
            widens = grow and not low[j] <= value <= high[j]
            if widens:
                low[j], high[j] = min(low[j], value), max(high[j], value)
            span = high[j] - low[j]
            if span == 0:
                continue
            if widens or row == 0:
                for i in range(len(y)):
                    column[i] = (columns[j, i] - low[j]) / span
            value = (value - low[j]) / span
            for i in range(len(y)):
                distance[i] += (column[i] - value) ** 2
        nearest = np.inf
        for i in range(len(y)):
            if distance[i] <= nearest:
                if distance[i] < nearest:
                    nearest, votes[row] = distance[i], 0
                votes[row, y[i]] += 1
    return votes
