"""Feature clustering and ranking: our reconstruction of Liu et al. (2014)."""

import numpy as np

from sdpkit._numerics.discretise import mdl_bins
from sdpkit._numerics.information import information_gain, symmetric_uncertainty
from sdpkit._numerics.medoids import k_medoids, shares
from sdpkit.reducers._base import Selector, best_first, how_many


class FECAR(Selector):
    """Cluster the metrics by symmetric uncertainty, and keep each cluster's most informative.

    The clustering, and each cluster's share of `n_features`, are those of `HFDRA`. The defaults
    are HFDRA's too, as we did not have FECAR's own.

    Attributes
    ----------
    scores_ : each metric's information gain
    members_ : each cluster's column positions, its medoid first
    """

    def __init__(self, n_clusters: float = 0.5, n_features: float = 2 / 3) -> None:
        self.n_clusters = n_clusters
        self.n_features = n_features

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        k = how_many("n_clusters", self.n_clusters, X.shape[1], round_down=True)
        total = how_many("n_features", self.n_features, X.shape[1])
        bins = mdl_bins(X, y)
        self.scores_ = information_gain(bins, y)
        order = best_first(self.scores_, X)
        self.members_ = k_medoids(symmetric_uncertainty(bins), order[:k])
        return [
            metric
            for members, share in zip(self.members_, shares(self.members_, total), strict=True)
            for metric in sorted(members, key=order.index)[:share]
        ]
