"""Exact nearest neighbours: of new rows, and of the points among themselves."""

import numpy as np
from numba import njit
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

TILE = 192  # points along a side of a block of distances, which should fit the processor's cache


def nearest(X: np.ndarray, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and positions of each row's `k` nearest points, or of all if fewer."""
    return NearestNeighbors(n_neighbors=min(k, len(points))).fit(points).kneighbors(X)


def neighbour_graph(points: np.ndarray, k: int) -> sparse.csr_array:
    """Return the squared lengths of the edges from each point to its `k` nearest, both ways.

    Each point is joined to itself too. No length is quite 0, which a sparse matrix would drop.

    This is most of the time of a graph method. Unlike `nearest`, it measures each pair once, and
    it starts with points of like size, so that few candidates enter a list only to leave it.
    """
    n, k = len(points), min(k + 1, len(points))
    order = np.argsort(points.sum(axis=1), kind="stable")
    ordered = points[order] - points.mean(axis=0)
    norms = np.einsum("ij,ij->i", ordered, ordered)
    squares, ends, reach = np.full((n, k), np.inf), np.zeros((n, k), np.int64), np.full(n, np.inf)
    squares[:, 0], ends[:, 0] = -np.inf, np.arange(n)
    for gap in range(0, n, TILE):
        for top in range(0, n - gap, TILE):
            left = top + gap
            products = ordered[top : top + TILE] @ ordered[left : left + TILE].T
            _scan(products, top, left, norms, squares, ends, reach)
    back = np.argsort(order)
    edges = squares[back].clip(np.finfo(float).tiny).ravel(), order[ends[back]].ravel()
    graph = sparse.csr_array((*edges, np.arange(0, n * k + 1, k)), shape=(n, n))
    return graph.maximum(graph.T)


@njit(cache=True)
def _scan(
    products: np.ndarray,
    top: int,
    left: int,
    norms: np.ndarray,
    squares: np.ndarray,
    ends: np.ndarray,
    reach: np.ndarray,
) -> None:
    """Offer each pair of a block to the sorted lists of both its points. `reach` ends each list."""
    last, step = np.uint64(squares.shape[1] - 1), np.uint64(1)  # unsigned indices are quicker
    their_norms, their_reach = norms[left:], reach[left:]
    for i in range(len(products)):
        row, one, norm = products[i], top + i, norms[top + i]
        for j in range(len(row)):
            square = norm + their_norms[j] - 2 * row[j]
            if square >= max(reach[one], their_reach[j]) or left + j <= one:
                continue
            for owner, end in ((one, left + j), (left + j, one)):
                if square < reach[owner]:
                    lengths, places, at = squares[owner], ends[owner], last
                    while lengths[at - step] > square:
                        lengths[at], places[at] = lengths[at - step], places[at - step]
                        at -= step
                    lengths[at], places[at] = square, end
                    reach[owner] = lengths[last]
