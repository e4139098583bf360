"""Unpruned two-class trees on bootstrap samples, cut midway between a node's adjacent values.

No node sorts its rows. Each metric is ranked once; a node adds its weights up by rank, marks the
ranks that it holds in a bitmap, and reads that in order. A second bitmap marks the first's words.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64
from numba.cpython.unsafe import numbers
from scipy.special import xlogy

# A weight is one word, the defective count above the clean, so that one sum adds both.
_ONE, _SIX, _BIT, _HALF, _CLEAN = uint64(1), uint64(6), uint64(63), uint64(32), uint64(2**32 - 1)
Word = Any  # numba's uint64
_lowest_bit: Any = numbers.trailing_zeros


class Tree(NamedTuple):
    """A row for each node: its metric and left child, or -1 for a leaf; its cut, or else its score.

    The right child follows the left.
    """

    links: np.ndarray
    values: np.ndarray

    def score(self, X: np.ndarray) -> np.ndarray:
        """Return the defective share of the leaf that each row reaches."""
        return _descend(X, self.links, self.values)


def grow_trees(
    X: np.ndarray, y: np.ndarray, trees: int, tries: int, entropy: bool, random: np.random.Generator
) -> list[Tree]:
    """Grow trees by entropy or else Gini impurity, on `tries` random metrics a node.

    A metric that is constant in a node is not counted as tried.
    """
    ranks = np.array([np.unique(x, return_inverse=True)[1] for x in X.T], np.uint32)
    sizes = np.arange(len(y) + 1 if entropy else 0, dtype=float)
    table, shifts = xlogy(sizes, sizes), y.astype(np.uint64) * _HALF
    links, values, grown = np.empty((2 * len(y), 2), np.int32), np.empty(2 * len(y)), []
    for _ in range(trees):
        counts = np.bincount(random.integers(len(y), size=len(y)), minlength=len(y))
        rows, weights = np.flatnonzero(counts).astype(np.uint32), counts.astype(np.uint64) << shifts
        seed = int(random.integers(2**63))
        used = _grow(X, ranks, rows, weights, tries, table, seed, links, values)
        grown.append(Tree(links[:used].copy(), values[:used].copy()))
    return grown


@njit(cache=True, error_model="numpy")
def _grow(
    X: np.ndarray,
    ranks: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    tries: int,
    table: np.ndarray,
    seed: int,
    links: np.ndarray,
    values: np.ndarray,
) -> int:
    """Fill `links` and `values`, and return the number of nodes. A node holds `rows[start:end]`."""
    metrics, n = ranks.shape
    sums, marks = np.zeros(n, np.uint64), np.zeros((2, n // 64 + 1), np.uint64)
    order, spans = np.empty(metrics, np.int64), np.empty((2 * n, 2), np.uint64)
    for metric in range(metrics):
        order[metric] = metric
    spans[0, 0], spans[0, 1] = 0, len(rows)
    node, used, state = 0, 1, uint64(seed)
    while node < used:
        start, end, total = spans[node, 0], spans[node, 1], uint64(0)
        for i in range(start, end):
            total += weights[rows[i]]
        best, chosen, cut, tried = -np.inf, -1, uint64(0), 0
        for drawn in range(metrics if total & _CLEAN and total >> _HALF else 0):
            state = state * uint64(6364136223846793005) + uint64(1442695040888963407)  # Knuth's
            other = drawn + np.int64((state >> _HALF) * uint64(metrics - drawn) >> _HALF)
            metric, order[other] = order[other], order[drawn]
            order[drawn] = metric
            for i in range(start, end):
                rank = uint64(ranks[uint64(metric), rows[i]])
                sums[rank] += weights[rows[i]]
                marks[0, rank >> _SIX] |= _ONE << (rank & _BIT)
                marks[1, rank >> _SIX >> _SIX] |= _ONE << (rank >> _SIX & _BIT)
            purity, place = _best_cut(sums, marks, total, table)
            if purity > best:
                best, chosen, cut = purity, metric, place
            tried += purity > -np.inf
            if tried == tries:
                break
        links[node, 0], links[node, 1] = chosen, used
        values[node] = (total >> _HALF) / ((total >> _HALF) + (total & _CLEAN))
        if chosen >= 0:
            middle, below, above = start, -np.inf, np.inf
            for i in range(start, end):
                row = rows[i]
                left, x = ranks[chosen, row] < cut, X[row, chosen]
                below, above = max(below, x if left else below), min(above, above if left else x)
                rows[i], rows[middle] = rows[middle], row
                middle += uint64(left)
            halfway = below / 2 + above / 2
            values[node] = halfway if halfway < above else below
            spans[used, 0], spans[used, 1] = start, middle
            spans[used + 1, 0], spans[used + 1, 1] = middle, end
            used += 2
        node += 1
    return used


@njit(cache=True, error_model="numpy", forceinline=True)
def _best_cut(
    sums: np.ndarray, marks: np.ndarray, total: Word, table: np.ndarray
) -> tuple[float, Word]:
    """Return the best cut's purity and the first rank on its right. Clear `sums` and `marks`."""
    best, cut, left = -np.inf, uint64(0), uint64(0)
    for high in range(uint64(len(sums) // 4096 + 1)):
        words, marks[1, high] = marks[1, high], 0
        while words:
            word = high << _SIX | _lowest_bit(words)
            bits, marks[0, word], words = marks[0, word], 0, words & words - _ONE
            while bits:
                rank, bits = word << _SIX | _lowest_bit(bits), bits & bits - _ONE
                purity = _purity(left, table) + _purity(total - left, table) if left else -np.inf
                cut ^= (cut ^ rank) & -uint64(purity > best)  # a branch is often mispredicted
                best, left, sums[rank] = max(best, purity), left + sums[rank], 0
    return best, cut


@njit(cache=True, error_model="numpy", forceinline=True)
def _purity(weight: Word, table: np.ndarray) -> float:
    """Return minus the weight times the impurity: entropy by a `table` of v ln v, or else Gini."""
    clean, defective = weight & _CLEAN, weight >> _HALF
    if len(table):
        return table[clean] + table[defective] - table[clean + defective]
    return -np.int64(clean * defective) / np.int64(clean + defective)


@njit(cache=True)
def _descend(X: np.ndarray, links: np.ndarray, values: np.ndarray) -> np.ndarray:
    scores = np.empty(len(X))
    for row in range(len(X)):
        node = 0
        while links[node, 0] >= 0:
            node = links[node, 1] + (X[row, links[node, 0]] > values[node])
        scores[row] = values[node]
    return scores
