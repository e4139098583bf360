"""How many of the defective modules a limited amount of testing reaches."""

import numpy as np
from numpy.typing import ArrayLike

from sdpkit.errors import DataError, UsageError


def effort_measures(
    actual: ArrayLike, score: ArrayLike, lines: ArrayLike | None = None, share: float = 0.2
) -> dict[str, float]:
    """Return the recall within a share of the modules, and of the `lines` if those are given."""
    costs = {"modules": None} if lines is None else {"modules": None, "loc": lines}
    name = f"recall@{100 * share:.3g}%"
    return {name + unit: recall_within(actual, score, share, costs[unit]) for unit in costs}


def recall_within(
    actual: ArrayLike, score: ArrayLike, share: float, lines: ArrayLike | None = None
) -> float:
    """Return the expected recall when testing goes down the scores and stops at `share`.

    The share is of the modules, or of their `lines`. Modules that tie are tested side by side,
    and one that is tested in part counts in part. So the order of the rows never matters, and
    equal scores give `share` itself. With no defective module the result is NaN.
    """
    if not 0 < share <= 1:
        raise UsageError(f"share must be above 0 and at most 1, got {share}")
    spent = _totals(score, None if lines is None else line_costs(lines))
    found = _totals(score, np.asarray(actual) == 1)
    return float(np.interp(share * spent[-1], spent, found) / found[-1]) if found[-1] else np.nan


def popt(defects: ArrayLike, score: ArrayLike, lines: ArrayLike) -> float:
    """Return how early an order finds `defects` per line read: 1 at best, and 0 at worst.

    It places the area under the curve of defects found against lines read between those of the
    worst and the best order, which go by defects per line. It is NaN if those two are equal.
    """
    defects, costs = np.asarray(defects, dtype=np.float64), line_costs(lines)
    density = defects / np.maximum(costs, 1e-9 * costs[costs > 0].min())
    ours, best, worst = (
        np.trapezoid(_totals(order, defects), _totals(order, costs))
        for order in (score, density, -density)
    )
    return float((ours - worst) / (best - worst)) if best > worst else np.nan


def ifa(actual: ArrayLike, score: ArrayLike) -> float:
    """Return the initial false alarms: the clean modules before the first defective one.

    Among modules that tie, it is the mean over all their orders.
    """
    found, clean = (_totals(score, np.asarray(actual) == label) for label in (1, 0))
    if not found[-1]:
        return np.nan
    first = np.argmax(found > 0)
    return float(clean[first - 1] + (clean[first] - clean[first - 1]) / (found[first] + 1))


def _totals(score: ArrayLike, amounts: ArrayLike | None) -> np.ndarray:
    """Return 0, and then the sum of `amounts` after each distinct score, from the highest down."""
    score = np.asarray(score, dtype=np.float64)
    if np.isnan(score).any():
        raise DataError("Modules cannot be ordered by scores that are missing.")
    return np.r_[0, np.bincount(np.unique(-score, return_inverse=True)[1], amounts).cumsum()]


def line_costs(lines: ArrayLike) -> np.ndarray:
    """Return the modules' sizes as costs of testing them. A missing size costs the median."""
    lines = np.asarray(lines, dtype=np.float64)
    if not can_cost(lines):
        raise DataError("To count lines, no size may be negative and some must be above 0.")
    return np.where(np.isnan(lines), np.nanmedian(lines), lines)


def can_cost(lines: ArrayLike) -> bool:
    return bool(np.greater(lines, 0).any() and not np.less(lines, 0).any())


def per_line(risk: ArrayLike, lines: ArrayLike) -> np.ndarray:
    """Return risk per line. An empty module counts as the smallest one that has any lines."""
    costs = line_costs(lines)
    return np.asarray(risk) / np.maximum(costs, costs[costs > 0].min())
