"""The transductive support vector machine (Joachims, 1999), and the linear SVM that it refits.

That is solved in the primal by Newton's method, with the hinge's corner rounded over a width of
`TOLERANCE`. The minimum then meets the SVM's own optimality conditions to within that width, which
is where libsvm and SVMlight stop too. A fit can start from the last one.
"""

import numpy as np
from numba import njit

from sdpkit._base import number, with_fields
from sdpkit._numerics.irls import solve_symmetric
from sdpkit.semisupervised._base import LinearLearner, Tally

STAGES = [1e-4, 1e-3, 1e-2, 1e-1, 1.0]  # the unlabelled rows' cost, as a share of C
MAX_REFITS, MAX_STEPS = 5, 1000
TOLERANCE = 1e-3


@with_fields
class TransductiveSVM(LinearLearner):
    """A linear SVM that guesses the labels marked -1 and learns from its guesses too.

    It fits the labelled rows, of which a share p is defective. It then guesses that class for
    the top share p of the unlabelled rows and refits, until the guesses stand or five times.
    This is done at five costs of a guess, from C / 10,000 to C, and the guesses of a defect
    weigh (1 - p) / p times more. With no unlabelled rows it is a plain SVM.

    All rows are used, at any size. SVMlight raises the cost in smaller steps and swaps two guesses
    at a time, so it can end in another local minimum. `C` is in units of one over the squared mean
    length of the rows, which is SVMlight's default. `scale` is as for `LDS`.
    """

    C: float = number(1.0, zero=False)
    scale: str | None = "log"

    def _learn(self, rows: Tally) -> None:
        unit = np.average(np.linalg.norm(rows.points, axis=1), weights=rows.counts) or 1
        design = np.column_stack([rows.points / unit, np.ones(len(rows.points))])
        signed = np.vstack([-design, design])
        balance = np.array([[1], [(1 - rows.share) / rows.share]])
        known = self.C * rows.labelled
        w = fit_hinge(signed, known.ravel(), np.zeros(design.shape[1]))
        for stage in STAGES if rows.unlabelled.any() else []:
            guesses = np.zeros_like(known)
            for _ in range(MAX_REFITS):
                earlier, guesses = guesses, _guess(design @ w, rows)
                if (guesses == earlier).all():
                    break
                w = fit_hinge(signed, (known + stage * self.C * balance * guesses).ravel(), w)
        self._keep(w[:-1] / unit, w[-1])


def _guess(scores: np.ndarray, rows: Tally) -> np.ndarray:
    """Return how many unlabelled rows at each point are guessed to be of each class."""
    order = np.argsort(-scores)
    above = np.empty(len(order))
    above[order] = rows.unlabelled[order].cumsum() - rows.unlabelled[order]
    second = np.clip(round(rows.share * rows.unlabelled.sum()) - above, 0, rows.unlabelled)
    return np.array([rows.unlabelled - second, second])


def fit_hinge(signed: np.ndarray, costs: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Minimise |w|² / 2 + Σ cost × max(0, 1 - signed·(w, b)), where `signed` is label × (x, 1)."""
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
        hessian = corner[:inside].T @ corner[:inside] + np.eye(d)
        # The bias has no penalty. With an empty corner, the line search sizes its step.
        hessian[-1, -1] += -1 if inside else total
        step = solve_symmetric(hessian, downhill.copy())
        if step @ downhill < 1e-10 * width * total:
            break
        along = signed @ step / width
        lean, bend = w[:-1] @ step[:-1] / width, step[:-1] @ step[:-1] / width
        size = _line_search(depth, along, costs, lean, bend)
        w, depth = w + size * step, depth - size * along
    return w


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
