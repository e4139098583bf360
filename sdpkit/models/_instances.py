"""Weka's classifiers by similar rows: Cleary and Trigg's (1995) K*, and the nearest neighbour."""

import numpy as np
from numba import njit

from sdpkit._base import EvenClassifier, number, with_fields

LOWEST_SCALE, TOLERANCE = 0.005, 0.01
MOST_METRICS = 64  # with more, plain products would underflow for most rows


@with_fields
class KStar(EvenClassifier):
    """Sum, over a class's training rows, the product over the metrics of s exp(-2 s distance).

    For each metric and test value, the scale s is found by bisection so that the effective number
    of rows, (sum w)² / sum w², lies `blend` of the way from the nearest rows to all of them.

    As in Weka, a row so far from every training row that all products underflow scores 0.5 and
    is flagged. With more than 64 metrics the products are rescaled instead, and none underflows.
    """

    blend: float = number(0.2, zero=False, below=1)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.columns_ = np.ascontiguousarray(X[np.argsort(y, kind="stable")].T)
        self.class_count_ = np.bincount(y)

    def _support(self, X: np.ndarray) -> np.ndarray:
        scales = np.empty_like(X)
        for j, column in enumerate(self.columns_):
            values, counts = np.unique(column, return_counts=True)
            asked, position = np.unique(X[:, j], return_inverse=True)
            scales[:, j] = _scales(values, counts.astype(float), asked, float(self.blend))[position]
        step = 1 + 2**16 // self.columns_.shape[1]  # blocks of rows that fit the processor's cache
        blocks = (slice(start, start + step) for start in range(0, len(X), step))
        return np.concatenate([self._sums(X[block], scales[block]) for block in blocks])

    def _sums(self, X: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Add exponents, and multiply out only the rows where a class could underflow."""
        exponents, classes = _exponents(self.columns_, X, scales), [0, self.class_count_[0]]
        top = np.maximum.reduceat(exponents, classes, axis=1)
        exponents -= top.max(axis=1, keepdims=True)
        products = np.exp(exponents.clip(-700))  # anything smaller is slow, and adds nothing
        if X.shape[1] <= MOST_METRICS:
            lowest = top.min(axis=1) + np.log(np.minimum(scales, 1)).sum(axis=1)
            for row in np.flatnonzero(lowest < -650):
                s = scales[row, :, None]
                factors = s * np.exp(-2 * s * np.abs(self.columns_ - X[row, :, None]))
                products[row] = factors.prod(axis=0) / self.columns_.shape[1]
        return np.add.reduceat(products, classes, axis=1)


@njit(cache=True, fastmath={"contract"})
def _exponents(columns: np.ndarray, X: np.ndarray, scales: np.ndarray) -> np.ndarray:
    exponents = np.zeros((len(X), columns.shape[1]))
    for row in range(len(X)):
        line = exponents[row]
        for j in range(len(columns)):
            column, value, rate = columns[j], X[row, j], 2 * scales[row, j]
            for i in range(len(column)):
                line[i] -= rate * abs(column[i] - value)
    return exponents


@njit(cache=True, error_model="numpy")
def _scales(values: np.ndarray, counts: np.ndarray, asked: np.ndarray, blend: float) -> np.ndarray:
    """Return the scale for each of the sorted values `asked`, given the distinct training ones."""
    scales, beyond, guess = np.ones(len(asked)), np.empty(len(values)), LOWEST_SCALE
    for k, value in enumerate(asked):
        nearest, gap, closest, rows = np.inf, np.inf, 0.0, 0.0
        for i in range(len(values)):
            beyond[i] = abs(values[i] - value)
            nearest = min(nearest, beyond[i])
        for i in range(len(values)):
            beyond[i] -= nearest
            rows += counts[i]
            if beyond[i] < 1e-5:
                closest += counts[i]
            else:
                gap = min(gap, beyond[i])
        if gap < np.inf:
            guess = _bisect(beyond, counts, closest + blend * (rows - closest), gap, guess)
            scales[k] = guess
    return scales


@njit(cache=True, error_model="numpy")
def _bisect(beyond: np.ndarray, counts: np.ndarray, aim: float, gap: float, guess: float) -> float:
    """Return where Weka's bisection stops: the first scale whose count is within the tolerance.

    The count falls as the scale rises. Newton's method first finds a scale on either side of that
    band, starting from the neighbouring value's, so that most steps need no count at all.
    """
    too_low, too_high, scale = 0.0, np.inf, guess
    low, high = LOWEST_SCALE, 16 / gap
    for _ in range(8):
        scale = max(scale, low)
        count, slope = _effective(beyond, counts, scale)
        if count > aim + TOLERANCE:
            too_low = max(too_low, scale)
        elif count < aim - TOLERANCE:
            too_high = min(too_high, scale)
        band = -TOLERANCE / (aim * slope)
        if too_high == low or not slope or too_high < too_low * (1 + min(4 * band, 0.1)):
            break
        near = abs(count - aim) < 2 * TOLERANCE
        upward = too_high / scale > scale / max(too_low, 1e-300) if near else count < aim
        target = aim - 1.2 * TOLERANCE if upward else aim + 1.2 * TOLERANCE
        scale *= np.exp(min(max(np.log(target / count) / slope, -2), 2))
    if too_low < low and _effective(beyond, counts, low)[0] < aim:
        return low
    if too_high > high and _effective(beyond, counts, high)[0] > aim:
        return high
    scale, best, least = 1 / gap, guess, np.inf
    for _ in range(41):
        excess = np.inf if scale <= too_low else -np.inf
        if too_low < scale < too_high:
            excess = _effective(beyond, counts, scale)[0] - aim
        if abs(excess) < least or least == np.inf:
            best, least = scale, abs(excess)
        if least <= TOLERANCE:
            break
        low, high = (scale, high) if excess > 0 else (low, scale)
        scale = (low + high) / 2
    return best


@njit(cache=True, error_model="numpy")
def _effective(beyond: np.ndarray, counts: np.ndarray, scale: float) -> tuple[float, float]:
    """Return the effective number of rows, and the slope of its log against that of the scale."""
    total, squares, total_moment, squares_moment = 0.0, 0.0, 0.0, 0.0
    for i in range(len(beyond)):
        exponent = 2 * scale * beyond[i]
        if exponent < 30:  # further rows add less than a billionth of the tolerance
            weight = np.exp(-exponent)
            rows = counts[i] * weight
            total, squares = total + rows, squares + rows * weight
            total_moment += rows * exponent
            squares_moment += rows * weight * exponent
    return total**2 / squares, 2 * (squares_moment / squares - total_moment / total)


@with_fields
class NearestNeighbour(EvenClassifier):
    """One nearest neighbour, by Euclidean distance on metrics scaled to their training ranges.

    All rows that tie for nearest vote, and each class starts with 1 / n of a vote. `growing_ranges`
    widens the ranges with each row of a call to `predict`, as Weka does. A prediction then depends
    on the rows before it, so set it only to match results made that way.
    """

    growing_ranges: bool = False

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.columns_, self.y_ = X.T.copy(), y

    def _support(self, X: np.ndarray) -> np.ndarray:
        low, high = self.columns_.min(axis=1), self.columns_.max(axis=1)
        votes = _votes(self.columns_, self.y_, X, low, high, bool(self.growing_ranges))
        return votes + 1 / len(self.y_)


@njit(cache=True, error_model="numpy")
def _votes(
    columns: np.ndarray, y: np.ndarray, X: np.ndarray, low: np.ndarray, high: np.ndarray, grow: bool
) -> np.ndarray:
    scaled, distance, votes = np.empty(columns.shape), np.empty(len(y)), np.zeros((len(X), 2))
    for row in range(len(X)):
        distance[:] = 0
        # Scaling before subtracting, and summing in column order, gives Weka's ties.
        for j in range(len(columns)):
            value, column = X[row, j], scaled[j]
            widens = grow and not low[j] <= value <= high[j]
            if widens:
                low[j], high[j] = min(low[j], value), max(high[j], value)
            span = high[j] - low[j]
            if span == 0:
                continue
            if widens or row == 0:
                for i in range(len(y)):
                    column[i] = (columns[j, i] - low[j]) / span
            value = (value - low[j]) / span
            for i in range(len(y)):
                distance[i] += (column[i] - value) ** 2
        nearest = np.inf
        for i in range(len(y)):
            if distance[i] <= nearest:
                if distance[i] < nearest:
                    nearest, votes[row] = distance[i], 0
                votes[row, y[i]] += 1
    return votes
