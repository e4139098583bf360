"""Nearest neighbours: of new rows, and of the points among themselves."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors, kneighbors_graph


def nearest(X: np.ndarray, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and positions of each row's `k` nearest points, or of all if fewer."""
    return NearestNeighbors(n_neighbors=min(k, len(points))).fit(points).kneighbors(X)


def neighbour_graph(points: np.ndarray, k: int) -> sparse.csr_array:
    """Return the squared lengths of the edges from each point to its `k` nearest, both ways.

    Each point is joined to itself too. No length is quite 0, which a sparse matrix would drop.
    """
    graph = kneighbors_graph(points, min(k + 1, len(points)), mode="distance", include_self=True)
    graph.data = np.maximum(graph.data**2, np.finfo(float).tiny)
    return sparse.csr_array(graph.maximum(graph.T))
