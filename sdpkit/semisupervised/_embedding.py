"""The half of LDS that needs no labels: graph distances, then multidimensional scaling."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from sdpkit._base import rows_to_fit, rows_to_score
from sdpkit._numerics.neighbours import nearest
from sdpkit._numerics.paths import path_distances
from sdpkit._numerics.points import distinct, thin
from sdpkit._numerics.scaling import Scaling
from sdpkit._settings.checks import check_count, check_number


class PathEmbedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Coordinates in which rows are close if a path through dense regions joins them.

    `LDS` is this step and then `GradientTSVM`, and it describes the parameters and approximations.
    Use the two apart to embed once and learn from many sets of labels.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        The sum of squares of each coordinate over the fitted rows.
    """

    def __init__(
        self,
        rho: float = 0.0,
        *,
        n_neighbors: int | None = None,
        delta: float = 0.1,
        max_points: int = 1500,
        scale: str | None = "log",
    ) -> None:
        self.rho = rho
        self.n_neighbors = n_neighbors
        self.delta = delta
        self.max_points = max_points
        self.scale = scale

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
