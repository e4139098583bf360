"""Kernel PCA of all metrics or of their clusters (HFDRA), and FECAR, which clusters alike.

A few software metrics taken together repeat heavily. Weighting each distinct row by its count gives
the components of the whole table from a much smaller kernel matrix.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dspmv
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_X_y, gen_batches
from sklearn.utils.validation import check_is_fitted

from sdpkit._base import BinaryMixin, encode, rows_to_fit, rows_to_score, with_fields
from sdpkit._numerics.mdl import information_gain, mdl_bins, symmetric_uncertainty
from sdpkit._numerics.mic import mic_matrix
from sdpkit._numerics.points import distinct, rbf, thin
from sdpkit.errors import UsageError
from sdpkit.reducers._base import Selector, best_first, how_many, shares

MOST_ROWS = 20_000  # distinct ones; their triangle takes 1.6 GB
_BAND = 128  # rows of a kernel matrix that are computed at a time
_Found = tuple[np.ndarray, np.ndarray, np.ndarray]  # rising eigenvalues, vectors, the rows' means


@with_fields
class KPCA(TransformerMixin, BaseEstimator):
    """Replace the metrics by their leading kernel principal components.

    The kernel is exp(-|x - x'|² / metrics), and the result is that of scikit-learn's `KernelPCA`. A
    component with no variance is a column of zeros, so the width does not depend on the rows.
    Beyond 20,000 distinct rows, the components are those of an evenly spread 20,000. `n_components`
    is a count, or a share of the metrics. `standardize` takes z-scores first, as on raw metrics the
    kernel would find every two rows far apart.
    """

    n_components: float = 2 / 3
    standardize: bool = True

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        metrics = rows_to_fit(self, X)
        total = how_many("n_components", self.n_components, metrics.shape[1])
        self.members_ = self._cluster(metrics, y)
        self.dimensions_ = shares(self.members_, total)
        scaler = StandardScaler(with_mean=self.standardize, with_std=self.standardize)
        self.scaler_ = scaler.set_output(transform="default")
        scaled = self.scaler_.fit_transform(metrics)
        tables = (scaled[:, members] for members in self.members_)
        self.components_, scores = zip(*map(kernel_pca, tables, self.dimensions_), strict=True)
        return np.hstack(scores)

    def transform(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        scaled = self.scaler_.transform(metrics)
        parts = zip(self.components_, self.members_, strict=True)
        return np.hstack([each.transform(scaled[:, members]) for each, members in parts])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        parts = zip(self._prefixes(self._names(input_features)), self.dimensions_, strict=True)
        return np.array([f"{prefix}kpc{i + 1}" for prefix, d in parts for i in range(d)], object)

    def _names(self, input_features: ArrayLike | None = None) -> np.ndarray:
        check_is_fitted(self)
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def _cluster(self, X: np.ndarray, y: Any) -> list[list[int]]:
        return [list(range(X.shape[1]))]

    def _prefixes(self, names: np.ndarray) -> list[str]:
        return [""]


class Components(NamedTuple):
    """A fitted kernel PCA. A row's scores are its kernel with `rows` @ `weights`, less `offset`."""

    rows: np.ndarray
    weights: np.ndarray
    offset: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        points, position = distinct(X)
        bands = gen_batches(len(points), _BAND)
        scores = np.vstack([rbf(points[band], self.rows) @ self.weights for band in bands])
        return (scores - self.offset)[position]


def kernel_pca(X: np.ndarray, dimensions: int) -> tuple[Components, np.ndarray]:
    """Return the leading components of `X` and its scores, with each one's largest positive."""
    rows, position = distinct(X)
    size, counts = len(rows), np.bincount(position)
    if size > MOST_ROWS:
        components = kernel_pca(X[np.isin(position, thin(size, MOST_ROWS))], dimensions)[0]
        return components, components.transform(X)
    root, share = np.sqrt(counts), counts / len(X)
    solve = _by_products if size > max(80, 4 * dimensions) else _by_matrix
    values, vectors, centre = solve(rows, root, share, dimensions)
    real = values > max(1e-12 * values[-1], 1e-14 * len(X))  # the rest is rounding error
    values, vectors = values[real][::-1], vectors[:, real][:, ::-1]
    scores = vectors * np.sqrt(values) / root[:, None]
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), range(len(values))])
    weights = counts[:, None] * scores / values
    weights -= np.outer(share, weights.sum(axis=0))
    zeros = np.zeros((size, dimensions - len(values)))
    scores, weights = np.hstack([scores, zeros]), np.hstack([weights, zeros])
    return Components(rows, weights, centre @ weights), scores[position]


def _by_matrix(rows: np.ndarray, root: np.ndarray, share: np.ndarray, dimensions: int) -> _Found:
    square = rbf(rows, rows)
    centre = square @ share
    square += share @ centre - centre - centre[:, None]
    # All of them: LAPACK's search for a few can come back empty if eigenvalues are equal.
    values, vectors = np.linalg.eigh(root[:, None] * square * root)
    return values[-dimensions:], vectors[:, -dimensions:], centre


def _by_products(rows: np.ndarray, root: np.ndarray, share: np.ndarray, dimensions: int) -> _Found:
    size, mean = len(rows), np.sqrt(share)  # centring removes the direction `mean`
    kernel = np.empty(size * (size + 1) // 2)  # one triangle, packed
    for first in range(0, size, _BAND):
        block = rbf(rows[first : first + _BAND], rows[: first + _BAND])
        part = block[np.tri(len(block), block.shape[1], first, bool)]
        kernel[first * (first + 1) // 2 :][: len(part)] = part

    def product(v: np.ndarray) -> np.ndarray:
        image = root * dspmv(size, 1, kernel, root * (v - mean * (mean @ v)))
        return image - mean * (mean @ image) + v  # + v lets zero eigenvalues converge too

    operator = LinearOperator((size, size), product, dtype=np.float64)
    values, vectors = _lanczos(operator, dimensions, max(2 * dimensions + 1, 20))
    return values - 1, vectors, dspmv(size, 1, kernel, share)


def _lanczos(operator: LinearOperator, wanted: int, basis: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the highest eigenvalues, rising, and their vectors."""
    size = operator.shape[0]
    start = np.random.default_rng(0).uniform(-1, 1, size)
    try:
        return eigsh(operator, wanted, which="LA", v0=start, ncv=basis, tol=0)
    except ArpackError:  # many equal eigenvalues can stall it until the basis is larger
        if basis == size:
            raise
        return _lanczos(operator, wanted, min(2 * basis, size))


class HFDRA(BinaryMixin, KPCA):
    """Cluster similar metrics, and replace each cluster by its kernel principal components.

    k-medoids starts from the metrics with the highest information gain, and its similarity is the
    maximal information coefficient. Each cluster then goes through `KPCA`. An output column is
    named after its cluster's medoid, as ``loc_kpc1``. `clusters_` names each cluster's metrics,
    medoid first, and `dimensions_` counts its components.

    `n_clusters`, rounded down, and `n_components` are counts or shares of the metrics. Clusters
    share the components by size, each rounded and at least 1, so the output is only about that
    wide. `clusters` gives lists of column positions to use instead of finding any.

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
