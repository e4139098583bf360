"""A two-class random forest on binned metrics, fast enough to be a search's fitness function.

Trees are grown until pure, by Gini impurity, on ⌊√p⌋ random metrics a node and more if none of
those can split it. Bootstrap counts are weights. The out-of-bag rows go down a tree as it grows.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64
from numba.cpython.unsafe import numbers

from sdpkit.errors import DataError

BINS = 32  # a node's occupied bins are the bits of one word
MOST_ROWS = 500_000  # leaves room in 21 bits for SMOTE's rows and their weights

# A drawn row is one word: its position, its weight if defective, and its weight if clean. Adding
# words adds both classes' weights at once. Each of the three has 21 bits.
_FIELD, _DEFECTIVE, _ROW = uint64(2**21 - 1), uint64(21), uint64(42)
_ONE, _MIX = uint64(1), uint64(6364136223846793005)
Word = Any  # numba's uint64
_lowest_bit: Any = numbers.trailing_zeros


def bin_edges(X: np.ndarray) -> np.ndarray:
    """Return each column's cuts, padded with infinity: between all its values, or at quantiles."""
    edges = np.full((X.shape[1], BINS), np.inf)
    for cuts, column in zip(edges, np.sort(np.asarray(X, float).T), strict=True):
        rises = np.flatnonzero(column[1:] > column[:-1])
        if len(rises) >= BINS:  # each quantile takes the next rise, or else the last
            next_rise = np.searchsorted(rises + 1, np.arange(1, BINS) * len(column) // BINS)
            rises = np.unique(rises[next_rise.clip(max=len(rises) - 1)])
        cuts[: len(rises)] = column[rises] / 2 + column[rises + 1] / 2
    return edges


def to_bins(X: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the bin of each value, with a row per metric."""
    return np.array([*map(np.searchsorted, edges, X.T)], np.uint8)


class Forest(NamedTuple):
    """Grown trees, and the probabilities that they gave the training rows out of bag."""

    columns: np.ndarray
    edges: np.ndarray
    trees: int
    nodes: np.ndarray
    out_of_bag: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return both classes' probabilities. `X` has all the metrics, not only `columns`."""
        bins = to_bins(np.asarray(X, np.float64)[:, self.columns], self.edges)
        defective = _descend(bins, self.nodes, self.trees)
        return np.column_stack([1 - defective, defective])


class Bags:
    """Binned rows and a bootstrap sample for each tree, to grow forests on any of the metrics.

    A forest depends on its metrics and `seed` alone, not on what was grown before it. `counts` says
    how often each tree drew each row, and the first `real` rows are scored out of bag.
    """

    def __init__(
        self,
        bins: np.ndarray,
        edges: np.ndarray,
        y: np.ndarray,
        counts: np.ndarray,
        real: int,
        seed: int,
    ) -> None:
        if counts.sum(axis=1).max() > _FIELD:
            raise DataError(f"A tree's sample cannot weigh over {_FIELD:,}; use fewer rows.")
        self.bins, self.edges, self.seed = bins, edges, seed
        self.y, self.counts = y.astype(np.uint8), np.array(counts, np.uint16, order="C")
        self.actual = y[:real]
        self._voters = (counts[:, :real] == 0).sum(axis=0)
        self._prior = np.full(real, self.actual.mean())

    def out_of_bag(self, columns: np.ndarray) -> np.ndarray:
        """Return each real row's probability by the trees that lack it, or else the class prior."""
        return self._grow(columns, np.empty((0, 3), np.int32))[0]

    def forest(self, columns: np.ndarray) -> Forest:
        """Grow whole trees, and keep them."""
        nodes = np.empty((2 * np.count_nonzero(self.counts), 3), np.int32)
        out_of_bag, used = self._grow(columns, nodes)
        edges = self.edges[columns]
        return Forest(columns, edges, len(self.counts), nodes[:used].copy(), out_of_bag)

    def _grow(self, columns: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, int]:
        votes, tries = np.zeros(len(self.actual)), int(len(columns) ** 0.5)
        used = _grow(self.bins[columns], self.y, self.counts, tries, self.seed, votes, nodes)
        return np.divide(votes, self._voters, out=self._prior.copy(), where=self._voters > 0), used


@njit(cache=True, error_model="numpy")
def _grow(
    bins: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    tries: int,
    seed: int,
    votes: np.ndarray,
    nodes: np.ndarray,
) -> int:
    """Add each tree's out-of-bag votes. If `nodes` has room, fill it and return how much.

    Node t is the root of tree t. A node is (metric, last bin on the left, left child), with the
    right child next to the left, and a leaf is (-1, defective weight, total weight).
    """
    keep, used = len(nodes) > 0, len(counts)
    metrics, rows = bins.shape
    drawn, spared = np.empty(rows, np.uint64), np.empty(rows, np.uint64)
    stack, sums = np.empty((rows, 6), np.uint64), np.empty((3, BINS), np.uint64)
    order = np.zeros(metrics + 2, np.uint64)  # `_count` may look two places past the end
    for metric in range(metrics):
        order[metric] = metric
    state, twins = uint64(seed), _twins(bins)
    for tree in range(len(counts)):
        start = end = first = last = total = uint64(0)
        for row in range(rows):
            count = uint64(counts[tree, row])
            drawn[row], spared[last] = 0, uint64(row) << _ROW
            drawn[twins[row]] += count << _DEFECTIVE * y[row]
            last += uint64((count == 0) & (row < len(votes)))
        for row in range(rows):
            weights = drawn[row]
            drawn[end] = uint64(row) << _ROW | weights
            total, end = total + weights, end + uint64(weights > 0)
        node, depth = uint64(tree), 0
        while True:  # the node holds drawn[start:end] and spared[first:last]
            clean, defective = _weights(total)
            best, chosen, cut, left = -1.0, uint64(0), uint64(0), uint64(0)
            for tried in range(metrics if _is_open(total, last - first, keep) else 0):
                if tried % 3 == 0:
                    state = _draw(order, tried, metrics, state)
                    occupied = _count(drawn, start, end, bins, order, tried, sums)
                gain, place, below = _best_cut(sums, tried % 3, occupied[tried % 3], total)
                if gain > best:
                    best, chosen, cut, left = gain, order[tried], place, below
                if best >= clean * defective or (best >= 0 and tried + 1 >= tries):
                    break  # the first is a perfect split, which no other can beat
            if best >= 0:
                middle, mid = start, _partition(spared, first, last, bins, chosen, cut)
                if _is_open(left, mid - first, keep) | _is_open(total - left, last - mid, keep):
                    middle = _partition(drawn, start, end, bins, chosen, cut)
                if keep:
                    nodes[node, 0], nodes[node, 1], nodes[node, 2] = chosen, cut, used
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = middle, end, mid
                stack[depth, 3], stack[depth, 4], stack[depth, 5] = last, total - left, used + 1
                end, last, total, node = middle, mid, left, uint64(used)
                depth, used = depth + 1, used + 2
                continue
            weight = clean + defective
            for i in range(first, last):
                votes[spared[i] >> _ROW] += defective / weight
            if keep:
                nodes[node, 0], nodes[node, 1], nodes[node, 2] = -1, defective, weight
            if depth == 0:
                break
            depth -= 1
            start, end, first = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            last, total, node = stack[depth, 3], stack[depth, 4], stack[depth, 5]
    return used


@njit(cache=True)
def _twins(bins: np.ndarray) -> np.ndarray:
    """Return for each row an earlier one in the same bins, if a hash table finds one, or itself."""
    metrics, rows = bins.shape
    twins, table = np.zeros(rows, np.uint64), np.zeros(4 * rows, np.uint32)
    for metric in range(metrics):
        for row in range(rows):
            twins[row] = (twins[row] + bins[metric, row]) * _MIX
    for row in range(rows):
        slot = (twins[row] >> uint64(32)) * uint64(len(table)) >> uint64(32)
        same = True
        for metric in range(metrics):
            same &= bins[metric, row] == bins[metric, table[slot]]
        twins[row] = table[slot] = table[slot] if same else row
    return twins


@njit(cache=True)
def _weights(word: Word) -> tuple[float, float]:
    return float(np.int64(word & _FIELD)), float(np.int64(word >> _DEFECTIVE & _FIELD))


@njit(cache=True)
def _is_open(total: Word, spared: Word, keep: bool) -> bool:
    """Say whether a node is worth splitting."""
    return (total & _FIELD > 0) & (total >> _DEFECTIVE & _FIELD > 0) & (keep | (spared > 0))


@njit(cache=True)
def _draw(order: np.ndarray, tried: int, metrics: int, state: Word) -> Word:
    """Move three random untried metrics to `order[tried:]`, by Knuth's 64-bit generator."""
    for i in range(tried, min(tried + 3, metrics)):
        state = state * _MIX + uint64(1442695040888963407)
        other = uint64(i) + ((state >> uint64(32)) * uint64(metrics - i) >> uint64(32))
        order[other], order[uint64(i)] = order[uint64(i)], order[other]
    return state


@njit(cache=True)
def _count(
    words: np.ndarray,
    start: Word,
    end: Word,
    bins: np.ndarray,
    order: np.ndarray,
    tried: int,
    sums: np.ndarray,
) -> tuple[Word, Word, Word]:
    """Sum the weights by bin for three metrics in one pass, and return their occupied bins."""
    for place in range(BINS):
        sums[0, place] = sums[1, place] = sums[2, place] = 0
    a, b, c = order[tried], order[tried + 1], order[tried + 2]
    in_a = in_b = in_c = uint64(0)
    for i in range(start, end):
        word = words[i]
        x, y, z = bins[a, word >> _ROW], bins[b, word >> _ROW], bins[c, word >> _ROW]
        sums[0, x] += word
        sums[1, y] += word
        sums[2, z] += word
        in_a, in_b, in_c = in_a | _ONE << x, in_b | _ONE << y, in_c | _ONE << z
    return in_a, in_b, in_c


@njit(cache=True, error_model="numpy")
def _best_cut(sums: np.ndarray, lane: int, occupied: Word, total: Word) -> tuple[float, Word, Word]:
    """Return the gain of a metric's best cut (-1 if it has none), the cut, and the left weights.

    The gain is the fall in Gini impurity times half the node's squared weight.
    """
    clean, defective = _weights(total)
    best, cut, left = -1.0, uint64(0), uint64(0)
    place = _lowest_bit(occupied)
    below = sums[lane, place]
    occupied ^= _ONE << place
    while occupied:
        following = _lowest_bit(occupied)
        occupied &= occupied - _ONE
        a, b = _weights(below)
        gain = (a * defective - b * clean) ** 2 / ((a + b) * (clean + defective - a - b))
        wins = -uint64(gain > best)  # all ones or none, as a branch here is often mispredicted
        cut ^= (cut ^ place + following) & wins
        left ^= (left ^ below) & wins
        best, below, place = max(best, gain), below + sums[lane, following], following
    return best, cut >> _ONE, left


@njit(cache=True)
def _partition(
    words: np.ndarray, start: Word, end: Word, bins: np.ndarray, metric: Word, cut: Word
) -> Word:
    """Move the rows that go left to the front, and return where they end."""
    middle = start
    for i in range(start, end):
        word = words[i]
        words[i] = words[middle]
        words[middle] = word
        middle += uint64(bins[metric, word >> _ROW] <= cut)
    return middle


@njit(cache=True, error_model="numpy")
def _descend(bins: np.ndarray, nodes: np.ndarray, trees: int) -> np.ndarray:
    votes = np.zeros(bins.shape[1])
    for tree in range(trees):
        for row in range(len(votes)):
            node = tree
            while nodes[node, 0] >= 0:
                node = nodes[node, 2] + (bins[nodes[node, 0], row] > nodes[node, 1])
            votes[row] += nodes[node, 1] / nodes[node, 2]
    for row in range(len(votes)):
        votes[row] /= trees
    return votes
