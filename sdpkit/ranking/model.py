"""The model behind `sdpkit rank`: one recipe for any metrics, and for the last release."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from sdpkit._base import BinaryClassifier, with_fields
from sdpkit.data import find_size
from sdpkit.errors import DataError, did_you_mean
from sdpkit.ranking._weights import HISTORY, METRICS, learn

ROWS_PER_TREE = 4000
BORROWED = (np.arange(20) + 0.5) / 20
STEPS, FIRMNESS = 3, 6  # the latest steps from release to release that move the weights; how hard


@with_fields
class RiskRanker(BinaryClassifier):
    """Rank the modules of a release by size, two unlike learners, and their own history.

    Each metric becomes a percentile within its release. The score adds, as log-odds, size, the
    metrics' common factor, extremely randomised trees, a logistic regression and, where rows are
    indexed by module name, the terms of `History`. Their weights were learned on public data.

    **Predict a whole release in one call**: a row's score depends on the rows beside it.

    `size_metric` names the size column where its name does not say so, and `history=False` keeps
    modules from being matched by name with those of the latest learning release.
    """

    _takes_gaps = True

    size_metric: str | None = None
    history: bool = True
    random_state: Any = None

    def fit(self, X: Any, y: Any, release: ArrayLike | None = None) -> Self:
        """Learn from one release, or from several that `release` numbers, the latest highest."""
        names: Any = module_names(X) if self.history else None
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        y, numbers = self._encode(y), map(str, range(X.shape[1]))
        metrics = list(getattr(self, "feature_names_in_", numbers))
        self.size_metric_ = size_among(metrics, self.size_metric)
        release = np.zeros(len(y)) if release is None else np.asarray(release)
        check_consistent_length(y, release)
        parts = [release == number for number in np.unique(release)]
        ranks, share = np.empty_like(X), np.empty(len(y))  # large or small, releases count alike
        for rows in parts:
            ranks[rows], share[rows] = percentiles(X[rows]), 1 / rows.mean() / len(parts)
        self.latest_, self.rate_ = X[rows], np.average(y, weights=share)

        trees = ExtraTreesClassifier(min_samples_leaf=5, random_state=self.random_state)
        trees.set_params(bootstrap=True, max_samples=min(len(y), ROWS_PER_TREE))
        self.trees_ = trees.fit(ranks, y, share)
        linear = LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000)
        self.coef_ = bulk(ranks, metrics, self.size_metric_)
        large = ranks @ self.coef_  # is risky, unless the labels say otherwise by 3 standard errors
        errors = y.std() * np.linalg.norm(large, axis=0)
        self.coef_ *= np.where((y - y.mean()) @ large < -3 * errors, -1, 1)
        self.coef_["linear"] = linear.fit(ranks, y, share).coef_[0]

        self.history_: History | None = None
        self.steps_ = []
        for rows in parts[-STEPS - 1 :] if names is not None else ():
            if self.history_:
                terms = self.history_.terms(X[rows], names[rows])
                self.steps_.append((terms.assign(size=large["size"].to_numpy()[rows]), y[rows]))
            self.history_ = History(X[rows], y[rows], names[rows])
        self.weights_ = adapted(METRICS | HISTORY, self.steps_)
        return self

    def terms(self, X: Any) -> pd.DataFrame:
        """Return the terms that `weights_` multiplies, for each module."""
        names, (X, ranks) = module_names(X), self._read(X)
        # With @, equal rows can differ in the last bit.
        terms = {name: (ranks * coef.to_numpy()).sum(axis=1) for name, coef in self.coef_.items()}
        share = self.trees_.predict_proba(ranks)[:, 1]
        terms["trees"] = logit(0.9 * share + 0.1 * self.rate_) - logit(self.rate_)
        history = {} if names is None or self.history_ is None else self.history_.terms(X, names)
        return pd.DataFrame({**terms, **history})

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return log-odds of `classes_[1]`, less those of an average module."""
        return self._oriented(self._log_odds(X))

    def risk(self, X: ArrayLike) -> np.ndarray:
        """Return a rough chance of a defect, if defects are as common as they were before."""
        return expit(self._log_odds(X) + logit(self.rate_))

    def explain(self, X: Any) -> pd.DataFrame:
        """Return the log-odds that each metric, and then each fact of history, adds to each row.

        The trees' part is shared out by a linear fit to it, so the sum is only near the score.
        """
        ranks, gains = self._read(X)[1], self.terms(X).mul(self.weights_).dropna(axis=1)
        trees = Ridge(len(ranks) / 2, fit_intercept=False).fit(ranks, gains["trees"]).coef_
        coef = self.coef_ @ self.weights_[self.coef_.columns] + trees
        history = gains.drop(columns=list(METRICS)).T.groupby(lambda term: term.split("/")[0])
        return pd.concat([pd.DataFrame(ranks, columns=coef.index) * coef, history.sum().T], axis=1)

    def _log_odds(self, X: ArrayLike) -> np.ndarray:
        return self.terms(X).mul(self.weights_).sum(axis=1).to_numpy()

    def _read(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return X, percentiles(X, self.latest_)


def adapted(prior: Any, steps: list[tuple[pd.DataFrame, np.ndarray]]) -> pd.Series:
    """Move the weights of history by a project's own steps, where size stands for all metrics."""
    moved = learn({term: prior[term] for term in HISTORY} | {"size": 0.8}, FIRMNESS, steps)
    return pd.Series({**prior, **moved.drop("size")})


def size_among(metrics: list[str], named: str | None) -> str | None:
    if named not in (None, *metrics):
        raise DataError(f"No metric is named {named!r}.{did_you_mean(str(named), metrics)}")
    return named or find_size(metrics)


def bulk(ranks: np.ndarray, metrics: list[str], size: str | None) -> pd.DataFrame:
    """Return each metric's part in the two terms that need no labels.

    The common factor is the first principal component. With no size, it stands in for that too.
    """
    factor = np.linalg.eigh(ranks.T @ ranks)[1][:, -1]
    factor *= np.copysign(len(factor) ** -0.5, factor.sum())
    own = [float(metric == size) for metric in metrics] if size else factor
    return pd.DataFrame({"size": own, "common factor": factor}, metrics)


def percentiles(X: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
    """Return each value's percentile in its column, scaled to mean 0 and spread 1. Gaps give 0.

    Quantiles of `earlier` rows count as more rows, so that a handful of modules has a scale.
    """
    table = pd.DataFrame(X)
    if earlier is not None:
        table = pd.concat([table, pd.DataFrame(earlier).quantile(BORROWED, interpolation="lower")])
    ranks = (2 * table.rank() - 1) / table.count() - 1
    return 3**0.5 * ranks.fillna(0).to_numpy()[: len(X)]


PACKAGE_PRIOR = 5  # modules of average risk that each package is taken to hold besides its own
_LAST_PART = r"[/\\][^/\\]*$|(^|[.:])[^./\\:]*$"  # of a path, or else of a dotted name


class History(NamedTuple):
    """A labelled release, with the names of its modules."""

    X: np.ndarray
    y: np.ndarray
    names: pd.Index

    def find(self, names: pd.Index) -> np.ndarray:
        """Return each module's row in this release, or -1 if it is new or cannot be told apart.

        A name that is not found is matched by its last parts, if only one module on each side
        ends so: `lang3.text.Builder` finds `lang.text.Builder`.
        """
        rows = np.full(len(names), -1)
        mark = r"[/\\]+" if names.str.contains(r"[/\\]").any() else r"[.:]+"
        parts = [each.str.split(mark, regex=True) for each in (self.names, names)]
        for last in (0, 3, 2, 1):  # 0 takes all
            old, new = (each.str[-last:].str.join("/") for each in parts)
            free = np.setdiff1d(np.flatnonzero(~old.duplicated(keep=False)), rows)
            found = np.append(free, -1)[old[free].get_indexer(new)]
            rows = np.where((rows < 0) & ~new.duplicated(keep=False), found, rows)
        return rows

    def terms(self, X: np.ndarray, names: pd.Index) -> pd.DataFrame:
        """Return the terms of `HISTORY` for a later release: all 0 if it shares no module."""
        rows = self.find(names)
        if not (known := rows >= 0).any():
            return pd.DataFrame(0.0, range(len(X)), list(HISTORY))
        changed = 1 - np.isclose(X, self.X[rows], atol=0, equal_nan=True).mean(axis=1)
        same, before = known & (changed == 0), known * (self.y[rows] - self.y.mean())
        # Where little changes and defects are rare, most of them are still there a release later.
        lasting = same[known].mean() * (1 - self.y.mean()) ** 4
        package = pd.factorize(names.str.replace(_LAST_PART, "", regex=True))[0]
        nearby = np.bincount(package, before) / (np.bincount(package, known) + PACKAGE_PRIOR)
        new = (~known & ~names.duplicated(keep=False)) - np.mean(~known)
        changed, unchanged = (known * (each - each[known].mean()) for each in (changed, same))
        terms = [before, changed, unchanged, new, nearby[package]]
        terms += [lasting * each for each in (new, before, same * self.y[rows])]
        return pd.DataFrame(dict(zip(HISTORY, terms, strict=True)))


def module_names(X: object) -> pd.Index | None:
    """Return a frame's index if it holds names. Numbers may be mere positions, so are none."""
    if not (isinstance(X, pd.DataFrame) and X.index.inferred_type == "string"):
        return None
    names = X.index.fillna("").astype(str)
    return None if names.str.fullmatch(r"\d*").all() else names
