"""The simple rivals that reviewers ask for, and ways to learn from other projects.

All but the forest judge a module against the others, so predict a whole release in one call.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from sdpkit._base import BinaryClassifier, rows_to_fit, rows_to_score, with_fields
from sdpkit.evaluation import defective_before, measure
from sdpkit.evaluation.effort import line_costs, per_line
from sdpkit.models import NaiveBayes, Size
from sdpkit.preprocessing import signed_log
from sdpkit.ranking import RiskRanker


class CLA(BinaryClassifier):
    """Flag the modules with many metrics above their median, with no labels (Nam and Kim 2015)."""

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        pass

    def _decision(self, X: np.ndarray) -> np.ndarray:
        high = np.greater(X, np.median(X, axis=0)).sum(axis=1)
        return high - np.median(np.unique(high))


class ONE(Size):
    """Largest first, but the largest modules that hold a fifth of the lines go last (Liu et al.).

    Those go smallest first. The first half of the order is flagged.
    """

    def _decision(self, X: np.ndarray) -> np.ndarray:
        size = X[:, self.column_]
        sizes, tie, counts = np.unique(-size, return_inverse=True, return_counts=True)
        largest = (np.cumsum(-sizes * counts) <= 0.2 * size.sum())[tie]
        order = np.where(largest, -rankdata(size), rankdata(size))
        return order - np.median(order)


class DefectiveBefore(Size):
    """Flag the modules, by name, that were defective before, and order each part by size."""

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X, y)
        names = X.index if isinstance(X, pd.DataFrame) and X.index.name else [""] * len(y)
        self.before_ = pd.Series(self._encode(np.asarray(y).ravel()), names)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        size = rows_to_score(self, X)[:, self.column_]
        before = defective_before(self.before_, pd.DataFrame(X).index)
        return self._oriented(before + rankdata(size) / (len(size) + 1) - 1)


class PercentileLogistic(BinaryClassifier):
    """Logistic regression on each metric's percentile within its release.

    The classes weigh the same, and the penalty is strong: C = 0.01 on percentiles of spread 1.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, release: ArrayLike | None = None) -> Self:
        metrics, labels = rows_to_fit(self, X, y)
        model = LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000)
        self.estimator_ = model.fit(_percentiles(metrics, release), self._encode(labels))
        return self

    def _decision(self, X: np.ndarray) -> np.ndarray:
        # Not a matrix product: BLAS can round equal rows differently, which would break ties.
        return (_percentiles(X) * self.estimator_.coef_).sum(axis=1) + self.estimator_.intercept_


def _percentiles(X: np.ndarray, release: Any = None) -> np.ndarray:
    releases = pd.DataFrame(X).groupby(np.zeros(len(X)) if release is None else np.asarray(release))
    shares = (releases.rank() - 0.5).div(releases[0].transform("size"), axis=0)
    return (shares.to_numpy() - 0.5) * 12**0.5


@with_fields
class TunedForest(BinaryClassifier):
    """scikit-learn's forest with the leaf size, of 1, 5 and 20 rows, that is best out of bag.

    Repeated rows are learnt once, as a copy in the bag would make a row's score look too good.
    """

    n_estimators: int = 100
    random_state: int | None = None

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        once = ~pd.DataFrame(np.column_stack([X, y])).duplicated().to_numpy()
        X, y = X[once], y[once]
        settings = {"oob_score": True, "random_state": self.random_state}
        forests = (
            RandomForestClassifier(self.n_estimators, min_samples_leaf=leaf, **settings).fit(X, y)
            for leaf in (1, 5, 20)
        )
        self.estimator_ = max(
            forests, key=lambda f: measure(y, f.oob_decision_function_[:, 1], y)["auc"]
        )

    def _support(self, X: np.ndarray) -> np.ndarray:
        return self.estimator_.predict_proba(X)


@with_fields
class RiskPerLine(Size):
    """The order of `sdpkit rank --lines`: `RiskRanker`'s risk per line. It flags the first half."""

    metric: str | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any = None, release: ArrayLike | None = None) -> Self:
        self.ranker_ = RiskRanker(self.metric, random_state=self.random_state).fit(X, y, release)
        return super().fit(X, y)

    def decision_function(self, X: Any) -> np.ndarray:
        order = per_line(self.ranker_.risk(X), line_costs(rows_to_score(self, X)[:, self.column_]))
        return self._oriented(order - np.median(order))


Adapted = tuple[np.ndarray, np.ndarray, np.ndarray]  # training metrics and labels, and the target's


def camargo_cruz(X: np.ndarray, y: np.ndarray, release: np.ndarray, target: np.ndarray) -> Adapted:
    """Take log(1 + x), and shift the pooled training rows to the target's medians."""
    X, target = signed_log(X), signed_log(target)
    return X + (np.median(target, axis=0) - np.median(X, axis=0)), y, target


def turhan(X: np.ndarray, y: np.ndarray, release: np.ndarray, target: np.ndarray) -> Adapted:
    """Take log(1 + x), and keep each target row's ten nearest rows, if they have both classes."""
    X, target = signed_log(X), signed_log(target)
    near = np.unique(NearestNeighbors(n_neighbors=min(10, len(y))).fit(X).kneighbors(target)[1])
    return (X[near], y[near], target) if np.ptp(y[near]) else (X, y, target)


def watanabe(X: np.ndarray, y: np.ndarray, release: np.ndarray, target: np.ndarray) -> Adapted:
    """Scale each training set to the target's means. A metric whose mean is 0 stays as it is."""
    X = X.copy()
    for rows in (release == each for each in np.unique(release)):
        means = X[rows].mean(axis=0)
        X[rows] *= np.divide(target.mean(axis=0), means, np.ones(len(means)), where=means != 0)
    return X, y, target


@with_fields
class Transfer(BinaryClassifier):
    """Adapt the training rows to the target's metrics, never its labels, and learn from them.

    The learning happens when it predicts, so **predict a whole release in one call**. `adapt` is a
    function like `camargo_cruz`, and `estimator` has `predict_proba` and is by default
    `NaiveBayes()`.
    """

    _flags_ties = True

    adapt: Callable[..., Adapted] = camargo_cruz
    estimator: Any = None

    def fit(self, X: ArrayLike, y: ArrayLike, release: ArrayLike | None = None) -> Self:
        """Keep the training rows. `release` numbers the data set that each comes from."""
        metrics, labels = rows_to_fit(self, X, y)
        release = np.zeros(len(labels)) if release is None else np.asarray(release)
        self.rows_ = metrics, self._encode(labels), release
        return self

    def _support(self, X: np.ndarray) -> np.ndarray:
        metrics, labels, target = self.adapt(*self.rows_, X)
        model = NaiveBayes() if self.estimator is None else clone(self.estimator)
        return model.fit(metrics, labels).predict_proba(target)
