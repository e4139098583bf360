"""Distinct rows, here called points.

Metric tables repeat many rows. Working on points is faster, gives equal rows equal scores, and
keeps the order of the rows, which in public data often follows the label, from breaking any tie.
"""

import numpy as np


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


def rbf(A: np.ndarray, B: np.ndarray, gamma: float | None = None) -> np.ndarray:
    """Return exp(-gamma |a - b|²) for each two rows, where `gamma` is by default 1 / columns.

    It stops at exp(-80). scikit-learn's `rbf_kernel` goes on to underflow, which is slow.
    """
    A, B, gamma = A - B[0], B - B[0], gamma or 1 / A.shape[1]  # so that no offset costs digits
    exponents = A @ (2 * gamma * B.T)
    exponents -= gamma * np.vecdot(B, B)
    exponents -= gamma * np.vecdot(A, A)[:, None]
    return np.exp(exponents.clip(-80, 0, out=exponents), out=exponents)


def _keys(X: np.ndarray) -> np.ndarray:
    rows = np.add(X, 0.0, dtype=np.float64, order="C")  # -0.0 becomes 0.0
    return rows.view(f"V{8 * X.shape[1]}").ravel()
