"""Dynamic selection of the fitness function: an SVC picks one model for each module."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from sdpkit._base import BinaryClassifier, rows_to_score, with_fields
from sdpkit.models._svm import KernelSVM
from sdpkit.reducers._genetic import FITNESS, GeneticSelector
from sdpkit.samplers._bagging import Bagging

NAMES = list(FITNESS)


def label_rows(held_out: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the member to use for each row, and the fallback, from held-out probabilities.

    A row's label is the only member that is right on it, or else the fallback: the member whose
    0/1 predictions have the best AUC, the last on a tie.

    >>> held_out = np.array([[0.9, 0.1], [0.2, 0.8], [0.9, 0.9], [0.1, 0.1]])
    >>> label_rows(held_out, np.array([1, 1, 1, 0]))
    (array([0, 1, 1, 1]), 1)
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

    The members balance the classes by SMOTE themselves, and their held-out predictions are by
    trees that saw neither the row nor its synthetic children. A SMOTE step before DSF undoes that.

    Parameters
    ----------
    picker : classifier, default `KernelSVM()`, which takes z-scored logarithms of the metrics
    search : `GeneticSelector` whose settings are used, except `fitness` and `random_state`
    n_estimators : the trees of each member

    Attributes
    ----------
    members_, masks_, progress_ : dicts by fitness function
        The forest, the chosen metrics, and `GeneticSelector.progress_`.
    held_out_ : ndarray of shape (n_rows, 3)
    labels_, fallback_ : the name that labels each training row, and the one that does by default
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
