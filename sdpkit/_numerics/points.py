"""Distinct rows, here called points.

Metric tables repeat many rows. Working on points is faster, gives equal rows equal scores, and
keeps the order of the rows, which in public data often follows the label, from breaking any tie.
"""

import numpy as np
from numba import njit, uint64


def distinct(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the points of `X`, in an order that its own does not affect, and each row's point."""
    points, point_of = merge(X)
    order = _keys(points).argsort(kind="stable")
    return points[order], order.argsort()[point_of]


def merge(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Do as `distinct` does, but faster, leaving the points in the order of their first rows."""
    first, point_of = _number(_words(X))
    return X[first], point_of


def locate(X: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return each row's position among the points that `distinct` gave, or -1 if it is new."""
    known, wanted = _keys(points), _keys(X)
    position = np.searchsorted(known, wanted) % len(known)
    return np.where(known[position] == wanted, position, -1)


def thin(count: int, most: int) -> np.ndarray:
    """Return at most `most` evenly spaced positions below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _words(X: np.ndarray) -> np.ndarray:
    return np.add(X, 0.0, dtype=np.float64, order="C").view(np.uint64)  # -0.0 becomes 0.0


def _keys(X: np.ndarray) -> np.ndarray:
    return _words(X).view(f"V{8 * X.shape[1]}").ravel()


@njit(cache=True)
def _number(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each point's first row and each row's point, from a hash table of the points."""
    rows, width = words.shape
    first, point_of, points = np.empty(rows, np.int64), np.empty(rows, np.int64), 0
    table = np.zeros(3 * rows, np.int64)  # a point's number plus 1
    for row in range(rows):
        key = uint64(0)
        for j in range(width):
            key = (key ^ words[row, j] ^ words[row, j] >> uint64(32)) * uint64(0x9E3779B97F4A7C15)
        slot = np.int64(key >> uint64(20)) % len(table)
        while table[slot]:
            other, same = first[table[slot] - 1], True
            for j in range(width):
                same &= words[row, j] == words[other, j]
            if same:
                break
            slot = (slot + 1) % len(table)
        if not table[slot]:
            first[points], points = row, points + 1
            table[slot] = points
        point_of[row] = table[slot] - 1
    return first[:points], point_of
