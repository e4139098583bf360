"""Clustering of metrics around medoids, and how many dimensions each cluster keeps."""

from collections.abc import Sequence

import numpy as np

MAX_ROUNDS = 100


def k_medoids(similarity: np.ndarray, start: Sequence[int]) -> list[list[int]]:
    """Return a cluster for each starting medoid: its final medoid, and then its other members.

    Each metric joins the most similar medoid, and the member with the highest total similarity to
    the others becomes the medoid, until none moves. Ties go to the earlier cluster, the current
    medoid and the lower column. A medoid stays in its own cluster, so the diagonal is not read.

    >>> chain = np.array([[1, 0.5, 0, 0], [0.5, 1, 0.5, 0], [0, 0.5, 1, 0], [0, 0, 0, 1]])
    >>> k_medoids(chain, [0, 3])
    [[1, 0, 2], [3]]
    """
    similarity = similarity.round(12)
    np.fill_diagonal(similarity, 0)
    medoids = list(start)
    for _ in range(MAX_ROUNDS):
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


def shares(clusters: Sequence[Sequence[int]], total: int) -> list[int]:
    """Share `total` by the clusters' sizes, rounding to nearest and giving each at least 1.

    >>> shares([[0, 1], [2, 3, 4, 5]], 4)
    [1, 3]
    """
    metrics = sum(map(len, clusters))
    return [max(1, (2 * len(cluster) * total + metrics) // (2 * metrics)) for cluster in clusters]
