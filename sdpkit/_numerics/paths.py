"""Chapelle and Zien's graph distance, which is long across regions that hold few points."""

import numpy as np
from numba import njit
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform

from sdpkit._numerics.neighbours import neighbour_graph

LARGEST_EXPONENT = 700.0  # a path of thousands of edges at exp(700) each is still finite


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
