"""Stepwise selection for logistic regression."""

from bisect import insort
from typing import Literal

import numpy as np
from scipy.linalg import qr, solve_triangular

from sdpkit._base import with_fields
from sdpkit._numerics.irls import Design, Fit, probability
from sdpkit._settings.checks import check_choice
from sdpkit.reducers._base import Selector

MOST_METRICS = 200  # of the exact search, whose time grows with up to their fourth power
SHORTLIST = 3


@with_fields
class Stepwise(Selector):
    """Choose the metrics of a logistic regression by AIC or BIC, as R's `stepAIC` does.

    The search starts from all metrics and takes the best single drop or re-addition until none
    lowers deviance + k * rank. Ties go to drops in model order, then to additions in column order.
    A metric that adds nothing to the rank is dropped first. Unlike R, the last metric is never
    dropped, so that a model can follow in a pipeline. k is 2 for "aic" and ln(rows) for "bic".

    With more than 200 metrics it starts from none instead, and fits only the most promising moves
    by Wald and score tests: three a step, or more until one helps.
    """

    criterion: Literal["aic", "bic"] = "aic"

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        check_choice("criterion", self.criterion, ["aic", "bic"])
        penalty = 2 if self.criterion == "aic" else np.log(len(y))
        design, columns, exact = Design(X, y), range(X.shape[1]), X.shape[1] <= MOST_METRICS
        fits, model = _Fits(design), list(columns) if exact else []
        while True:
            current = fits.fit(model)
            drops = [[c for c in model if c != drop] for drop in model]
            if current.rank <= len(model):
                if len(model) == 1:
                    return model  # every metric is constant
                idle = (m for m in reversed(drops) if fits.fit(m).rank == current.rank)
                model = next(idle, drops[-1])
                continue
            additions = [c for c in columns if c not in model]
            moves = [*drops, *([*model, c] for c in additions)]
            outlook = Moves(design, model, current, additions)
            charges = penalty * np.array([len(move) + 1 for move in moves])
            best = (current.deviance + penalty * current.rank if model else np.inf, -1)
            hopes = outlook.estimates + charges
            floors = outlook.floors() if exact else np.zeros(len(moves))
            for tried, i in enumerate(np.argsort(hopes, kind="stable")):
                if not exact and tried >= SHORTLIST and (best[1] >= 0 or hopes[i] > best[0]):
                    break
                needed = best[0] - charges[i]
                if not moves[i] or floors[i] > needed or fits.floor(moves[i]) > needed:
                    continue
                fit = fits.fit(moves[i])
                if fit.rank != current.rank:
                    best = min(best, (fit.deviance + penalty * fit.rank, i))
            if best[1] < 0:
                return model or [0]
            model = moves[best[1]]


class _Fits:
    """The models fitted so far. They spare most fits: no subset fits better than its superset."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._fits: dict[int, tuple[list[int], Fit]] = {}  # by the bit mask of their columns
        self._floors: list[tuple[float, int]] = []  # (minus the deviance, mask), sorted

    def fit(self, model: list[int]) -> Fit:
        mask = sum(1 << column for column in model)
        if mask not in self._fits:
            self._fits[mask] = model, (fit := self._design.fit(model))
            if fit.optimal:
                insort(self._floors, (-fit.deviance, mask))
        order, fit = self._fits[mask]
        place = {column: i + 1 for i, column in enumerate(order)}
        return fit._replace(coefficients=fit.coefficients[[0, *(place[c] for c in model)]])

    def floor(self, model: list[int]) -> float:
        """Return a value that the model's deviance cannot be below, with room for the tolerance."""
        mask = sum(1 << column for column in model)
        highest = next((-key for key, superset in self._floors if mask & superset == mask), 0.0)
        return highest - 1e-6 * (highest + 1)


class Moves:
    """One Newton step from the fit of `model` to each of its drops, and then to each addition.

    The model's metrics must be independent. `estimates` holds each move's deviance, by its Wald or
    score statistic.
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
