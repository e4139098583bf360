"""The half of LDS that needs no labels: graph distances, then multidimensional scaling."""

from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from sdpkit._base import rows_to_fit, rows_to_score, with_fields
from sdpkit._numerics.points import distinct, thin
from sdpkit._settings.checks import check_count, check_number
from sdpkit.preprocessing import Scaling
from sdpkit.semisupervised._base import nearest, neighbour_graph

LARGEST_EXPONENT = 700.0  # a path of thousands of edges at exp(700) each is still finite


@with_fields
class PathEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Coordinates in which rows are close if a path through dense regions joins them.

    `LDS` is this step and then `GradientTSVM`, and it describes the parameters and approximations.
    Use the two apart to embed once and learn from many sets of labels.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        The sum of squares of each coordinate over the fitted rows.
    """

    rho: float = 0.0
    n_neighbors: int | None = None
    delta: float = 0.1
    max_points: int = 1500
    scale: str | None = "log"

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        metrics = rows_to_fit(self, X)
        self._scaling = Scaling(self.scale, metrics)
        points, point_of = distinct(self._scaling(metrics))
        self._embedding = self.embed(points, np.bincount(point_of))
        self.eigenvalues_ = self._embedding.eigenvalues
        self._n_features_out = len(self.eigenvalues_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        points, point_of = distinct(self._scaling(metrics))
        return self._embedding(points)[point_of]

    def embed(self, points: np.ndarray, counts: np.ndarray) -> "_Projection | _Landmarks":
        """Return the map to coordinates, fitted to scaled points that each hold `counts` rows."""
        check_number("rho", self.rho, also=[np.inf])
        check_count("n_neighbors", self.n_neighbors, also=[None])
        check_number("delta", self.delta, most=1)
        check_count("max_points", self.max_points, 2)
        if self.rho == 0 and self.n_neighbors is None:
            return _Projection(points, counts, self.delta)
        landmarks = points[thin(len(points), self.max_points)]
        counts = np.bincount(nearest(points, landmarks, 1)[1][:, 0], counts, len(landmarks))
        squares = path_distances(landmarks, self.rho, self.n_neighbors) ** 2
        apart = np.isinf(squares)
        squares[apart] = 2 * squares[~apart].max()
        return _Landmarks(landmarks, counts, squares, self.delta)


class _Projection:
    """Principal components, which is what MDS makes of straight-line distances."""

    def __init__(self, points: np.ndarray, counts: np.ndarray, delta: float) -> None:
        self._centre = np.average(points, axis=0, weights=counts)
        centred = points - self._centre
        self.eigenvalues, self._axes = _leading((centred.T * counts) @ centred, delta)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return (points - self._centre) @ self._axes


class _Landmarks:
    """Classical MDS of points that each stand for `counts` rows. A row goes with the nearest."""

    def __init__(
        self, points: np.ndarray, counts: np.ndarray, squares: np.ndarray, delta: float
    ) -> None:
        means = np.average(squares, axis=0, weights=counts)
        inner = (means + means[:, None] - np.average(means, weights=counts) - squares) / 2
        root = np.sqrt(counts)
        self.eigenvalues, vectors = _leading(inner * np.outer(root, root), delta)
        self._points = points
        self._coordinates = (inner * root) @ vectors / np.sqrt(self.eigenvalues.clip(1e-300))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self._coordinates[nearest(points, self._points, 1)[1][:, 0]]


def _leading(matrix: np.ndarray, delta: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenpairs before the first that is small and has little after it."""
    values, vectors = eigh(matrix, driver="evd")
    values, vectors = values[::-1].clip(0), vectors[:, ::-1]
    after = values.sum() - values.cumsum()
    small = (values < delta * values[0]) & (after < delta * values.sum())
    kept = max(1, np.sum(~small & (values > 1e-12 * values[0])))
    return values[:kept], vectors[:, :kept].copy()


def path_distances(points: np.ndarray, rho: float, n_neighbors: int | None = None) -> np.ndarray:
    """Return log(1 + S) / rho for each two points, where S is the cost of the cheapest path.

    An edge of length d, in units of the mean edge, costs exp(rho d) - 1. At rho = 0 the distance is
    the shortest path, and at infinity the longest edge that a path must take. That edge also stands
    in where the cost would overflow, which is right to about 1%. With no path it is infinite.

    >>> path_distances(np.array([[0.0], [1.0], [3.0]]), np.inf)[0].tolist()
    [0.0, 0.5, 1.0]
    """
    if len(points) == 1:
        return np.zeros((1, 1))
    lengths = pdist(points)
    edge = np.ones(len(lengths), dtype=bool)
    if n_neighbors is not None:
        edge = squareform(neighbour_graph(points, n_neighbors).toarray(), checks=False) > 0
    lengths /= lengths[edge].mean() or 1
    if rho == 0:
        return _cheapest_paths(squareform(np.where(edge, lengths, np.inf)))
    beyond = lengths.max() + 1  # `linkage` takes no infinity
    longest = cophenet(linkage(np.where(edge, lengths, beyond), "single"))
    longest = squareform(np.where(longest < beyond, longest, np.inf))
    if rho == np.inf:
        return longest
    costs = np.where(edge, np.expm1(np.minimum(rho * lengths, LARGEST_EXPONENT)), np.inf)
    return np.maximum(np.log1p(_cheapest_paths(squareform(costs))) / rho, longest)


@njit(cache=True)
def _cheapest_paths(cost: np.ndarray) -> np.ndarray:
    """Floyd and Warshall's algorithm, in place, on one triangle of a symmetric matrix."""
    n = len(cost)
    via = np.empty(n)
    for k in range(n):
        for i in range(n):
            via[i] = cost[max(i, k), min(i, k)]
        for i in range(n):
            row, first_leg = cost[i], via[i]
            for j in range(i):
                row[j] = min(row[j], first_leg + via[j])
    for i in range(n):
        for j in range(i):
            cost[j, i] = cost[i, j]
    return cost
