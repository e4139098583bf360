"""The Gaussian (RBF) kernel, exp(-gamma |a - b|²), and the support vector machine on it.

The machine is solved in the dual by sequential minimal optimisation, with the second-order choice
of Fan, Chen and Lin (2005). It stops by that paper's rule, as scikit-learn's `SVC` does, so the
scores of the two differ by about `TOLERANCE`.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from sdpkit._numerics.lanes import WIDTH, Lanes, exp, fused, if_less, kernel, load, spread, store

TILE = 4 * WIDTH  # points whose distances to one row are summed at a time
FAINTEST = 80.0  # much beyond this, exp(-x) is a slow, subnormal number in float32
TOLERANCE = 1e-3
FLATTEST = 1e-12  # the curvature that is assumed between equal rows
MAX_STEPS = 10**7
KEPT_VALUES = 50_000_000  # of the kernel matrix; 200 MB


def rbf(A: np.ndarray, B: np.ndarray, gamma: float, faintest: float = FAINTEST) -> np.ndarray:
    """Return the kernel of each row of `A` with each of `B`, but no value below exp(-faintest).

    >>> np.log(rbf(np.array([[0.0, 0.0]]), np.array([[0.0, 0.0], [3.0, 4.0]]), 0.1)).round(9)
    array([[ 0. , -2.5]])
    """
    tiles = _tiles(B)
    values = np.empty((len(A), len(tiles) * TILE))
    _fill(np.require(A, float, ["C", "W"]), tiles, float(gamma), faintest, values)
    return values[:, : len(B)]


def fit_svm(X: np.ndarray, limits: np.ndarray, gamma: float) -> tuple[np.ndarray, float]:
    """Return each row's coefficient, which lies between 0 and its limit, and the bias.

    A limit is the row's cost times its label, ±1. Scores are the kernel @ coefficients + bias.
    """
    tiles = _tiles(X)
    size = len(tiles) * TILE
    limits = np.concatenate([limits, np.zeros(size - len(X))])
    low, high = np.minimum(limits, 0), np.maximum(limits, 0)
    coefficients, errors = np.zeros(size), np.sign(limits)
    kept = np.empty((np.clip(KEPT_VALUES // size, 2, size), size), np.float32)
    if not _solve(
        np.require(X, float, ["C", "W"]), tiles, gamma, low, high, coefficients, errors, kept
    ):
        warnings.warn("The SVM did not converge. Lower C.", ConvergenceWarning, 1)
    may_rise, may_fall = coefficients < high, coefficients > low
    if (free := may_rise & may_fall).any():
        return coefficients[: len(X)], errors[free].mean()
    return coefficients[: len(X)], (errors[may_rise].max() + errors[may_fall].min()) / 2


def _tiles(X: np.ndarray) -> np.ndarray:
    """Return the rows by tile, metric and place in the tile. Zeros fill the last tile."""
    padded = np.concatenate([X, np.zeros((-len(X) % TILE, X.shape[1]))])
    return padded.reshape(-1, TILE, X.shape[1]).mT.copy()


@kernel
def _fill(
    A: np.ndarray, tiles: np.ndarray, gamma: float, faintest: float, values: np.ndarray
) -> None:
    metrics, stride = A.shape[1], values.shape[1]
    for first in range(0, len(A), TILE):  # so that both sides stay in the processor's cache
        for tile in range(len(tiles)):
            for row in range(first, min(first + TILE, len(A))):
                a = b = c = d = spread(0.0)
                for j in range(metrics):
                    x, at = A[np.uint64(row), j], (tile * metrics + j) * TILE
                    p, q = load(tiles, at) - x, load(tiles, at + WIDTH) - x
                    r, s = load(tiles, at + 2 * WIDTH) - x, load(tiles, at + 3 * WIDTH) - x
                    a, b, c, d = fused(p, p, a), fused(q, q, b), fused(r, r, c), fused(s, s, d)
                at = row * stride + tile * TILE
                store(values, at, _fade(gamma * a, faintest))
                store(values, at + WIDTH, _fade(gamma * b, faintest))
                store(values, at + 2 * WIDTH, _fade(gamma * c, faintest))
                store(values, at + 3 * WIDTH, _fade(gamma * d, faintest))


@kernel
def _fade(x: Lanes, faintest: float) -> Lanes:
    return exp(0.0 - if_less(x, faintest, x, faintest))


@kernel
def _solve(
    X: np.ndarray,
    tiles: np.ndarray,
    gamma: float,
    low: np.ndarray,
    high: np.ndarray,
    coefficients: np.ndarray,
    errors: np.ndarray,
    kept: np.ndarray,
) -> bool:
    """Raise the coefficient of one row, i, and lower that of another, j, until no pair gains.

    `errors` holds each label less its score without the bias. A row's kernel values stay in a slot
    of `kept` while it is between its bounds, and there is room. Return whether it converged.
    """
    size, vacancies = len(errors), len(kept)
    # These are added to an error, to rule out a row whose coefficient is at that bound.
    no_rise, no_fall, fresh = np.empty(size), np.empty(size), np.empty((1, size))
    slot_of, vacant, ends = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(2 * WIDTH)
    for row in range(size):
        no_rise[row], no_fall[row] = 0 if high[row] else -np.inf, 0 if low[row] else np.inf
        slot_of[row], vacant[row], kept[0, row] = -1, vacancies - 1 - row, 0
    for lane in range(WIDTH):
        ends[lane] = lane
    lanes, step, i, line_i, line_j, top = load(ends, 0), 0.0, 0, 0, 0, 0.0
    for turn in range(2 * MAX_STEPS):  # i and j are chosen by turns
        best, where, here, widest = spread(-np.inf), lanes, lanes, spread(0.0)
        if turn % 2 == 0:  # make the last step, and find the highest error that may rise
            for t in range(0, size, WIDTH):
                error = fused(
                    step, load(kept, line_j + t) - load(kept, line_i + t), load(errors, t)
                )
                store(errors, t, error)
                error = error + load(no_rise, t)
                where, best = if_less(error, best, where, here), if_less(best, error, error, best)
                here = here + WIDTH
        else:
            for t in range(0, size, WIDTH):
                gap = top - (load(errors, t) + load(no_fall, t))
                gap, bend = if_less(0.0, gap, gap, 0.0), fused(-2.0, load(kept, line_i + t), 2.0)
                gain = gap * gap / if_less(FLATTEST, bend, bend, FLATTEST)
                where, best = if_less(gain, best, where, here), if_less(best, gain, gain, best)
                here, widest = here + WIDTH, if_less(widest, gap, gap, widest)
            if _winner(widest, lanes, ends)[1] < TOLERANCE:
                return True
        j, highest = _winner(best, where, ends)
        if slot_of[j] < 0:
            vacancies -= 1
            slot_of[j] = vacant[vacancies]
            _fill(X[min(j, len(X) - 1) :][:1], tiles, gamma, FAINTEST, fresh)
            for t in range(0, size, WIDTH):
                store(kept, slot_of[j] * size + t, load(fresh, t))
        line_j = slot_of[j] * size
        if turn % 2 == 0:
            i, line_i, top = j, line_j, highest
            continue
        above, below = high[i] - coefficients[i], coefficients[j] - low[j]
        step = min((top - errors[j]) / max(2.0 - 2.0 * kept[slot_of[i], j], FLATTEST), above, below)
        coefficients[i] = high[i] if step == above else coefficients[i] + step
        coefficients[j] = low[j] if step == below else coefficients[j] - step
        for row in (i, j):
            no_rise[row] = 0 if coefficients[row] < high[row] else -np.inf
            no_fall[row] = 0 if coefficients[row] > low[row] else np.inf
            if no_rise[row] or no_fall[row] or vacancies < 2:
                vacant[vacancies], slot_of[row] = slot_of[row], -1
                vacancies += 1
    return False


@kernel
def _winner(values: Lanes, rows: Lanes, ends: np.ndarray) -> tuple[int, float]:
    """Return the row with the highest of four values, the last on a tie, and that value."""
    store(ends, 0, values)
    store(ends, WIDTH, rows)
    value, row = ends[0], ends[WIDTH]
    for lane in range(1, WIDTH):
        if ends[lane] > value or (ends[lane] == value and ends[WIDTH + lane] > row):
            value, row = ends[lane], ends[WIDTH + lane]
    return int(row), value
