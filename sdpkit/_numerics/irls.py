"""Unpenalised logistic regression by iteratively reweighted least squares, stopping as R does.

On separable data the likelihood has no maximum, so the stopping rule is part of the model: start
from mu = (y + 0.5) / 2, stop when the deviance changes by less than 1e-8 of itself plus 0.1 or
after 25 iterations, and keep the last fit either way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg import qr

from sdpkit._numerics.points import distinct

MAX_ITERATIONS = 25
TOLERANCE = 1e-8
ALIASED = 1e-11  # a column with less than this share of its length left is dependent
LIMIT = 30.0  # log odds beyond which a probability is held one machine epsilon off 0 or 1
EPSILON = float(np.finfo(np.float64).eps)


class Fit(NamedTuple):
    """One fitted model. `coefficients` starts with the intercept; a dependent column has 0.

    `converged` means that the stopping rule was met. A diverging fit can meet it too, once it has
    rows stuck beyond `LIMIT` on the wrong side, so `optimal` also asks that it has none.
    """

    coefficients: np.ndarray
    rank: int
    deviance: float
    iterations: int
    converged: bool
    optimal: bool


class Design:
    """A table prepared once, so that models on many subsets of its columns are cheap.

    Equal rows are merged and weighted. Each model is fitted in an orthonormal basis of its columns,
    which gives the same iterates as the raw columns and keeps the normal equations accurate for
    metrics that are nearly collinear or of very different scale. `y` and `counts` are those of the
    merged rows, and `terms` is a line of ones and then a line for each metric.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        table, row_of = distinct(np.column_stack([y, np.ones(len(y)), X]))
        lines = np.ascontiguousarray(table.T)
        self.y, self.terms, self.counts = lines[0], lines[1:], np.bincount(row_of).astype(float)
        q, r = qr(self.terms.T, mode="economic", check_finite=False)
        self._basis, self._coordinates = np.ascontiguousarray(q.T), np.ascontiguousarray(r.T)

    def fit(self, columns: Sequence[int]) -> Fit:
        """Fit an intercept and `columns`, leaving out any that depends on those before it."""
        terms = self._coordinates[[0, *(column + 1 for column in columns)]]
        axes, recipe = _orthonormalise(terms)
        outcome = _irls(axes @ self._basis, self.y, self.counts)
        return Fit(outcome[0] @ recipe, len(axes), *outcome[1:])


def probability(log_odds: np.ndarray) -> np.ndarray:
    """Return the probabilities that the fit uses: never exactly 0 or 1."""
    odds = _odds(np.ascontiguousarray(log_odds, dtype=np.float64))
    return odds / (1 + odds)


@njit(cache=True)
def _odds(log_odds: np.ndarray) -> np.ndarray:
    odds = np.empty(len(log_odds))
    for i, eta in enumerate(log_odds):
        odds[i] = EPSILON if eta < -LIMIT else 1 / EPSILON if eta > LIMIT else np.exp(eta)
    return odds


@njit(cache=True)
def _orthonormalise(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gram-Schmidt on the rows. Return the axes, and `recipe` with axes = recipe @ terms."""
    size, width = terms.shape
    axes, recipe, rank = np.zeros((size, width)), np.zeros((size, size)), 0
    for j in range(size):
        axis, mix = terms[j].copy(), np.zeros(size)
        mix[j] = 1
        for _ in range(2):  # the second pass removes the rounding error of the first
            for earlier in range(rank):
                overlap = np.dot(axes[earlier], axis)
                for i in range(width):
                    axis[i] -= overlap * axes[earlier, i]
                for i in range(j):
                    mix[i] -= overlap * recipe[earlier, i]
        length = np.sqrt(np.dot(axis, axis))
        if length > ALIASED * np.sqrt(np.dot(terms[j], terms[j])):
            for i in range(width):
                axes[rank, i] = axis[i] / length
            for i in range(size):
                recipe[rank, i] = mix[i] / length
            rank += 1
    return axes[:rank], recipe[:rank]


@njit(cache=True, error_model="numpy")
def _irls(
    basis: np.ndarray, y: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, float, int, bool, bool]:
    rank, n = basis.shape
    beta, weighted = np.zeros(rank), np.empty((rank, n))
    # The cold start has mu = 1/4 or 3/4, which fixes the first weights and working response.
    weight = counts * (3 / 16)
    pull = weight * (2 * y - 1) * (np.log(3) + 4 / 3)
    previous = -2 * np.log(0.75) * counts.sum()
    for iteration in range(1, MAX_ITERATIONS + 1):
        for j in range(rank):
            for i in range(n):
                weighted[j, i] = basis[j, i] * weight[i]
        beta += solve_symmetric(np.dot(weighted, basis.T), np.dot(basis, pull))
        log_odds = np.dot(beta, basis)
        odds, deviance = _odds(log_odds), 0.0
        for i in range(n):
            mu = odds[i] / (1 + odds[i])
            slope = EPSILON if abs(log_odds[i]) > LIMIT else mu / (1 + odds[i])
            scale = counts[i] * slope / (mu * (1 - mu))
            weight[i], pull[i] = scale * slope, scale * (y[i] - mu)
            deviance -= 2 * counts[i] * np.log(y[i] * mu + (1 - y[i]) * (1 - mu))
        if abs(deviance - previous) < TOLERANCE * (deviance + 0.1):
            return beta, deviance, iteration, True, ((1 - 2 * y) * log_odds).max() <= LIMIT
        previous = deviance
    return beta, deviance, MAX_ITERATIONS, False, False


@njit(cache=True, error_model="numpy")
def solve_symmetric(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Solve in place, by elimination on the upper triangle, in the order of the rows.

    Under separation the weights of a whole direction can vanish. No step is then taken along it,
    where a library solver would raise.
    """
    size, diagonal = len(vector), np.diag(matrix)
    for j in range(size):
        if diagonal[j] > 0 and matrix[j, j] <= 4 * EPSILON * diagonal[j]:
            matrix[j, j] = np.inf
        for i in range(j + 1, size):
            factor = matrix[j, i] / matrix[j, j]
            vector[i] -= factor * vector[j]
            row, source = matrix[i, i:], matrix[j, i:]
            for k in range(size - i):
                row[k] -= factor * source[k]
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            vector[j] -= matrix[j, k] * vector[k]
        vector[j] /= matrix[j, j]
    return vector
