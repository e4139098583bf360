"""Consistency-based feature selection."""

import numpy as np

from sdpkit._numerics.mdl import mdl_cuts
from sdpkit._settings.checks import check_count
from sdpkit.reducers._base import Selector
from sdpkit.reducers._searches import forward_search


class Consistency(Selector):
    """Choose metrics whose bins, taken together, settle the class (Dash and Liu 2003).

    Each metric is cut into bins by the MDL rule. A forward search then maximises the number of
    rows that belong to the majority class of their pattern of bins. Ties go to the earliest
    column, so the first one is returned when no metric helps.

    Parameters
    ----------
    label_bins : int, optional
        Sort the rows by label and use this many equal runs as the classes. R's FSelector does so,
        with 5, when the label is a number. The runs mostly encode row position and the result
        depends on the file's order, so set it only to match results made that way.

    Attributes
    ----------
    cuts_ : list of ndarray
        The cut points of each metric.
    """

    def __init__(self, *, label_bins: int | None = None) -> None:
        self.label_bins = label_bins

    @property
    def _needs_defective(self) -> bool:  # type: ignore[override]
        return self.label_bins is not None

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        check_count("label_bins", self.label_bins, 2, also=[None])
        if self.label_bins is not None:
            edges = np.round(np.arange(1, self.label_bins) * len(y) / self.label_bins)
            y = np.searchsorted(edges, np.argsort(np.argsort(y, kind="stable")), side="right")
        self.cuts_ = [mdl_cuts(column, y) for column in X.T]
        bins = [np.searchsorted(cuts, column) for cuts, column in zip(self.cuts_, X.T, strict=True)]
        classes = y.max() + 1
        patterns = [np.zeros(len(y), dtype=np.int64)]  # after each addition

        def refine(column: int) -> np.ndarray:
            return patterns[-1] * (len(self.cuts_[column]) + 1) + bins[column]

        def majority(pattern: np.ndarray) -> int:
            size = pattern.max() + 1
            counts = np.bincount(y * size + pattern, minlength=classes * size)
            return counts.reshape(classes, size).max(axis=0).sum()

        def scores(chosen: list[int], candidates: list[int]) -> np.ndarray:
            if chosen:
                patterns.append(np.unique(refine(chosen[-1]), return_inverse=True)[1])
            return np.array([majority(refine(column)) for column in candidates])

        return forward_search(scores, X.shape[1])
