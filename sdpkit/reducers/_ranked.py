"""Selectors that score each metric and keep the best."""

from abc import abstractmethod

import numpy as np
from numba import njit

from sdpkit._base import count, with_fields
from sdpkit._numerics.mdl import information_gain, mdl_bins, symmetric_uncertainty
from sdpkit._numerics.mic import mic_with
from sdpkit.preprocessing import Scaling
from sdpkit.reducers._base import Selector, best_first, how_many


@with_fields
class Ranked(Selector):
    """Keep the `n_features` metrics with the best `scores_`: a count, or a share of them all."""

    n_features: float = 2 / 3

    @abstractmethod
    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Score each column; higher is better."""

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        kept = how_many("n_features", self.n_features, X.shape[1])
        self.scores_ = self._score(X, y)
        return best_first(self.scores_, X)[:kept]


class TopIG(Ranked):
    """Keep the metrics whose MDL bins say most about the label. `scores_` are Weka's, in bits."""

    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return information_gain(mdl_bins(X, y), y)


class TopMIC(Ranked):
    """Keep the metrics with the highest maximal information coefficient with the label."""

    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return mic_with(X, y)


class FCBF(Selector):
    """Walk the relevant metrics, best first, and drop the redundant ones (Yu and Liu 2003).

    Of M metrics, the M / ln M with the highest symmetric uncertainty (SU) with the label are
    relevant, on MDL bins. One is redundant if its SU with a kept one is at least that with the
    label. The best metric is always kept. `scores_` has each metric's SU with the label.
    """

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        su = symmetric_uncertainty(np.column_stack([mdl_bins(X, y), y])).round(12)
        self.scores_ = su[-1, :-1]
        order = best_first(self.scores_, X)
        if len(order) > 1:
            order = order[: int(len(order) / np.log(len(order)))]
        kept = order[:1]
        for metric in order[1:]:
            if self.scores_[metric] > su[metric, kept].max():
                kept.append(metric)
        return kept


@with_fields
class ReliefF(Ranked):
    """Keep the metrics that differ between nearby rows of unlike class, and not of like class.

    Every row is compared with its `n_neighbors` nearest of each class, by Manhattan distance on
    metrics scaled to their ranges. A metric's score is its mean difference to the other class less
    that to the row's own (Kononenko 1994). The scores equal Weka's.
    """

    n_neighbors: int = count(10)

    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(Scaling("minmax", X)(X).T)
        return _weights(columns, y.astype(np.int64), min(int(self.n_neighbors), len(y)))


@njit(cache=True)
def _weights(columns: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    metrics, n = columns.shape
    weights, distance, nearest = np.zeros(metrics), np.empty(n), np.empty((2, k), np.int64)
    found, farthest = np.empty(2, np.int64), np.empty(2, np.int64)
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
