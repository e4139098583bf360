"""Reducers that cluster the metrics around medoids: HFDRA (Zhang, Jiang and Yan 2023) and FECAR."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_X_y

from sdpkit._base import BinaryMixin, encode, with_fields
from sdpkit._numerics.mdl import information_gain, mdl_bins, symmetric_uncertainty
from sdpkit._numerics.mic import mic_matrix
from sdpkit.errors import UsageError
from sdpkit.reducers._base import Selector, best_first, how_many, shares
from sdpkit.reducers._kpca import KPCA


class HFDRA(BinaryMixin, KPCA):
    """Cluster similar metrics, and replace each cluster by its kernel principal components.

    k-medoids starts from the metrics with the highest information gain, and its similarity is the
    maximal information coefficient. Each cluster then goes through `KPCA`. An output column is
    named after its cluster's medoid, as ``loc_kpc1``. `clusters_` names each cluster's metrics,
    medoid first, and `dimensions_` counts its components.

    Parameters
    ----------
    n_clusters : a count, or a share of the metrics, rounded down
    n_components : a count, or a share of the metrics
        The clusters share it by their sizes. Each share is rounded and is at least 1, so the
        output is only about this wide.
    clusters : lists of column positions, to use instead of finding clusters
    standardize : as for `KPCA`

    >>> import sdpkit
    >>> data = sdpkit.load("synthetic/alder-1")
    >>> HFDRA().fit(data.X[["wmc", "ic", "npm", "cbm"]], data.y).clusters_
    [['wmc', 'npm'], ['ic', 'cbm']]
    """

    def __init__(
        self,
        n_clusters: float = 0.5,
        n_components: float = 2 / 3,
        *,
        clusters: Sequence[Sequence[int]] | None = None,
        standardize: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.clusters = clusters
        self.standardize = standardize

    @property
    def clusters_(self) -> list[list[str]]:
        names = self._names()
        return [names[members].tolist() for members in self.members_]

    def _cluster(self, X: np.ndarray, y: Any) -> list[list[int]]:
        y = encode(check_X_y(X, y, estimator=self)[1], strict=False)[1]
        self.gain_ = information_gain(mdl_bins(X, y), y)
        if self.clusters is None:
            k = how_many("n_clusters", self.n_clusters, X.shape[1], round_down=True)
            return k_medoids(mic_matrix(X), best_first(self.gain_, X)[:k])
        given = [list(members) for members in self.clusters]
        listed = [column for members in given for column in members]
        if not all(given) or len(listed) != X.shape[1] or set(listed) != set(range(len(listed))):
            raise UsageError(
                f"clusters must hold each position from 0 to {X.shape[1] - 1} once, got {given}"
            )
        return given

    def _prefixes(self, names: np.ndarray) -> list[str]:
        return [f"{names[members[0]]}_" for members in self.members_]


@with_fields
class FECAR(Selector):
    """Cluster the metrics by symmetric uncertainty, and keep each cluster's most informative.

    The clustering, and each cluster's share of `n_features`, are those of `HFDRA`. So are the
    defaults, as we did not have those of Liu et al. (2014), whose method this reconstructs.
    """

    n_clusters: float = 0.5
    n_features: float = 2 / 3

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


def k_medoids(similarity: np.ndarray, start: Sequence[int]) -> list[list[int]]:
    """Return a cluster for each starting medoid: its final medoid, and then its other members.

    Each metric joins the most similar medoid, and the member with the highest total similarity to
    the others becomes the medoid, until none moves. Ties go to the earlier cluster, the current
    medoid and the lower column. A medoid stays in its own cluster, so the diagonal is not read.
    """
    similarity = similarity.round(12)
    np.fill_diagonal(similarity, 0)
    medoids = list(start)
    for _ in range(100):
        home = similarity[:, medoids].argmax(axis=1)
        home[medoids] = range(len(medoids))
        clusters = []
        for i, medoid in enumerate(medoids):
            members = np.flatnonzero(home == i).tolist()
            totals = similarity[np.ix_(members, members)].sum(axis=1).round(9)
            if totals.max() > totals[members.index(medoid)]:
                medoid = members[totals.argmax()]
            clusters.append([medoid, *(member for member in members if member != medoid)])
        before, medoids = medoids, [cluster[0] for cluster in clusters]
        if medoids == before:
            break
    return clusters
