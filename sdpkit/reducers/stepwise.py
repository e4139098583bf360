"""Stepwise selection for logistic regression."""

from bisect import insort
from typing import Literal

import numpy as np

from sdpkit.numerics.irls import Design, Fit
from sdpkit.reducers.base import Selector


class Stepwise(Selector):
    """Choose the metrics of a logistic regression by AIC or BIC, as R's `stepAIC` does.

    The search starts from all metrics and takes the best single drop or re-addition until none
    lowers deviance + k * rank. Ties go to drops in model order, then to additions in column order.
    A metric that adds nothing to the rank is dropped first. Unlike R, the last metric is never
    dropped, so that a model can follow in a pipeline.

    Parameters
    ----------
    criterion : "aic" or "bic"
        k is 2 for AIC and ln(rows) for BIC.
    """

    def __init__(self, *, criterion: Literal["aic", "bic"] = "aic") -> None:
        self.criterion = criterion

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        if self.criterion not in ("aic", "bic"):
            raise ValueError(f"criterion must be 'aic' or 'bic', got {self.criterion!r}")
        penalty = 2 if self.criterion == "aic" else np.log(len(y))
        fits, columns = _Fits(Design(X, y)), range(X.shape[1])
        model = list(columns)
        while True:
            current = fits.fit(model)
            drops = [[c for c in model if c != drop] for drop in model if len(model) > 1]
            if drops and current.rank <= len(model):
                idle = (m for m in reversed(drops) if fits.fit(m).rank == current.rank)
                model = next(idle, drops[-1])
                continue
            moves = [*drops, *([*model, c] for c in columns if c not in model)]
            floors = [fits.floor(move) + penalty * (len(move) + 1) for move in moves]
            best = (current.deviance + penalty * current.rank, -1)
            for i in np.argsort(floors):
                if floors[i] > best[0]:
                    break
                fit = fits.fit(moves[i])
                if fit.rank != current.rank:
                    best = min(best, (fit.deviance + penalty * fit.rank, i))
            if best[1] < 0:
                return model
            model = moves[best[1]]


class _Fits:
    """The models fitted so far. They spare most fits: no subset fits better than its superset."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._fits: dict[int, Fit] = {}  # by the bit mask of their columns
        self._floors: list[tuple[float, int]] = []  # (minus the deviance, mask), sorted

    def fit(self, model: list[int]) -> Fit:
        mask = sum(1 << column for column in model)
        if mask not in self._fits:
            fit = self._fits[mask] = self._design.fit(model)
            if fit.optimal:
                insort(self._floors, (-fit.deviance, mask))
        return self._fits[mask]

    def floor(self, model: list[int]) -> float:
        """Return a value that the model's deviance cannot be below, with room for the tolerance."""
        mask = sum(1 << column for column in model)
        highest = next((-key for key, superset in self._floors if mask & superset == mask), 0.0)
        return highest - 1e-6 * (highest + 1)
