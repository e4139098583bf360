"""Fayyad and Irani's (1993) discretisation by entropy and minimum description length."""

import numpy as np
from scipy.special import xlogy


def mdl_cuts(x: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the sorted cut points of one metric, given each row's class as 0, 1, 2, ...

    A run of N rows is cut midway between the two adjacent values that leave the least weighted
    entropy (the lowest cut on ties). The cut is kept, and both sides are cut again, if

        gain > (log2(N - 1) + log2(3^c - 2) - c H + c1 H1 + c2 H2) / N

    where H and c are the entropy and the number of classes of the run and of its two sides.

    >>> mdl_cuts(np.arange(20.0), np.arange(20) // 10)
    array([9.5])
    """
    values, position = np.unique(x, return_inverse=True)
    width = classes.max() + 1
    counts = np.bincount((position + 1) * width + classes, minlength=(len(values) + 1) * width)
    below = counts.reshape(-1, width).cumsum(axis=0)  # class counts of the values before each one
    cuts, runs = [], [(0, len(values))]
    while runs:
        start, stop = runs.pop()
        if stop - start < 2:
            continue
        whole = below[stop] - below[start]
        left = below[start + 1 : stop] - below[start]
        bits = _bits(left) + _bits(whole - left)
        best = int(np.argmax(bits <= bits.min() + 1e-9))  # equal sums can differ by rounding
        if _pays(np.array([whole, left[best], whole - left[best]])):
            middle = start + 1 + best
            cuts.append((values[middle - 1] + values[middle]) / 2)
            runs += [(start, middle), (middle, stop)]
    return np.sort(cuts)


def _bits(counts: np.ndarray) -> np.ndarray:
    """Return rows times entropy for each line of class counts."""
    rows = counts.sum(axis=1)
    return (xlogy(rows, rows) - xlogy(counts, counts).sum(axis=1)) / np.log(2)


def _pays(counts: np.ndarray) -> bool:
    """Apply the MDL test to the class counts of a run, its left side and its right side."""
    rows, bits, present = counts.sum(axis=1), _bits(counts), np.count_nonzero(counts, axis=1)
    sign = np.array([1, -1, -1])
    cost = np.log2(rows[0] - 1) + np.log2(3.0 ** present[0] - 2) - sign @ (present * bits / rows)
    return bool(sign @ bits > cost)
