"""How much discretised metrics say about the label and about each other, in bits."""

import numpy as np
from scipy.special import entr


def information_gain(bins: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return H(y) - H(y | column) for each column of bins.

    >>> information_gain(np.array([[0, 0], [1, 0]]), np.array([0, 1])).tolist()
    [1.0, 0.0]
    """
    return _shared(bins, y[:, None])[0][:, 0]


def symmetric_uncertainty(bins: np.ndarray) -> np.ndarray:
    """Return 2 I(a; b) / (H(a) + H(b)) of each two columns; 0 where both are constant."""
    shared, total = _shared(bins, bins)
    return np.divide(2 * shared, total, out=np.zeros_like(total), where=total > 0)


def _shared(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return I and the sum of the two entropies, for each column of `a` with each of `b`."""
    left, left_starts = _indicators(a)
    right, right_starts = (left, left_starts) if b is a else _indicators(b)

    def bits(counts: np.ndarray, starts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(entr(counts.astype(np.float64) / len(a)), starts) / np.log(2)

    joint = np.add.reduceat(bits(left @ right.T, left_starts), right_starts, axis=1)
    total = bits(left.sum(axis=1), left_starts)[:, None] + bits(right.sum(axis=1), right_starts)
    shared = total - joint
    return np.where(shared > 1e-14, shared, 0), total  # independence must give exactly 0


def _indicators(bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a 0/1 line for each bin of each column, and where each column's lines start."""
    edges = np.r_[0, np.cumsum(bins.max(axis=0) + 1)]
    lines = np.zeros((edges[-1], len(bins)), np.float32)  # counts are exact up to 16 million rows
    lines[bins + edges[:-1], np.arange(len(bins))[:, None]] = 1
    return lines, edges[:-1]
