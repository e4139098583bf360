"""Fayyad and Irani's (1993) discretisation by entropy and minimum description length."""

import numpy as np
from numba import njit


def mdl_cuts(x: np.ndarray, classes: np.ndarray, *, candidates: bool = False) -> np.ndarray:
    """Return the sorted cut points of one metric, given each row's class as 0, 1, 2, ...

    A run of N rows is cut midway between the two adjacent values that leave the least weighted
    entropy (the lowest cut on ties). The cut is kept, and both sides are cut again, if

        gain > (log2(N - 1) + log2(3^c - 2) - c H + c1 H1 + c2 H2) / N

    where H and c are the entropy and the number of classes of the run and of its two sides. With
    `candidates`, N - 1 gives way to the number of places where the run could be cut, as in Weka.

    >>> mdl_cuts(np.arange(20.0), np.arange(20) // 10)
    array([9.5])
    """
    order = np.argsort(x)
    return _cuts(x[order].astype(np.float64), classes[order].astype(np.int64), candidates)


@njit(cache=True)
def _cuts(x: np.ndarray, classes: np.ndarray, candidates: bool) -> np.ndarray:
    values = np.empty(len(x))
    below = np.zeros((len(x) + 1, classes.max() + 1))  # class counts of the values before each one
    distinct = 0
    for i in range(len(x)):
        if i == 0 or x[i] != x[i - 1]:
            values[distinct] = x[i]
            distinct += 1
            for c in range(below.shape[1]):
                below[distinct, c] = below[distinct - 1, c]
        below[distinct, classes[i]] += 1
    cut = np.zeros(distinct, np.bool_)
    runs = [(0, distinct)]
    while runs:
        start, stop = runs.pop()
        least, middle = np.inf, 0
        for at in range(start + 1, stop):
            bits = _run(below, start, at)[0] + _run(below, at, stop)[0]
            if bits < least - 1e-9:  # equal sums can differ by rounding
                least, middle = bits, at
        if middle:
            bits, rows, present = _run(below, start, stop)
            cost = np.log2(stop - start - 1 if candidates else rows - 1)
            cost += np.log2(3.0**present - 2) - present * bits / rows
            for side in (_run(below, start, middle), _run(below, middle, stop)):
                cost += side[2] * side[0] / side[1]
            if bits - least > cost:
                cut[middle] = True
                runs.append((start, middle))
                runs.append((middle, stop))
    return np.array([(values[i - 1] + values[i]) / 2 for i in range(distinct) if cut[i]])


@njit(cache=True)
def _run(below: np.ndarray, start: int, stop: int) -> tuple[float, float, float]:
    """Return the rows times entropy, the rows and the classes of a run of distinct values."""
    bits, rows, present = 0.0, 0.0, 0.0
    for c in range(below.shape[1]):
        count = below[stop, c] - below[start, c]
        if count:
            bits -= count * np.log2(count)
            rows += count
            present += 1
    return bits + rows * np.log2(rows), rows, present
