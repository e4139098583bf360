"""The maximal information coefficient (MIC) of Reshef et al. (2011), by their ApproxMaxMI.

MIC is the highest normalised mutual information over grids of at most n^0.6 cells. A *job* cuts one
variable, y, into rows of equal mass, and finds the best columns for the other, x, by dynamic
programming. Bounds rule out most of that work without changing the result.

group : the points that share a value
clump : a group of x that spans several rows, or a run of groups that lie in the same one
atom : a run of clumps that no column splits. A job has p atoms and q rows.
edges : where parts (groups, rows, clumps, atoms) start in a variable's order, and then n
cost : a column's points times the entropy of their rows. Splitting a column never raises it.

Costs and entropies are sums over the table `phi`, which holds v·ln v in fixed point, so the loops
take no logarithm and round nothing. Unsigned indices spare numba its test for negative ones.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from sdpkit.errors import DataError

ALPHA = 0.6  # the exponent of the grid budget
ATOMS_PER_COLUMN = 15
MOST_WORK = 10**9  # pairs of columns times rows; that takes from ten minutes to two hours
_HUGE = 2**62
_ONE = np.uint64(1)
int64: Any = np.int64  # as casts inside the kernels
uint64: Any = np.uint64

Index = NDArray[np.uint32]
Cost = NDArray[np.int64]
Table = tuple[Index, Index, Cost, Cost]  # a job's counts, atom edges and single costs, and phi
Work = tuple[Index, Index, Cost, Cost]  # scratch space
_kernel = njit(cache=True, error_model="numpy")


def mic_matrix(X: ArrayLike) -> np.ndarray:
    """Return the MIC of every pair of columns. It equals minepy's `mic_approx` with its defaults.

    Only the order of a column's values matters. Ties keep MIC below 1 even on the diagonal, and a
    constant column scores 0. The last few matrices are remembered, so methods that are fitted on
    the same rows compute theirs once.
    """
    ranks = _ranks(X)
    return _remembered(ranks.tobytes(), len(ranks)).copy()


def mic_with(X: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Return the MIC of each column with `y`."""
    ranks = _ranks(np.column_stack([X, y]))
    wanted = np.zeros((len(ranks), len(ranks)), bool)
    wanted[-1, :-1] = wanted[:-1, -1] = True
    return _search(ranks, wanted)[-1, :-1]


def mic_exceeds(X: ArrayLike, threshold: float) -> np.ndarray:
    """Say which pairs of distinct columns have a MIC above `threshold`, without finding it."""
    ranks = _ranks(X)
    wanted = ~np.eye(len(ranks), dtype=bool)
    return _search(ranks, wanted, threshold, threshold + 1e-12) > threshold


@lru_cache(maxsize=4)
def _remembered(ranks: bytes, columns: int) -> np.ndarray:
    table = np.frombuffer(ranks, np.uint32).reshape(columns, -1).copy()
    return _search(table, np.ones((columns, columns), bool))


def _ranks(X: ArrayLike) -> Index:
    """Return a line for each column of `X`, which numbers its groups from 0 upwards."""
    columns = np.asarray(X, np.float64).T
    if columns.ndim != 2 or not columns.size:
        raise DataError(f"MIC needs a table with rows and columns, got the shape {columns.T.shape}")
    if np.isnan(columns).any():
        raise DataError("MIC cannot rank a missing value (NaN). Impute or drop them first.")
    line, order = np.arange(len(columns))[:, None], np.argsort(columns, axis=1)
    ordered, ranks = columns[line, order], np.zeros(columns.shape, np.uint32)
    ranks[line, order[:, 1:]] = (ordered[:, 1:] > ordered[:, :-1]).cumsum(axis=1)
    return ranks


def _search(ranks: Index, wanted: np.ndarray, least: float = 0, enough: float = 1) -> np.ndarray:
    """Return the `wanted` pairs' MIC, or `least` if higher. A search stops once above `enough`."""
    columns, n = ranks.shape
    if (pairs := np.triu(wanted, 1).sum()) * n > MOST_WORK:
        raise DataError(
            f"MIC takes at most {MOST_WORK:,} pairs of metrics × rows, got {pairs:,} × {n:,}. "
            f"Use a sample of {MOST_WORK // pairs:,} rows, or select fewer metrics first."
        )
    budget = int(max(n**ALPHA, 4))  # 32 ** 0.6 falls just short of 8, as it does for minepy
    sizes = np.arange(n + 1)
    phi = sizes * np.log(np.maximum(sizes, 1))
    unit = 2.0**60 / max(phi[-1], 1)
    perfect = unit * n * np.log(np.arange(budget + 1).clip(1))
    order = np.argsort(ranks, axis=1).astype(np.uint32)
    slots = ranks + 1 + (n + 1) * np.arange(columns)[:, None]
    groups = np.bincount(slots.ravel(), minlength=columns * (n + 1)).reshape(columns, -1)
    edges = groups.cumsum(axis=1, dtype=np.uint32)
    best = np.full((columns, columns), float(least))
    _scan(ranks, order, edges, (unit * phi).astype(np.int64), perfect, wanted, float(enough), best)
    return best.round(12)


@_kernel
def _scan(
    ranks: Index,
    order: Index,
    edges: Index,
    phi: Cost,
    perfect: np.ndarray,
    wanted: np.ndarray,
    enough: float,
    best: np.ndarray,
) -> None:
    """Raise `best` by every job. A grid scores its information over `perfect[its shorter side]`."""
    (variables, n), budget = ranks.shape, len(perfect) - 1
    side = budget // 2 + 1
    row_of, row_edges = np.empty((side, n), np.uint32), np.empty((side, side), np.uint32)
    rows, row_entropy = np.empty(side, np.int64), np.empty(side, np.int64)
    cells, spans = np.empty((n, 3), np.uint32), np.empty((n, 2), np.uint32)
    spare = np.empty((2, n), np.uint32)
    clump_of, clump_edges = np.empty(n, np.uint32), np.empty(n + 1, np.uint32)
    atom_of, atom_edges = np.empty(n, np.uint32), np.empty(n + 1, np.uint32)
    counts = np.empty((ATOMS_PER_COLUMN + 1) * budget, np.uint32)
    singly, costs = np.empty(n + 1, np.int64), np.empty(n + 1, np.int64)
    cheapest, least = np.zeros((side, ATOMS_PER_COLUMN * side), np.int64), np.empty(side, np.int64)
    work = np.empty(2 * len(counts), np.uint32), np.empty(side, np.uint32), costs, cheapest

    for y in range(variables):
        y_groups = ranks[y, order[y, n - 1]] + 1
        y_entropy = _entropy(edges[y], y_groups, phi)
        for r in range(2, side):
            rows[r] = _equipartition(edges[y], y_groups, r, row_of[r], row_edges[r])
            row_entropy[r] = _entropy(row_edges[r], rows[r], phi)

        for x in range(variables):
            score, groups = best[x, y], ranks[x, order[x, n - 1]] + 1
            if not wanted[x, y] or score > enough:
                continue
            filled = _cells(ranks[x], edges[x], groups, ranks[y], order[y], cells, spans, spare)
            finest = _entropy(edges[x], groups, phi) + y_entropy - phi[n]
            for cell in range(filled):
                finest += phi[cells[cell, 2]]  # no grid holds more information than the cells do

            for r in range(2, side):
                q, entropy, columns = rows[r], row_entropy[r], budget // r
                if score > enough or min(finest, entropy) <= score * perfect[2]:
                    continue
                p = _clumps(edges[x], groups, spans, row_of[r], clump_of, clump_edges)
                most = ATOMS_PER_COLUMN * columns
                if p > most:
                    p = _equipartition(clump_edges, p, most, atom_of, atom_edges)
                else:
                    for t in range(p):
                        atom_of[t], atom_edges[t] = t, clump_edges[t]
                    atom_edges[p] = n
                _count(cells, filled, row_of[r], clump_of, atom_of, p, q, counts)
                halves = _halve(counts, atom_edges, row_edges[r], phi, p, q, costs)
                score, columns = max(score, (entropy - halves) / perfect[2]), min(columns, p)
                if columns > 2:
                    _singly(counts, atom_edges, phi, p, q, singly)
                    table = counts, atom_edges, singly, phi
                    score = _widen(table, p, q, columns, entropy, perfect, score, work, least)
            best[x, y] = best[y, x] = score


@_kernel
def _entropy(edges: Index, parts: int, phi: Cost) -> int:
    entropy = phi[edges[parts]]
    for part in range(uint64(parts)):
        entropy -= phi[edges[part + _ONE] - edges[part]]
    return entropy


@_kernel
def _equipartition(edges: Index, units: int, bins: int, bin_of: Index, bin_edges: Index) -> int:
    """Share whole units among at most `bins` of near-equal mass, and return how many that makes.

    A unit opens a new bin if its middle lies beyond the current bin's share of the points left.
    """
    n, last, start = int64(edges[units]), 0, 0
    bin_edges[0] = bin_of[0] = 0
    for unit in range(_ONE, uint64(units)):
        twice_middle = int64(edges[unit] + edges[unit + _ONE]) - 2 * start
        if twice_middle * (bins - last) >= 2 * (n - start):
            last, start = last + 1, int64(edges[unit])
            bin_edges[last] = start
        bin_of[unit] = last
    bin_edges[last + 1] = n
    return last + 1


@_kernel
def _cells(
    x: Index,
    edges: Index,
    groups: int,
    y: Index,
    y_order: Index,
    cells: Index,
    spans: Index,
    spare: Index,
) -> int:
    """List each occupied (x group, y group) with its points, and each x group's span of y."""
    ys, cursor = spare[0], spare[1]  # a counting sort puts the points in order of x, then y
    for g in range(uint64(groups)):
        cursor[g] = edges[g]
    for i in range(uint64(len(x))):
        point = y_order[i]
        place = cursor[x[point]]
        ys[place], cursor[x[point]] = y[point], place + _ONE
    filled = uint64(0)
    for g in range(uint64(groups)):
        spans[g, 0], spans[g, 1] = ys[edges[g]], ys[edges[g + _ONE] - _ONE]
        previous, size = -1, 0
        for i in range(uint64(edges[g]), uint64(edges[g + _ONE])):
            new = ys[i] != previous
            filled, size, previous = filled + uint64(new), 1 if new else size + 1, int64(ys[i])
            last = filled - _ONE
            cells[last, 0], cells[last, 1], cells[last, 2] = g, previous, size
    return int64(filled)


@_kernel
def _clumps(
    edges: Index, groups: int, spans: Index, row_of: Index, clump_of: Index, clump_edges: Index
) -> int:
    """Note each group's clump and the clumps' edges, and return how many there are."""
    clumps, previous = 0, -1
    for g in range(uint64(groups)):
        row = int64(row_of[spans[g, 0]])
        mixed = row != row_of[spans[g, 1]]
        clump_edges[uint64(clumps)] = edges[g]  # overwritten unless the group opens a clump
        clumps += mixed | (row != previous)
        clump_of[g], previous = clumps - 1, -1 if mixed else row
    clump_edges[clumps] = edges[groups]
    return clumps


@_kernel
def _count(
    cells: Index,
    filled: int,
    row_of: Index,
    clump_of: Index,
    atom_of: Index,
    p: int,
    q: int,
    counts: Index,
) -> None:
    """Fill `counts`, as q lines of p + 1, with a 0 and then the row's points in each atom."""
    stride = uint64(p + 1)
    for i in range(stride * uint64(q)):
        counts[i] = 0
    for cell in range(uint64(filled)):
        atom = atom_of[clump_of[cells[cell, 0]]]
        counts[row_of[cells[cell, 1]] * stride + atom + _ONE] += cells[cell, 2]


@_kernel
def _halve(
    counts: Index, edges: Index, row_edges: Index, phi: Cost, p: int, q: int, costs: Cost
) -> int:
    """Turn `counts` into running totals, and return the least cost of two columns."""
    for t in range(uint64(p + 1)):
        costs[t] = phi[edges[t]] + phi[edges[p] - edges[t]]
    for row in range(q):
        at, left, total = uint64(row * (p + 1)), uint64(0), row_edges[row + 1] - row_edges[row]
        for t in range(uint64(p + 1)):
            left += counts[at + t]
            counts[at + t] = left
            costs[t] -= phi[left] + phi[total - left]
    low = _HUGE
    for t in range(uint64(p)):
        low = min(low, costs[t])
    return low


@_kernel
def _singly(counts: Index, edges: Index, phi: Cost, p: int, q: int, singly: Cost) -> None:
    """Fill `singly[t]` with the cost of the first t atoms as a column each."""
    singly[0] = 0
    for t in range(uint64(p)):
        cost = phi[edges[t + _ONE] - edges[t]]
        for row in range(uint64(q)):
            at = row * uint64(p + 1) + t
            cost -= phi[counts[at + _ONE] - counts[at]]
        singly[t + _ONE] = singly[t] + cost


@_kernel
def _widen(
    table: Table,
    p: int,
    q: int,
    columns: int,
    entropy: int,
    perfect: np.ndarray,
    score: float,
    work: Work,
    least: Cost,
) -> float:
    """Return `score`, or the best score of 3 to `columns` columns if that is higher."""
    for width in range(columns + 1):
        least[width] = table[2][p]
    for level in range(3, -1, -1):
        # Drop the widths that cannot win even at their least cost, and then tighten that cost.
        while entropy - least[columns] <= score * perfect[min(columns, q)]:
            columns -= 1
            if columns == 2:
                return score
        size = 1 << level
        if size == 1 or p * (q + 1) >= 10 * size * columns:  # or it is too loose to pay
            _split(table, p, q, columns, size, work, least)
    for width in range(3, columns + 1):
        score = max(score, (entropy - least[width]) / perfect[min(width, q)])
    return score


@_kernel
def _split(table: Table, p: int, q: int, columns: int, size: int, work: Work, least: Cost) -> None:
    """Fill `least[width]` with a lower bound on the cost of `width` columns, exact if `size` is 1.

    The p - 1 places for a cut are taken in blocks of `size`, and the end follows as a block of its
    own. A chosen block is cut at all its places, which can only lower the cost.
    `cheapest[width, k]` is the least cost to the end of block k, if that closes `width` columns.
    """
    (counts, edges, singly, phi), (starts, oldest, costs, cheapest) = table, work
    for width in range(columns + 1):
        oldest[width] = 0
    blocks = (p - 2) // size + 2
    for k in range(1, blocks + 1):
        start = min((k - 1) * size, p - 1)
        end, starts[k - 1] = edges[start + 1], edges[start]
        for j in range(uint64(k)):
            costs[j] = phi[end - starts[j]]
        for row in range(q):
            at, line = uint64(row * (p + 1) + start), uint64((row + 1) * blocks)
            end, starts[line + uint64(k - 1)] = counts[at + _ONE], counts[at]
            for j in range(uint64(k)):
                costs[j] -= phi[end - starts[line + j]]
        inside = singly[min(k * size, p - 1)] - singly[start + 1] if k < blocks else 0
        cheapest[1, k] = costs[0] + inside
        for width in range(2, columns + (k == blocks)):
            low, fewer, first = _HUGE, uint64(width - 1), uint64(oldest[width])
            for j in range(first, uint64(k)):
                low = min(low, cheapest[fewer, j] + costs[j])
            cheapest[width, k] = low + inside
            if k % 16 == 0:
                # A start that gets here no cheaper than one column fewer does can never win again.
                rival = cheapest[fewer, k] - inside
                while first < k and cheapest[fewer, first] + costs[first] >= rival:
                    first += _ONE
                oldest[width] = first
    for width in range(columns + 1):
        least[width] = cheapest[width, blocks]
