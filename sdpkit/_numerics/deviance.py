"""What one logistic fit says about the models with one metric fewer or one more."""

import numpy as np
from scipy.linalg import qr, solve_triangular

from sdpkit._numerics.irls import Design, Fit, probability


class Moves:
    """One Newton step from the fit of `model` to each of its drops, and then to each addition.

    The model's metrics must be independent.

    Attributes
    ----------
    estimates : each move's deviance, by its Wald or score statistic
    """

    def __init__(self, design: Design, model: list[int], fit: Fit, additions: list[int]) -> None:
        terms = design.terms[[0, *(column + 1 for column in model)]]
        mu = probability(fit.coefficients @ terms)
        root = np.sqrt(design.counts * mu * (1 - mu))
        residual = design.counts * (design.y - mu) / root
        q, r = qr((terms * root).T, mode="economic", check_finite=False)
        leave = solve_triangular(r, q.T, check_finite=False)[1:]
        weighted = design.terms[[column + 1 for column in additions]] * root
        enter = weighted - weighted @ q @ q.T
        self._directions = np.vstack([leave, enter])
        squares = np.vecdot(self._directions, self._directions)
        self._sound = squares > np.append([0] * len(model), 1e-12 * (weighted**2).sum(axis=1))
        pulls = np.append(-fit.coefficients[1:], enter @ residual)
        self._sizes = np.divide(pulls, squares, out=np.zeros(len(pulls)), where=self._sound)
        self._drop = np.arange(len(pulls)) < len(model)
        self._counts, self._unit = design.counts, root / design.counts
        self._mu = mu + self._unit * (q @ (residual @ q))
        self.estimates = fit.deviance + np.where(self._drop, 1, -1) * pulls * self._sizes

    def floors(self) -> np.ndarray:
        """Return a value that each move's deviance cannot be below, with room for rounding.

        By duality, that is twice the entropy of any probabilities that meet the model's score
        equations. Those after the step do, if they stay within 0 and 1. For a drop, so do those
        after a part of it.
        """
        mu = self._mu.clip(1e-12, 1 - 1e-12)
        if np.abs(mu - self._mu).max() > 1e-10:
            return np.zeros(len(self.estimates))
        steps = self._directions * self._sizes[:, None] * self._unit
        excess = np.maximum(steps / (1 - mu), steps / -mu).max(axis=1, initial=1)
        moved = (mu + steps / excess[:, None]).clip(1e-15, 1 - 1e-15)
        floors = -2 * (moved * np.log(moved) + (1 - moved) * np.log(1 - moved)) @ self._counts
        return np.where(self._sound & (self._drop | (excess == 1)), floors * (1 - 1e-6) - 1e-3, 0)
