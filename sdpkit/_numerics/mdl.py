"""Fayyad and Irani's (1993) bins, by minimum description length (MDL), and the bits they hold."""

import numpy as np
from numba import njit
from scipy.special import entr


def mdl_cuts(x: np.ndarray, classes: np.ndarray, *, candidates: bool = False) -> np.ndarray:
    """Return the sorted cut points of one metric, given each row's class as 0, 1, 2, ...

    A run of N rows is cut midway between the two adjacent values that leave the least weighted
    entropy (the lowest cut on ties). The cut is kept, and both sides are cut again, if

        gain > (log2(N - 1) + log2(3^c - 2) - c H + c1 H1 + c2 H2) / N

    where H and c are the entropy and the number of classes of the run and of its two sides. With
    `candidates`, N - 1 gives way to the number of places where the run could be cut, as in Weka.
    """
    bins = mdl_bins(x[:, None], classes, candidates=candidates)[:, 0]
    return np.array([(x[bins == b].max() + x[bins > b].min()) / 2 for b in range(bins.max())])


def mdl_bins(X: np.ndarray, classes: np.ndarray, *, candidates: bool = True) -> np.ndarray:
    """Return each cell's bin as 0, 1, 2, ..., by default under Weka's form of the rule."""
    columns, sizes = np.array(X.T, np.float64, order="C"), np.arange(len(X) + 1)
    table = sizes * np.log2(sizes.clip(1))
    return _bins(columns, columns.argsort(), classes.astype(np.int64), table, candidates).T


@njit(cache=True)
def _bins(
    columns: np.ndarray, order: np.ndarray, classes: np.ndarray, table: np.ndarray, candidates: bool
) -> np.ndarray:
    metrics, rows = columns.shape
    bins, bin_of = np.empty((metrics, rows), np.int64), np.empty(rows, np.int64)
    below = np.zeros((rows + 1, classes.max() + 1), np.uint64)  # class counts before each value
    for metric in range(metrics):
        values, last = int(np.int64(0)), np.nan  # for a plain 0, numba compiles callees again
        for row in order[metric]:
            if columns[metric, row] != last:
                bin_of[values], values, last = 0, values + 1, columns[metric, row]
                for c in range(below.shape[1]):
                    below[values, c] = below[values - 1, c]
            below[values, classes[row]] += 1
            bins[metric, row] = values - 1
        _cut(below, values, table, candidates, bin_of)
        for value in range(1, values):
            bin_of[value] += bin_of[value - 1]
        for row in range(rows):
            bins[metric, row] = bin_of[bins[metric, row]]
    return bins


@njit(cache=True)
def _cut(
    below: np.ndarray, values: int, table: np.ndarray, candidates: bool, opens: np.ndarray
) -> None:
    """Set `opens` to 1 at each distinct value that starts a bin."""
    runs = [(0, values)]
    while runs:
        start, stop = runs.pop()
        least, middle = np.inf, int(np.int64(0))
        for at in range(start + 1, stop):
            bits = _run(below, start, at, table)[0] + _run(below, at, stop, table)[0]
            if bits < least - 1e-9:  # equal sums can differ by rounding
                least, middle = bits, at
        if middle:
            bits, rows, present = _run(below, start, stop, table)
            cost = np.log2(stop - start - 1 if candidates else rows - 1)
            cost += np.log2(3.0**present - 2) - present * bits / rows
            for side in (_run(below, start, middle, table), _run(below, middle, stop, table)):
                cost += side[2] * side[0] / side[1]
            if bits - least > cost:
                opens[middle] = 1
                runs.append((start, middle))
                runs.append((middle, stop))


@njit(cache=True, forceinline=True)
def _run(below: np.ndarray, start: int, stop: int, table: np.ndarray) -> tuple[float, float, float]:
    """Return the rows times entropy, the rows and the classes of a run. `table` holds v log2 v."""
    bits, rows, present = 0.0, np.uint64(0), 0.0
    for c in range(below.shape[1]):
        count = below[stop, c] - below[start, c]
        bits, rows, present = bits - table[count], rows + count, present + (count > 0)
    return bits + table[rows], float(rows), present


def information_gain(bins: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return H(y) - H(y | column) for each column of bins."""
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
