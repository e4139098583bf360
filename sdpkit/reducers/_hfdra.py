"""The hybrid feature dimensionality reduction approach of Zhang, Jiang and Yan (2023)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_X_y

from sdpkit._base import BinaryMixin, encode
from sdpkit._numerics.discretise import mdl_bins
from sdpkit._numerics.information import information_gain
from sdpkit._numerics.medoids import k_medoids
from sdpkit._numerics.mic import mic_matrix
from sdpkit.errors import UsageError
from sdpkit.reducers._base import best_first, how_many
from sdpkit.reducers._kpca import KPCA


class HFDRA(BinaryMixin, KPCA):
    """Cluster similar metrics, and replace each cluster by its kernel principal components.

    k-medoids starts from the metrics with the highest information gain, and its similarity is the
    maximal information coefficient. Each cluster then goes through `KPCA`. An output column is
    named after its cluster's medoid, as ``loc_kpc1``.

    Parameters
    ----------
    n_clusters : a count, or a share of the metrics, rounded down
    n_components : a count, or a share of the metrics
        The clusters share it by their sizes. Each share is rounded and is at least 1, so the
        output is only about this wide.
    clusters : lists of column positions, to use instead of finding clusters
    standardize : as for `KPCA`

    Attributes
    ----------
    clusters_ : each cluster's metrics by name, its medoid first
    members_ : the same as column positions
    dimensions_ : the number of components of each cluster
    gain_ : each metric's information gain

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
        y = encode(check_X_y(X, y, estimator=self)[1])[1]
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
