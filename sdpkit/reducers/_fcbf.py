"""The fast correlation-based filter of Yu and Liu (2003)."""

import numpy as np

from sdpkit._numerics.discretise import mdl_bins
from sdpkit._numerics.information import symmetric_uncertainty
from sdpkit.reducers._base import Selector, best_first


class FCBF(Selector):
    """Walk the relevant metrics, best first, and drop each that a kept one makes redundant.

    Of M metrics, the M / ln M with the highest symmetric uncertainty (SU) with the label are
    relevant, on MDL bins. One is redundant if its SU with a kept one is at least that with the
    label. The best metric is always kept.

    Attributes
    ----------
    scores_ : each metric's SU with the label
    """

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        su = symmetric_uncertainty(np.column_stack([mdl_bins(X, y), y])).round(12)
        self.scores_ = su[-1, :-1]
        order = best_first(self.scores_, X)
        if len(order) > 1:
            order = order[: int(len(order) / np.log(len(order)))]
        kept = order[:1]
        for metric in order[1:]:
            if self.scores_[metric] > su[metric, kept].max():
                kept.append(metric)
        return kept
