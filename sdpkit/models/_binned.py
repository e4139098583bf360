"""Ensembles of trees on binned metrics: the forest behind DSF, and boosted stumps."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from sdpkit._base import EvenClassifier, count, with_fields
from sdpkit._numerics.forest import BINS, bin_edges, to_bins
from sdpkit.samplers._bagging import Bagging


@with_fields
class BinnedForest(EvenClassifier):
    """A random forest with scikit-learn's defaults, on at most 32 quantile bins a metric.

    `balance` oversamples the minority to 1:1 by SMOTE. Unlike a SMOTE step before the forest, this
    keeps a row's synthetic children out of the trees that score it out of bag. Their probability
    of a defect is `forest_.out_of_bag`.
    """

    _flags_ties = False

    n_estimators: int = 100
    balance: bool = False
    random_state: int | None = None

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        bags = Bagging(X, y, self.balance, self.random_state).draw(self.n_estimators)
        self.forest_ = bags.forest(np.arange(X.shape[1]))

    def _support(self, X: np.ndarray) -> np.ndarray:
        return self.forest_.predict_proba(X)


@with_fields
class BoostedStumps(EvenClassifier):
    """AdaBoost (Freund and Schapire 1997) in which a round takes the cut of least weighted error.

    Metrics are binned once, as for `BinnedForest`, so a round is one sparse product. `log_odds_`
    has what each bin of each metric adds to the log odds of a defect.
    """

    n_estimators: int = count(50)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.edges_ = bin_edges(X)
        bins = to_bins(X, self.edges_)
        metric, row = np.indices(bins.shape).reshape(2, -1)
        shape = BINS * len(bins), len(y)
        in_bin = csr_array((np.ones(bins.size), (BINS * metric + bins.ravel(), row)), shape)
        sign, weights = 2 * y - 1, np.full(len(y), 1 / len(y))
        self.log_odds_ = np.zeros((len(bins), BINS))
        for _ in range(self.n_estimators):
            # A stump votes +1 up to its cut and -1 above. Its margin is 1 - 2 × its error.
            below = (in_bin @ (weights * sign)).reshape(-1, BINS).cumsum(axis=1)
            margins = 2 * below - below[:, -1:]
            best, cut = divmod(int(np.abs(margins).round(12).argmax()), BINS)
            say = np.arctanh(margins[best, cut].clip(-1 + 1e-10, 1 - 1e-10))
            votes = np.where(np.arange(BINS) <= cut, say, -say)
            self.log_odds_[best] += 2 * votes
            weights *= np.exp(-sign * votes[bins[best]])
            weights /= weights.sum()

    def _support(self, X: np.ndarray) -> np.ndarray:
        parts = np.take_along_axis(self.log_odds_, to_bins(X, self.edges_).astype(np.intp), axis=1)
        return expit(np.outer(parts.sum(axis=0), [-1, 1]))
