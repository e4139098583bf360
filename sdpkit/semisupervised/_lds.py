"""Low-density separation (Chapelle and Zien, 2005): graph distances, MDS, and then an SVM."""

from dataclasses import KW_ONLY
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from sdpkit._base import check_fields, count, number, rows_to_fit, rows_to_score, with_fields
from sdpkit._numerics.points import distinct, thin
from sdpkit.preprocessing import Scaling
from sdpkit.semisupervised._base import LinearLearner, Tally, nearest, neighbour_graph

ANNEALING = 0.01 * 100 ** (np.arange(1, 12) / 11)  # the unlabelled rows' cost, as a share of C
LARGEST_EXPONENT = 700.0  # a path of thousands of edges at exp(700) each is still finite


@with_fields
class GradientTSVM(LinearLearner):
    """A linear transductive SVM with a smooth loss, fitted by descent: the second half of `LDS`.

    With f = w·x + b and labels t = ±1, it minimises

        |w|² / 2 + C Σ max(0, 1 - t f)² + C* Σ exp(-3 f²)

    over the labelled and the unlabelled rows in turn. The balance constraint, that f has the same
    mean on the unlabelled rows as t on the labelled, fixes b. The loss has local minima, so C* is
    annealed up to C in eleven stages. `C` is in units of one over the total variance of the rows;
    Chapelle and Zien's default is 1. `scale` is as for `LDS`.
    """

    _: KW_ONLY
    C: float = number(0.1, zero=False)
    scale: str | None = "log"

    def _learn(self, rows: Tally) -> None:
        mean = np.average(rows.points, axis=0, weights=rows.counts)
        unit = np.sqrt(np.average((rows.points - mean) ** 2, axis=0, weights=rows.counts).sum())
        centre = np.average(rows.points, axis=0, weights=rows.targets)
        z, b = (rows.points - centre) / (unit or 1), 2 * rows.share - 1
        classes, where = np.nonzero(rows.labelled)
        known, t, known_cost = z[where], 2 * classes - 1, self.C * rows.labelled[classes, where]

        def objective(w: np.ndarray, cost: np.ndarray) -> tuple[float, np.ndarray]:
            slack, f = np.maximum(0, 1 - t * (known @ w + b)), z @ w + b
            bump = cost * np.exp(-3 * np.minimum(f * f, 100))  # underflow is slow
            gradient = w - 2 * (known_cost * slack * t) @ known - 6 * (bump * f) @ z
            return w @ w / 2 + known_cost @ slack**2 + bump.sum(), gradient

        w = np.zeros(z.shape[1])
        for share in ANNEALING:
            w = minimize(objective, w, share * self.C * rows.unlabelled, "L-BFGS-B", jac=True).x
        w /= unit or 1
        self._keep(w, b - w @ centre)


@with_fields
class LDS(GradientTSVM):
    """Low-density separation: a `GradientTSVM` on a `PathEmbedding` of all the rows.

    A row marked -1 is unlabelled. With `rho` = 0 and all pairs joined, the embedding is
    exactly PCA, at any size. Otherwise it is built on the distinct rows, and two approximations
    apply: beyond `max_points` of them an evenly spread sample is embedded, and any other row, new
    ones included, takes the coordinates of the nearest embedded one.

    An edge of length d, in units of the mean edge, costs exp(rho d) - 1, so with a larger `rho` a
    gap between clusters counts more. On four NASA sets, 0 did best. With `n_neighbors`, two rows
    that no path joins get twice the largest squared distance. MDS stops at the first eigenvalue
    below the share `delta` of the largest that also has less than that share of their sum after it.
    `scale` is "log" for log(1 + x) and then z-scores, "standard", "minmax" or None.

    >>> LDS().fit([[1], [2], [3], [70], [80], [90]], [0, -1, -1, -1, -1, 1]).transduction_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    rho: float = 0.0
    n_neighbors: int | None = None
    delta: float = 0.1
    max_points: int = 1500

    def _learn(self, rows: Tally) -> None:
        shared = {name: getattr(self, name) for name in PathEmbedding().get_params()}
        self._embedding = PathEmbedding(**shared).embed(rows.points, rows.counts)
        self.eigenvalues_ = self._embedding.eigenvalues
        super()._learn(rows._replace(points=self._embedding(rows.points)))

    def _score(self, points: np.ndarray) -> np.ndarray:
        return super()._score(self._embedding(points))


@with_fields
class PathEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Coordinates in which rows are close if a path through dense regions joins them.

    `LDS` is this step and then `GradientTSVM`, and it describes the parameters and approximations.
    Use the two apart to embed once and learn from many sets of labels.
    """

    rho: float = number(0.0, also=[np.inf])
    n_neighbors: int | None = count(None, also=[None])
    delta: float = number(0.1, most=1)
    max_points: int = count(1500, 2)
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
        check_fields(self)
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
    """
    if len(points) == 1:
        return np.zeros((1, 1))
    lengths = pdist(points)
    edge = np.ones(len(lengths), dtype=bool)
    if n_neighbors is not None:
        edge = squareform(neighbour_graph(points, n_neighbors).toarray(), checks=False) > 0
    lengths /= lengths[edge].mean() or 1
    if rho == 0:
        return _cheapest_paths(np.where(edge, lengths, np.inf))
    beyond = lengths.max() + 1  # `linkage` takes no infinity
    longest = cophenet(linkage(np.where(edge, lengths, beyond), "single"))
    longest = squareform(np.where(longest < beyond, longest, np.inf))
    if rho == np.inf:
        return longest
    costs = np.where(edge, np.expm1(np.minimum(rho * lengths, LARGEST_EXPONENT)), np.inf)
    return np.maximum(np.log1p(_cheapest_paths(costs)) / rho, longest)


def _cheapest_paths(costs: np.ndarray) -> np.ndarray:
    return shortest_path(csgraph_from_dense(squareform(costs), null_value=np.inf))
