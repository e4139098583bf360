"""ReliefF (Kononenko 1994)."""

import numpy as np
from numba import njit

from sdpkit._numerics.scaling import Scaling
from sdpkit._settings.checks import check_count
from sdpkit.reducers._ranked import Ranked


class ReliefF(Ranked):
    """Keep the metrics that differ between nearby rows of unlike class, and not of like class.

    Every row is compared with its `n_neighbors` nearest of each class, by Manhattan distance on
    metrics scaled to their ranges. A metric's score is its mean difference to the other class less
    that to the row's own. The scores equal Weka's.
    """

    def __init__(self, n_features: float = 2 / 3, *, n_neighbors: int = 10) -> None:
        self.n_features = n_features
        self.n_neighbors = n_neighbors

    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        check_count("n_neighbors", self.n_neighbors)
        columns = np.ascontiguousarray(Scaling("minmax", X)(X).T)
        return _weights(columns, y.astype(np.int64), min(int(self.n_neighbors), len(y)))


@njit(cache=True)
def _weights(columns: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    metrics, n = columns.shape
    weights, distance = np.zeros(metrics), np.empty(n)
    nearest, found, farthest = (
        np.empty((2, k), np.int64),
        np.empty(2, np.int64),
        np.empty(2, np.int64),
    )
    for i in range(n):
        distance[:] = 0
        for column in columns:
            own = column[i]
            for j in range(np.uint64(n)):
                distance[j] += abs(column[j] - own)
        found[:] = 0
        for j in range(n):
            c = y[j]
            if j == i or (found[c] == k and distance[j] >= distance[nearest[c, farthest[c]]]):
                continue
            # A tie for the last place goes to the earlier row.
            nearest[c, found[c] if found[c] < k else farthest[c]] = j
            found[c], farthest[c] = min(found[c] + 1, k), 0
            for place in range(found[c]):
                if distance[nearest[c, place]] > distance[nearest[c, farthest[c]]]:
                    farthest[c] = place
        for c in range(2):
            for j in nearest[c, : found[c]]:
                share = (-1 if c == y[i] else 1) / (found[c] * n)
                for metric in range(metrics):
                    weights[metric] += share * abs(columns[metric, i] - columns[metric, j])
    return weights
