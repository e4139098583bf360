"""A linear SVM with a cost for each row and a free bias, solved in the primal by Newton's method.

The hinge's corner is rounded over a width of `TOLERANCE`. The minimum then meets the SVM's own
optimality conditions to within that width, which is where libsvm and SVMlight stop too. A step
costs one pass over the rows, and a fit can start from the last one.
"""

import numpy as np
from numba import njit

TOLERANCE = 1e-3
MAX_STEPS = 1000


def fit_svm(signed: np.ndarray, costs: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Minimise |w|² / 2 + Σ cost × max(0, 1 - signed·(w, b)), and return (w, b).

    A row of `signed` is the metrics and a 1, times the label ±1.
    """
    signed, costs = signed[costs > 0], costs[costs > 0]
    for width in TOLERANCE * np.array([300, 20, 1]):  # a wide corner is found in fewer steps
        start = _descend(signed, costs, start, width)
    return start


@njit(cache=True)
def _descend(signed: np.ndarray, costs: np.ndarray, w: np.ndarray, width: float) -> np.ndarray:
    n, d = signed.shape
    depth = (1 - signed @ w) / width + 0.5  # 0 to 1 within the corner
    pull, corner, total = np.empty(n), np.empty((n, d)), costs.sum()
    for _ in range(MAX_STEPS):
        inside = 0
        for i in range(n):
            pull[i] = costs[i] * min(max(depth[i], 0.0), 1.0)
            if 0 < depth[i] < 1:
                root = np.sqrt(costs[i] / width)
                for j in range(d):
                    corner[inside, j] = root * signed[i, j]
                inside += 1
        downhill = pull @ signed
        for j in range(d - 1):
            downhill[j] -= w[j]
        step = _newton_step(corner[:inside], downhill, total)
        if step @ downhill < 1e-10 * width * total:
            break
        along = signed @ step / width
        size = _line_search(
            depth, along, costs, w[:-1] @ step[:-1] / width, step[:-1] @ step[:-1] / width
        )
        w, depth = w + size * step, depth - size * along
    return w


@njit(cache=True)
def _newton_step(corner: np.ndarray, downhill: np.ndarray, total: float) -> np.ndarray:
    """Solve with the Hessian, which is corner'·corner plus 1 for each weight but not the bias."""
    m, d = corner.shape
    if m >= d:
        hessian = corner.T @ corner
        for j in range(d - 1):
            hessian[j, j] += 1
        return _solve(hessian, downhill)
    # With fewer rows than metrics, solve for corner·step and the bias (Woodbury's identity).
    rows = np.zeros((m + 1, d))
    for i in range(m):
        for j in range(d - 1):
            rows[i, j] = corner[i, j]
    system, target = rows @ rows.T, rows @ downhill
    for i in range(m):
        system[i, i] += 1
        system[i, m] = corner[i, -1]
    target[m] = downhill[-1]
    if not m:
        system[m, m] = -total  # the loss is linear in the bias; the line search sizes the step
    solved = _solve(system, target)
    step = downhill - solved @ rows
    step[-1] = -solved[m]
    return step


@njit(cache=True)
def _solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Eliminate in place on the upper triangle. numba takes seconds to compile numpy's `solve`."""
    n, x = len(vector), vector.copy()
    for k in range(n):
        for i in range(k + 1, n):
            ratio, row, source = matrix[k, i] / matrix[k, k], matrix[i, i:], matrix[k, i:]
            x[i] -= ratio * x[k]
            for j in range(n - i):
                row[j] -= ratio * source[j]
    for k in range(n - 1, -1, -1):
        for j in range(k + 1, n):
            x[k] -= matrix[k, j] * x[j]
        x[k] /= matrix[k, k]
    return x


@njit(cache=True, fastmath={"reassoc", "nsz"})
def _line_search(
    depth: np.ndarray, along: np.ndarray, costs: np.ndarray, lean: float, bend: float
) -> float:
    """Find where the slope, which is piecewise linear and rising, is 0: Newton in a bracket."""
    low, high, size = 0.0, np.inf, 1.0
    for _ in range(100):
        slope, curvature = lean + size * bend, bend
        for i in range(len(depth)):
            moved, push = depth[i] - size * along[i], costs[i] * along[i]
            slope -= push * min(max(moved, 0.0), 1.0)
            curvature += push * along[i] * ((moved > 0) & (moved < 1))
        if abs(slope) <= 1e-6 * size * curvature:
            break
        low, high = (size, high) if slope < 0 else (low, size)
        guess = size - slope / curvature if curvature else high
        size = guess if low < guess < high else min(2 * size, (low + high) / 2)
    return size
