"""Dynamic selection of the fitness function: an SVC picks one model for each module.

`DSF` is leak-free. The article selects metrics and labels the rows on a whole data set, and splits
it afterwards. To reproduce that leak, fit `Annotate` on all rows and `PickAnnotated` in the folds.
"""

import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.utils import check_random_state

from sdpkit._base import BinaryClassifier, encode, rows_to_score, with_fields
from sdpkit.models._svm import KernelSVM
from sdpkit.reducers._genetic import FITNESS, GeneticSelector
from sdpkit.samplers._bagging import Bagging

NAMES = list(FITNESS)


def label_rows(held_out: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the member to use for each row, and the fallback, from held-out probabilities.

    A row's label is the only member that is right on it, or else the fallback: the member whose
    0/1 predictions have the best AUC, the last on a tie.
    """
    right = (held_out > 0.5) == (y == 1)[:, None]
    auc = np.where(y == 1, (y == 0).sum(), (y == 1).sum()) @ right  # scaled to whole numbers
    fallback = int(np.flatnonzero(auc == auc.max())[-1])
    return np.where(right.sum(axis=1) == 1, right.argmax(axis=1), fallback), fallback


def fit_picker(picker: Any, X: np.ndarray, labels: np.ndarray, **options: Any) -> Any:
    """Return a fitted copy of `picker`, or of the default. A lone label is simply repeated."""
    if np.ptp(labels) == 0:
        return DummyClassifier().fit(X, labels)
    return (KernelSVM() if picker is None else clone(picker)).fit(X, labels, **options)


@with_fields
class DSF(BinaryClassifier):
    """Fit three forests, learn which one to trust where, and ask that one alone.

    Each forest, or member, has the metrics that `GeneticSelector` finds with one fitness function.
    Each training row is labelled by `label_rows` from the members' held-out predictions, and the
    picker learns those labels from all the metrics.

    The members balance the classes by SMOTE themselves, and their held-out predictions are by trees
    that saw neither the row nor its synthetic children. A SMOTE step before DSF undoes that. The
    `picker` is by default `KernelSVM()`. The `search` lends its settings, but for `fitness` and
    `random_state`. Each member has `n_estimators` trees.

    `members_`, `masks_` and `progress_` are dicts by fitness function. `labels_` names the member
    that labels each training row, and `fallback_` the one that does by default.
    """

    picker: Any = None
    search: GeneticSelector | None = None
    n_estimators: int = 100
    random_state: int | None = None

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        search = self.search or GeneticSelector()
        bagging = Bagging(X, y, search.balance, self.random_state)
        found = search.search(bagging, NAMES)
        self.masks_ = {name: each.mask for name, each in found.items()}
        self.progress_ = {name: each.progress for name, each in found.items()}
        bags = bagging.draw(self.n_estimators)  # not those on which the masks were chosen
        distinct = {mask.tobytes(): mask for mask in self.masks_.values()}
        forests = {key: bags.forest(np.flatnonzero(mask)) for key, mask in distinct.items()}
        self.members_ = {name: forests[mask.tobytes()] for name, mask in self.masks_.items()}
        self.held_out_ = np.column_stack([each.out_of_bag for each in self.members_.values()])
        positions, fallback = label_rows(self.held_out_, y)
        self.labels_, self.fallback_ = np.array(NAMES)[positions], NAMES[fallback]
        self.picker_ = fit_picker(self.picker, X, positions)

    def pick(self, X: ArrayLike) -> np.ndarray:
        """Return the name of the member that is picked for each row."""
        metrics = rows_to_score(self, X)
        return np.array(NAMES)[self.picker_.predict(metrics)]

    def member_proba(self, X: ArrayLike) -> pd.DataFrame:
        """Return every member's probability of a defect, picked or not."""
        metrics = rows_to_score(self, X)
        columns = {name: each.predict_proba(metrics)[:, 1] for name, each in self.members_.items()}
        return pd.DataFrame(columns, X.index if isinstance(X, pd.DataFrame) else None)

    def _support(self, X: np.ndarray) -> np.ndarray:
        picks, support = self.picker_.predict(X), np.empty((len(X), 2))
        for position, member in enumerate(self.members_.values()):
            support[picks == position] = member.predict_proba(X[picks == position])
        return support


# The columns of an annotated table.
ROW, LABEL, HELD_OUT, METRICS = 0, 1, slice(2, 2 + len(NAMES)), slice(2 + len(NAMES), None)


@with_fields
class Annotate(BaseEstimator):
    """Make a table of each row's number, label, held-out probabilities and metrics.

    For each fitness function, `search` runs on all rows from a population of its own, and `forest`
    is cross-validated on its metrics by the splitter `cv`. New rows cannot be annotated. The fitted
    attributes are those of `DSF`.
    """

    search: Any
    forest: Any
    cv: Any
    random_state: int | None = None

    def fit_transform(self, X: ArrayLike, y: np.ndarray) -> np.ndarray:
        metrics, random = np.asarray(X, np.float64), check_random_state(self.random_state)
        y, splitter = encode(np.asarray(y))[1], copy.copy(self.cv)
        splitter.random_state = self.random_state  # as the fold loop's, so the folds are the same
        folds = list(splitter.split(metrics, y))
        self.masks_, self.progress_, held_out = {}, {}, np.empty((len(y), len(NAMES)))
        for position, name in enumerate(NAMES):
            search_seed, forest_seed = random.randint(2**31 - 1, size=2)
            search = clone(self.search).set_params(fitness=name, random_state=search_seed)
            kept = search.fit_transform(metrics, y)
            self.masks_[name], self.progress_[name] = search.get_support(), search.progress_
            forest = clone(self.forest).set_params(random_state=forest_seed)
            both = cross_val_predict(forest, kept, y, cv=folds, method="predict_proba")
            held_out[:, position] = both[:, 1]
        positions, fallback = label_rows(held_out, y)
        self.labels_, self.fallback_ = np.array(NAMES)[positions], NAMES[fallback]
        return np.column_stack([np.arange(len(y)), positions, held_out, metrics])


@with_fields
class PickAnnotated(BinaryClassifier):
    """Learn an annotated table's labels, and score a row by the picked held-out probability.

    A row that is given several times is fitted once with that weight, which is the same to an SVC
    and much faster. The `picker`, as for `DSF`, must then take `sample_weight`.
    """

    picker: Any = None

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        _, once, counts = np.unique(X[:, ROW], return_index=True, return_counts=True)
        weights = {"sample_weight": counts} if counts.max() > 1 else {}
        labels = X[once, LABEL].astype(int)
        self.picker_ = fit_picker(self.picker, X[once, METRICS], labels, **weights)

    def pick(self, X: np.ndarray) -> np.ndarray:
        return np.array(NAMES)[self.picker_.predict(X[:, METRICS])]

    def member_proba(self, X: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(X[:, HELD_OUT], columns=NAMES)

    def _support(self, X: np.ndarray) -> np.ndarray:
        picked = X[:, HELD_OUT][np.arange(len(X)), self.picker_.predict(X[:, METRICS])]
        return np.column_stack([1 - picked, picked])
