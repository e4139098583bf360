"""The model behind `sdpkit rank`: one fixed recipe for any set of metrics."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from sdpkit._base import BinaryMixin, encode
from sdpkit.data._size import find_size
from sdpkit.errors import DataError, did_you_mean
from sdpkit.ranking._history import History, module_names

# The weights of the three opinions. docs/rank.md says what the recipe was chosen on.
SIZE, TREES, LINEAR = 0.5, 0.5, 0.2
COMMON_FACTOR = 0.7  # in place of SIZE; the factor's spread is about 0.7 among code metrics
ROWS_PER_TREE = 4000
BORROWED_ROWS = 20
CUTOFF = 0.2  # a module is flagged this far above the log-odds of the earlier defect rate


class RiskRanker(BinaryMixin, ClassifierMixin, BaseEstimator):
    """Rank the modules of a release by size, two unlike learners, and their own history.

    Each metric becomes a percentile within its release. The score adds, as log-odds, a fixed
    preference for large modules, extremely randomised trees, a strongly regularised logistic
    regression and, where rows are indexed by module name, the terms of `History`.

    **Predict a whole release in one call**: a row's score depends on the rows beside it.

    Parameters
    ----------
    size_metric : name of the size column; by default it is found by its name
        Without one, the first principal component of the percentiles stands in.
    history : bool
        Match modules by name with those of the latest learning release.

    Attributes
    ----------
    size_metric_ : the size column, or None.
    history_ : the latest learning release, or None if it has no names or `history` is off.
    """

    def __init__(
        self,
        size_metric: str | None = None,
        *,
        history: bool = True,
        random_state: int | None = None,
    ) -> None:
        self.size_metric = size_metric
        self.history = history
        self.random_state = random_state

    def fit(self, X: Any, y: Any, release: ArrayLike | None = None) -> Self:
        """Learn from one release, or from several that `release` numbers, the latest highest."""
        names = module_names(X)
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        self.classes_, y = encode(y)
        metrics = list(getattr(self, "feature_names_in_", []))
        if self.size_metric not in (None, *metrics):
            hint = did_you_mean(str(self.size_metric), metrics)
            raise DataError(f"No metric is named {self.size_metric!r}.{hint}")
        self.size_metric_ = self.size_metric or find_size(metrics)

        release = np.zeros(len(y)) if release is None else np.asarray(release)
        check_consistent_length(y, release)
        ranks = np.empty_like(X)
        for number in np.unique(release):
            rows = release == number
            ranks[rows] = percentiles(X[rows])
        self.latest_, self.history_ = X[rows], None
        if self.history and names is not None:
            self.history_ = History(pd.DataFrame(self.latest_, names[rows]), y[rows])

        self.rate_ = y.mean()
        self.trees_ = ExtraTreesClassifier(
            min_samples_leaf=5,
            bootstrap=True,
            max_samples=min(len(y), ROWS_PER_TREE),
            random_state=self.random_state,
        ).fit(ranks, y)
        linear = LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000).fit(ranks, y)
        self.coef_ = self._prior(ranks, y, metrics) + LINEAR * linear.coef_[0]
        return self

    def _prior(self, ranks: np.ndarray, y: np.ndarray, metrics: list[str]) -> np.ndarray:
        """Return weights that favour large modules, unless the labels clearly say the opposite."""
        if self.size_metric_:
            weights = SIZE * (np.array(metrics) == self.size_metric_)
        else:
            factor = np.linalg.eigh(ranks.T @ ranks)[1][:, -1]
            weights = COMMON_FACTOR * np.copysign(1, factor.sum()) * factor / len(factor) ** 0.5
        bulk = ranks @ weights
        standard_error = np.linalg.norm(bulk) * y.std()
        return -weights if bulk @ (y - y.mean()) < -3 * standard_error else weights

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each module's log-odds of a defect, relative to those at which it is flagged."""
        ranks, history = self._read(X)
        linear = (ranks * self.coef_).sum(axis=1)  # with @, equal rows can differ in the last bit
        trees = self._from_trees(self.trees_.predict_proba(ranks)[:, 1])
        return linear + trees + history.to_numpy().sum(axis=1) - CUTOFF

    def predict(self, X: ArrayLike) -> np.ndarray:
        flagged = self.decision_function(X) > 0
        return self.classes_[flagged.astype(int)]

    def risk(self, X: ArrayLike) -> np.ndarray:
        """Return a rough chance of a defect, if defects are as common as they were before."""
        return expit(self.decision_function(X) + CUTOFF + logit(self.rate_))

    def explain(self, X: ArrayLike) -> pd.DataFrame:
        """Return the log-odds that each metric, and then each term of history, adds to each row.

        The trees' part goes to the metrics that they split on, by how far each split moved it.
        """
        ranks, history = self._read(X)
        single = np.ascontiguousarray(ranks, np.float32)
        moves = np.zeros_like(ranks)
        for tree in self.trees_:
            moves += _moves(tree.tree_, single) / len(self.trees_)
        moved = moves.sum(axis=1) + 1e-9  # so that no move at all gives the slope, not 0 / 0
        slope = self._from_trees(np.clip(self.rate_ + moved, 0, 1)) / moved
        names = getattr(self, "feature_names_in_", None)
        return pd.concat(
            [pd.DataFrame(ranks * self.coef_ + moves * slope[:, None], columns=names), history],
            axis=1,
        )

    def _read(self, X: Any) -> tuple[np.ndarray, pd.DataFrame]:
        check_is_fitted(self)
        names = module_names(X)
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        if self.history_ is None or names is None:
            history = pd.DataFrame(index=range(len(X)))
        else:
            history = self.history_.terms(X, names)
        return percentiles(X, self.latest_), history

    def _from_trees(self, share: np.ndarray) -> np.ndarray:
        return TREES * (logit(0.9 * share + 0.1 * self.rate_) - logit(self.rate_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def percentiles(X: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
    """Return each value's percentile in its column, scaled to mean 0 and spread 1. Gaps give 0.

    The rows of `earlier` count as BORROWED_ROWS more, so that a handful of modules, or one,
    still has a scale.
    """
    ranks = np.empty_like(X)
    for j, column in enumerate(X.T):
        lead, rows = _lead(column, column)
        if earlier is not None:
            earlier_lead, earlier_rows = _lead(column, earlier[:, j])
            lead = lead + BORROWED_ROWS * earlier_lead / max(earlier_rows, 1)
            rows += BORROWED_ROWS
        ranks[:, j] = 3**0.5 * lead / max(rows, 1)
    return np.where(np.isnan(X), 0, ranks)


def _lead(values: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, int]:
    """Return how many more of `among` lie below each value than above it, and their number."""
    among = np.sort(among[~np.isnan(among)])
    below, not_above = among.searchsorted(values), among.searchsorted(values, "right")
    return below + not_above - len(among), len(among)


def _moves(tree: Any, X: np.ndarray) -> np.ndarray:
    """Return how far the splits on each metric move each row's share of defects in one tree."""
    nodes, splits = np.arange(tree.node_count), np.flatnonzero(tree.children_left > 0)
    parent = np.zeros_like(nodes)
    parent[tree.children_left[splits]] = parent[tree.children_right[splits]] = splits
    step = tree.value[:, 0, 1] - tree.value[parent, 0, 1]
    moves, ancestor = np.zeros((len(nodes), X.shape[1])), nodes
    for _ in range(tree.max_depth):
        moves[nodes, tree.feature[parent[ancestor]]] += step[ancestor]
        ancestor = parent[ancestor]
    return moves[tree.apply(X)]
