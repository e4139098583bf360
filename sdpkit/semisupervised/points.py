"""Distinct rows, here called points, and the graph of their nearest neighbours.

Metric tables repeat many rows. Working on points is faster, gives equal rows equal scores, and
keeps the order of the rows, which in public data often follows the label, from breaking any tie.
"""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors


def distinct(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the points of `X`, in an order that its own does not affect, and each row's point."""
    _, first, point_of = np.unique(_keys(X), return_index=True, return_inverse=True)
    return X[first], point_of


def locate(X: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return each row's position among the points that `distinct` gave, or -1 if it is new."""
    known, wanted = _keys(points), _keys(X)
    position = np.searchsorted(known, wanted) % len(known)
    return np.where(known[position] == wanted, position, -1)


def thin(count: int, most: int) -> np.ndarray:
    """Return at most `most` evenly spaced positions below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def nearest(X: np.ndarray, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and positions of each row's `k` nearest points, or of all if fewer."""
    return NearestNeighbors(n_neighbors=min(k, len(points))).fit(points).kneighbors(X)


def neighbour_graph(points: np.ndarray, k: int) -> sparse.csr_array:
    """Return the lengths of the edges from each point to itself and its `k` nearest, both ways."""
    lengths, ends = nearest(points, points, k + 1)
    lengths = np.maximum(lengths, np.finfo(float).tiny)  # a sparse matrix drops an edge of 0
    starts = np.arange(0, ends.size + 1, ends.shape[1])
    graph = sparse.csr_array((lengths.ravel(), ends.ravel(), starts), shape=(len(points),) * 2)
    return graph.maximum(graph.T)


def _keys(X: np.ndarray) -> np.ndarray:
    rows = np.ascontiguousarray(X + 0.0)  # adding 0 turns -0.0 into 0.0
    return rows.view(f"V{rows[0].nbytes}").ravel()
