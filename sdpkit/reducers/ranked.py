"""Selectors that score each metric alone and keep the best."""

from abc import abstractmethod
from numbers import Integral, Real

import numpy as np

from sdpkit.errors import UsageError
from sdpkit.numerics.information import information_gain, mdl_bins
from sdpkit.numerics.mic import mic_with
from sdpkit.reducers.base import Selector


def how_many(name: str, wanted: float, metrics: int, *, round_down: bool = False) -> int:
    """Read a parameter that is a count if an int, and a share of the metrics if a float.

    >>> how_many("k", 2 / 3, 20), how_many("k", 0.5, 61, round_down=True), how_many("k", 1, 20)
    (13, 30, 1)
    """
    if isinstance(wanted, Integral):
        if 1 <= wanted <= metrics:
            return int(wanted)
    elif isinstance(wanted, Real) and 0 < wanted <= 1:
        return max(1, int(round(wanted * metrics, 9) + (0 if round_down else 0.5)))
    raise UsageError(
        f"{name} must be a share above 0 and up to 1.0, or a whole number from 1 to "
        f"n_features={metrics}; got {wanted!r}"
    )


def best_first(scores: np.ndarray, X: np.ndarray) -> list[int]:
    """Order the columns by falling score. Ties go to the lower one, and constant ones come last."""
    return np.lexsort((-scores.round(12), np.ptp(X, axis=0) == 0)).tolist()


class Ranked(Selector):
    """Keep the `n_features` best metrics: a count, or a share of them all.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
    """

    def __init__(self, n_features: float = 2 / 3) -> None:
        self.n_features = n_features

    @abstractmethod
    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Score each column; higher is better."""

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        kept = how_many("n_features", self.n_features, X.shape[1])
        self.scores_ = self._score(X, y)
        return best_first(self.scores_, X)[:kept]


class TopIG(Ranked):
    """Keep the metrics whose MDL bins say most about the label. `scores_` are Weka's, in bits."""

    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return information_gain(mdl_bins(X, y), y)


class TopMIC(Ranked):
    """Keep the metrics with the highest maximal information coefficient with the label."""

    def _score(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return mic_with(X, y)
