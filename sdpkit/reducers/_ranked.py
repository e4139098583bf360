"""Selectors that score each metric alone and keep the best."""

from abc import abstractmethod

import numpy as np

from sdpkit._numerics.discretise import mdl_bins
from sdpkit._numerics.information import information_gain
from sdpkit._numerics.mic import mic_with
from sdpkit.reducers._base import Selector, best_first, how_many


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
