"""Correlation-based feature selection on raw values."""

import numpy as np

from sdpkit._numerics.search import forward_search
from sdpkit.reducers._base import Selector


class PearsonCFS(Selector):
    """Choose metrics that correlate with the label and not with each other (Hall 1999).

    A forward search maximises

        merit(S) = sum of r(f, y) / sqrt(|S| + 2 * sum over pairs of r(f, g))

    where r is the size of Pearson's correlation. A constant metric is chosen only if all are.

    Parameters
    ----------
    signed : bool
        Keep the sign of r, as R's FSelector does when the label is a number. A metric that falls
        as defects rise then counts as harmful, so set it only to match results made that way.
    """

    def __init__(self, *, signed: bool = False) -> None:
        self.signed = signed

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
        if not len(varying):
            return [0]
        r = np.corrcoef(X[:, varying], y[:, None], rowvar=False)
        r = r if self.signed else np.abs(r)

        def merits(chosen: list[int], candidates: list[int]) -> np.ndarray:
            relevance = r[chosen, -1].sum() + r[candidates, -1]
            overlap = r[chosen][:, chosen].sum() + 2 * r[chosen][:, candidates].sum(axis=0) + 1
            # With signs, a metric and its mirror image cancel out and have no merit.
            return relevance / np.sqrt(np.where(overlap > 1e-12, overlap, np.inf))

        return varying[forward_search(merits, len(varying))].tolist()
