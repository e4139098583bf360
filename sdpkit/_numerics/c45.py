"""Grow and prune C4.5 trees, whole or partial, for two classes.

Each metric's rows are sorted once. A node owns the same stretch of every metric's order, and a
split divides that stretch in place, so nothing is sorted again.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.special import xlogy

LEAF = -1
NODE = np.dtype(
    [
        *((name, np.int64) for name in ("metric", "left", "right", "start", "stop")),
        ("threshold", np.float64),
        ("cost", np.float64),  # the errors to expect from it
        ("counts", np.float64, 2),
    ]
)
Z = 0.6744897501960817  # the normal deviate of the confidence, 0.25
TIE = 1e-6


class Table(NamedTuple):
    """Training rows by metric, with n log2 n for each count of rows."""

    columns: np.ndarray
    ordered: np.ndarray
    y: np.ndarray
    bits: np.ndarray


def tree(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the nodes of a pruned tree, the root first."""
    table, order = _prepare(X, y)
    nodes = np.zeros(len(y) + 1, NODE)
    nodes = nodes[: _grow(table, order, nodes, False)].copy()
    _prune(X, y, order[0], nodes)
    return nodes


def rules(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the nodes of PART's rules in turn: each rule's conditions, then its leaf."""
    table, order = _prepare(X, y)
    nodes, found, total = np.zeros(len(y) + 1, NODE), [], 0
    while order.size:
        working = order.copy()
        grown = nodes[: _grow(table, working, nodes, True)]
        path = _path_to_largest_leaf(grown)
        rule, leaf = grown[path], grown[path[-1]]
        passed, failed = total + np.arange(1, len(path) + 1), total + len(path)
        to_left = rule["left"] == np.roll(path, -1)
        rule["left"] = np.where(to_left, passed, failed)
        rule["right"] = np.where(to_left, failed, passed)
        found.append(rule)
        total += len(path)
        remains = np.ones(len(y), bool)
        remains[working[0, leaf["start"] : leaf["stop"]]] = False
        order = order[remains[order]].reshape(len(order), -1)
    return np.concatenate(found)


def _prepare(X: np.ndarray, y: np.ndarray) -> tuple[Table, np.ndarray]:
    columns, counts = np.ascontiguousarray(X.T), np.arange(len(y) + 1)
    table = Table(columns, np.sort(columns), y, xlogy(counts, counts) / np.log(2))
    return table, np.argsort(columns).astype(np.uint32)


def _path_to_largest_leaf(nodes: np.ndarray) -> list[int]:
    """Of equal leaves take the leftmost. One that was never expanded has no cost, and no say."""
    paths, waiting = [], [[0]]
    metric, left, right, cost = (nodes[key].tolist() for key in ("metric", "left", "right", "cost"))
    while waiting:
        at = (path := waiting.pop())[-1]
        if metric[at] != LEAF:
            waiting += [[*path, right[at]], [*path, left[at]]]
        elif cost[at]:
            paths.append(path)
    return max(paths, key=lambda path: nodes["stop"][path[-1]] - nodes["start"][path[-1]])


@njit(cache=True)
def leaves(nodes: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the leaf that each row reaches."""
    reached = np.empty(len(X), np.int64)
    for row in range(len(X)):
        reached[row] = _descend(nodes, 0, X[row])
    return reached


@njit(cache=True)
def _descend(nodes: np.ndarray, at: int, x: np.ndarray) -> int:
    while nodes[at].metric != LEAF:
        node = nodes[at]
        at = node.left if x[node.metric] <= node.threshold else node.right
    return at


@njit(cache=True, error_model="numpy")
def _grow(table: Table, order: np.ndarray, nodes: np.ndarray, partial: bool) -> int:
    """Fill `nodes`, parents before children, and return how many there are.

    A partial tree expands the purer child first, and its sibling only if that ends as a leaf. Two
    leaves merge where it costs little; at the first two that do not, it stops.
    """
    _reset(nodes[0], 0, order.shape[1], table.y, order[0])
    size, waiting = 1, [(0, False)]
    while waiting:
        at, expanded = waiting.pop()
        node = nodes[at]
        if not expanded:
            node.cost = _leaf_cost(node.counts)
            middle = _split(table, order, node)
            if middle:
                node.left, node.right, size = size, size + 1, size + 2
                _reset(nodes[node.left], node.start, middle, table.y, order[0])
                _reset(nodes[node.right], middle, node.stop, table.y, order[0])
                mixed = _entropy(table, nodes[node.left]) - _entropy(table, nodes[node.right])
                first = node.right if mixed > TIE else node.left
                waiting.append((at, True))
                waiting.append((node.left + node.right - first, False))
                waiting.append((first, False))
        elif partial:
            if node.cost > nodes[node.left].cost + nodes[node.right].cost + 0.1 + TIE:
                break
            node.metric = LEAF
        else:
            # Until pruning the cost is in training errors. A subtree that lowers none collapses.
            errors = 0.0
            for child in (nodes[node.left], nodes[node.right]):
                errors += _errors(child.counts) if child.metric == LEAF else child.cost
            node.cost = errors
            if errors >= _errors(node.counts):
                node.metric = LEAF
    return size


@njit(cache=True)
def _reset(node: Any, start: int, stop: int, y: np.ndarray, rows: np.ndarray) -> None:
    node.metric, node.cost = LEAF, 0
    _assign(node, start, stop, y, rows)


@njit(cache=True)
def _assign(node: Any, start: int, stop: int, y: np.ndarray, rows: np.ndarray) -> None:
    defective = 0
    for row in rows[start:stop]:
        defective += y[row]
    node.start, node.stop = start, stop
    node.counts[0], node.counts[1] = stop - start - defective, defective


@njit(cache=True, error_model="numpy")
def _entropy(table: Table, node: Any) -> float:
    n, defective = node.stop - node.start, int(node.counts[1])
    return (table.bits[n] - table.bits[defective] - table.bits[n - defective]) / n


@njit(cache=True, error_model="numpy")
def _split(table: Table, order: np.ndarray, node: Any) -> int:
    """Give the node its best cut, divide its rows, and return where; 0 if it stays a leaf."""
    n, defective, bits = node.stop - node.start, int(node.counts[1]), table.bits
    if n < 4 or not 0 < defective < n:
        return 0
    fewest, before = int(np.ceil(min(max(n / 20, 2), 25))), _entropy(table, node) * n
    gains, sizes = np.zeros(len(order)), np.zeros(len(order), np.int64)
    total, offers = 0.0, 0
    for metric in range(len(order)):
        rows, x = order[metric, node.start : node.stop], table.columns[metric]
        best, candidates, on_left = 0.0, 0, 0
        for size in range(1, n - fewest + 1):
            on_left += table.y[rows[size - 1]]
            if size >= fewest and x[rows[size - 1]] + 1e-5 < x[rows[size]]:
                rest, on_right = n - size, defective - on_left
                after = bits[size] - bits[on_left] - bits[size - on_left]
                after += bits[rest] - bits[on_right] - bits[rest - on_right]
                candidates += 1
                if before - after > best + TIE * n:
                    best, sizes[metric] = before - after, size
        gain = (best - np.log2(max(candidates, 1))) / n
        if gain > TIE:
            gains[metric], total, offers = gain, total + gain, offers + 1
    best_ratio = 0.0
    for metric in range(len(order)):
        size = sizes[metric]
        if gains[metric] and gains[metric] >= total / offers - 1e-3:
            ratio = gains[metric] * n / (bits[n] - bits[size] - bits[n - size])
            if ratio > best_ratio + TIE:
                best_ratio, node.metric = ratio, metric
    if node.metric == LEAF:
        return 0
    x, middle = table.columns[node.metric], node.start + sizes[node.metric]
    low, high = x[order[node.metric, middle - 1]], x[order[node.metric, middle]]
    node.threshold = low
    for value in table.ordered[node.metric]:  # the largest training value up to the midpoint
        if value >= high or value > (low + high) / 2 + TIE:
            break
        node.threshold = value
    spare = np.empty(n + 1, order.dtype)
    for metric in range(len(order)):
        _divide(order[metric, node.start : node.stop], x, low, spare)
    return middle


@njit(cache=True)
def _divide(rows: np.ndarray, x: np.ndarray, threshold: float, spare: np.ndarray) -> int:
    """Move the rows at or below the threshold to the front, keeping their order. Count them."""
    left, right = 0, 0
    for row in rows:
        rows[left], spare[right] = row, row  # one is overwritten later, which saves a branch
        below = x[row] <= threshold
        left, right = left + below, right + 1 - below
    for i in range(right):
        rows[left + i] = spare[i]
    return left


@njit(cache=True)
def _errors(counts: np.ndarray) -> float:
    return min(counts[0], counts[1])


@njit(cache=True, error_model="numpy")
def _leaf_cost(counts: np.ndarray) -> float:
    """Return the rows of a leaf times the upper confidence bound of its error rate."""
    n, errors = counts[0] + counts[1], _errors(counts)
    if errors == 0:
        return n * (1 - 0.25 ** (1 / n))
    rate = (errors + 0.5) / n
    width = Z * np.sqrt(rate * (1 - rate) / n + (Z / (2 * n)) ** 2)
    return n * (rate + Z * Z / (2 * n) + width) / (1 + Z * Z / n)


@njit(cache=True, error_model="numpy")
def _prune(X: np.ndarray, y: np.ndarray, rows: np.ndarray, nodes: np.ndarray) -> None:
    """Bottom-up, let a node give way to a leaf, or else to its larger child fed all its rows."""
    spare, fed = np.empty(len(y) + 1, rows.dtype), np.zeros((len(nodes), 2))
    waiting = [(0, False)]
    while waiting:
        at, children_done = waiting.pop()
        node = nodes[at]
        own, as_leaf = rows[node.start : node.stop], _leaf_cost(node.counts)
        left, right = nodes[node.left], nodes[node.right]
        if node.metric == LEAF:
            node.cost = as_leaf
        elif not children_done:
            middle = node.start + _divide(own, X[:, node.metric], node.threshold, spare)
            _assign(left, node.start, middle, y, rows)
            _assign(right, middle, node.stop, y, rows)
            waiting.append((at, True))
            waiting.append((node.left, False))
            waiting.append((node.right, False))
        else:
            larger = node.left if left.stop - left.start > right.stop - right.start else node.right
            for i, row in enumerate(own):
                spare[i] = _descend(nodes, larger, X[row])
                fed[spare[i], y[row]] += 1
            raised, node.cost = 0.0, left.cost + right.cost
            for leaf in spare[: len(own)]:
                if fed[leaf, 0] or fed[leaf, 1]:
                    raised += _leaf_cost(fed[leaf])
                    fed[leaf] = 0
            if as_leaf <= min(node.cost, raised) + 0.1 + TIE:
                node.metric, node.cost = LEAF, as_leaf
            elif raised <= node.cost + 0.1 + TIE:
                child = nodes[larger]
                node.metric, node.threshold = child.metric, child.threshold
                node.left, node.right = child.left, child.right
                waiting.append((at, False))
