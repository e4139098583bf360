"""Weka's decision trees: C4.5, the rule list PART, and the random forest.

Each metric's rows are sorted once. A node owns the same stretch of every metric's order, and a
split divides that stretch in place, so nothing is sorted again.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.special import xlogy

from sdpkit._base import EvenClassifier, count, with_fields
from sdpkit._numerics.java import JavaRandom, next_below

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
    """Training rows by metric, with n log n for each count of rows."""

    columns: np.ndarray
    ordered: np.ndarray
    y: np.ndarray
    logs: np.ndarray


class C45(EvenClassifier):
    """A C4.5 tree with the settings of Weka's J48. Scores are the class shares of a leaf.

    Each metric offers its cut of highest information gain, less a charge for the number of cuts
    tried. Of the offers with at least the mean gain, the highest gain ratio wins. The grown tree is
    pruned bottom-up at a confidence of 0.25, where a node may give way to its larger child. In
    `nodes_`, a row goes from node 0 to `left` if its `metric` is at most `threshold`, else to
    `right`, until `metric` is -1. `counts` are the clean and defective training rows there.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        table, order = _prepare(X, y)
        nodes = np.zeros(len(y) + 1, NODE)
        self.nodes_ = nodes[: _grow(table, order, nodes, False)].copy()
        _prune(X, y, order[0], self.nodes_)

    def _support(self, X: np.ndarray) -> np.ndarray:
        return self.nodes_["counts"][_leaves(self.nodes_, X)]


class PART(C45):
    """A list of rules with Weka's settings. Scores are the class shares of the first that fires.

    Each rule is the path to the largest leaf of a partial, pruned C4.5 tree, grown on the rows that
    earlier rules leave. `nodes_` has a node for each condition, and a row that fails one goes to
    the next rule.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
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
        self.nodes_ = np.concatenate(found)


@with_fields
class RandomForest(EvenClassifier):
    """Weka's random forest, draw for draw: unpruned entropy trees on bootstrap samples.

    A score is the mean of the trees' leaf shares. As in Weka, a tree's draws also depend on the
    digits of one of its rows, so other units give another forest. A node tries `max_features` of
    the d metrics, by default floor(log2 d) + 1, and more if none of those has any gain. With "all"
    the forest is one of bagged trees.
    """

    n_estimators: int = count(100)
    max_features: int | str | None = count(None, also=["all", None])
    random_state: int | None = 1

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        usual = X.shape[1].bit_length()
        tries = X.shape[1] if self.max_features == "all" else int(self.max_features or usual)
        table, order = _prepare(X, y, np.e)
        random, nodes, self.trees_ = JavaRandom(self.random_state), np.zeros(2 * len(y), NODE), []
        for tree in range(self.n_estimators):
            picks = JavaRandom(random.seed + tree).uniform(len(y)) * len(y)
            counts = np.bincount(picks.astype(int), minlength=len(y))
            drawn, seed = np.flatnonzero(counts), random.signed()
            row = drawn[JavaRandom(seed).below([len(drawn)])[0]]
            state = JavaRandom(seed + _text_hash(X[row], y[row])).state
            size = _grow_random(table, order, counts, tries, state, nodes)
            self.trees_.append(nodes[:size].copy())

    def _support(self, X: np.ndarray) -> np.ndarray:
        counts = (nodes["counts"][_leaves(nodes, X)] for nodes in self.trees_)
        return sum((each / (each[:, :1] + each[:, 1:]) for each in counts), np.zeros((len(X), 2)))


def _text_hash(x: np.ndarray, defective: int) -> int:
    """Return Java's hash of a row as Weka writes it, with the labels N and Y."""
    values = [f"{value:.6f}".rstrip("0").rstrip(".") for value in x.tolist()]
    code = 0
    for letter in ",".join([*values, "NY"[defective]]).encode():
        code = (31 * code + letter) % 2**32
    return (code + 2**31) % 2**32 - 2**31


def _prepare(X: np.ndarray, y: np.ndarray, base: float = 2) -> tuple[Table, np.ndarray]:
    columns, counts = np.ascontiguousarray(X.T), np.arange(len(y) + 1)
    table = Table(columns, np.sort(columns), y, xlogy(counts, counts) / np.log(base))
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
def _leaves(nodes: np.ndarray, X: np.ndarray) -> np.ndarray:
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
    return (table.logs[n] - table.logs[defective] - table.logs[n - defective]) / n


@njit(cache=True, error_model="numpy")
def _split(table: Table, order: np.ndarray, node: Any) -> int:
    """Give the node its best cut, divide its rows, and return where; 0 if it stays a leaf."""
    n, defective, bits = node.stop - node.start, int(node.counts[1]), table.logs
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


@njit(cache=True, error_model="numpy")
def _grow_random(
    table: Table, whole: np.ndarray, counts: np.ndarray, tries: int, state: Any, nodes: np.ndarray
) -> int:
    """Fill `nodes` with a forest's tree on rows that were drawn `counts` times; return how many.

    Rounding decides between cuts of equal gain, so only this order of the terms gives Weka's trees.
    """
    (metrics, n), logs, positives = whole.shape, table.logs, counts * table.y
    order, spare = np.empty((metrics, n + 1), whole.dtype), np.empty(n + 1, whole.dtype)
    for metric in range(metrics):
        drawn = 0
        for row in whole[metric]:
            order[metric, drawn] = row
            drawn += counts[row] > 0
    untried, size, waiting = np.arange(metrics), 1, [(0, 0, drawn, n, positives.sum())]
    while waiting:
        at, start, stop, total, defective = waiting.pop()
        node, best, middle, left = nodes[at], 0.0, 0, (0, 0)
        node.metric, node.counts[0], node.counts[1] = LEAF, total - defective, defective
        scale = total * np.log(2.0)
        before = (logs[total] - (logs[defective] + logs[total - defective])) / scale
        for tried in range(metrics if 0 < defective < total else 0):
            place, last = next_below(state, metrics - tried), metrics - tried - 1
            metric = untried[place]
            untried[place], untried[last] = untried[last], metric
            rows, x = order[metric, start:stop], table.columns[metric]
            gain, cut, below, held, on_left = 0.0, 0, (0, 0), 0, 0
            for i in range(len(rows) - 1):
                held, on_left = held + counts[rows[i]], on_left + positives[rows[i]]
                if x[rows[i]] < x[rows[i + 1]]:
                    rest, on_right = total - held, defective - on_left
                    after = logs[on_left] + logs[held - on_left] - logs[held]
                    after = after + logs[on_right] + logs[rest - on_right] - logs[rest]
                    if before + after / scale > gain:
                        gain, cut, below = before + after / scale, start + i + 1, (held, on_left)
            if gain > TIE and (gain > best or (gain == best and metric < node.metric)):
                best, node.metric, middle, left = gain, metric, cut, below
            if best and tried + 1 >= tries:
                break
        if best:
            x = table.columns[node.metric]
            low, high = x[order[node.metric, middle - 1]], x[order[node.metric, middle]]
            node.threshold = max(low, np.nextafter(low / 2 + high / 2, low))  # the midpoint goes up
            node.left, node.right, size = size, size + 1, size + 2
            for metric in range(metrics if best < before - 1e-12 else 0):  # else both are pure
                _divide(order[metric, start:stop], x, low, spare)
            waiting.append((node.right, middle, stop, total - left[0], defective - left[1]))
            waiting.append((node.left, start, middle, left[0], left[1]))
    return size
