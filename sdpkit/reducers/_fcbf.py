"""The fast correlation-based filter of Yu and Liu (2003)."""

import numpy as np

from sdpkit._numerics.discretise import mdl_bins
from sdpkit._numerics.information import symmetric_uncertainty
from sdpkit._settings.checks import check_number
from sdpkit.reducers._base import Selector, best_first


class FCBF(Selector):
    """Walk the relevant metrics, best first, and drop each that a kept one makes redundant.

    A metric is redundant if its symmetric uncertainty (SU) with a kept one is at least its SU with
    the label, on MDL bins. If no metric is relevant, the one with the highest SU is kept.

    Parameters
    ----------
    threshold : float or None
        A relevant metric's SU with the label is above this. None takes the best M / ln M of the M
        metrics, of those whose SU is above 0.

    Attributes
    ----------
    scores_ : each metric's SU with the label
    """

    def __init__(self, *, threshold: float | None = None) -> None:
        self.threshold = threshold

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        check_number("threshold", self.threshold, most=1, also=[None])
        su = symmetric_uncertainty(np.column_stack([mdl_bins(X, y), y])).round(12)
        self.scores_ = su[-1, :-1]
        order = best_first(self.scores_, X)
        if self.threshold is None and len(order) > 1:
            order = order[: int(len(order) / np.log(len(order)))]
        kept = order[:1]
        for metric in order[1:]:
            if self.scores_[metric] > max(self.threshold or 0, su[metric, kept].max()):
                kept.append(metric)
        return kept
