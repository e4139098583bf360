"""Dynamic selection of the fitness function: an SVC picks one model for each module."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from sdpkit._base import BinaryClassifier
from sdpkit._numerics.validation import rows_to_score
from sdpkit._settings.checks import check_count
from sdpkit.errors import DataError, UsageError
from sdpkit.models._svm import KernelSVM
from sdpkit.reducers._genetic import FITNESS, GeneticSelector
from sdpkit.samplers._bagging import Bagging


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


class DSF(BinaryClassifier):
    """Fit several members, learn which one to trust where, and ask that one alone.

    Each training row is labelled by `label_rows` from the members' held-out predictions, and the
    picker learns those labels from all the metrics. Missing values need an imputer before DSF.

    By default the members are three forests, each on the metrics that `GeneticSelector` finds with
    one fitness function. They balance the classes by SMOTE themselves, and their held-out
    predictions are out of bag, by trees that saw neither the row nor its synthetic children. A
    SMOTE step before DSF would undo that; put it inside a member.

    Parameters
    ----------
    members : classifiers or pipelines with `predict_proba`, by name
        Their held-out predictions come from refitting them whole on `cv` stratified folds. Each
        keeps its own `random_state`.
    picker : classifier, default `KernelSVM()`, which takes z-scored logarithms of the metrics
    search : `GeneticSelector` whose settings the default members use
        Its `fitness` and `random_state` are not read.
    n_estimators : the trees of each default member

    Attributes
    ----------
    members_ : dict of the fitted members
    held_out_ : ndarray of shape (n_rows, n_members)
    labels_, fallback_ : the name that labels each training row, and the one that does by default
    masks_, progress_ : dicts by fitness function, for the default members only
        The chosen metrics, and `GeneticSelector.progress_`.
    """

    def __init__(
        self,
        members: Mapping[str, Any] | None = None,
        *,
        picker: Any = None,
        search: GeneticSelector | None = None,
        n_estimators: int = 100,
        cv: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.members = members
        self.picker = picker
        self.search = search
        self.n_estimators = n_estimators
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_count("cv", self.cv, 2)
        metrics, codes = self._training_rows(X, y)
        if self.members is None:
            self._fit_forests(metrics, codes)
        else:
            self._fit_members(self.members, self._for_members(X, metrics), codes)
        positions, fallback = label_rows(self.held_out_, codes)
        names = list(self.members_)
        self.labels_, self.fallback_ = np.array(names)[positions], names[fallback]
        self.picker_ = fit_picker(self.picker, metrics, positions)
        return self

    def pick(self, X: ArrayLike) -> np.ndarray:
        """Return the name of the member that is picked for each row."""
        metrics = rows_to_score(self, X)
        return np.array(list(self.members_))[self.picker_.predict(metrics)]

    def member_proba(self, X: ArrayLike) -> pd.DataFrame:
        """Return every member's probability of the second class, picked or not."""
        rows = self._for_members(X, rows_to_score(self, X))
        columns = {name: m.predict_proba(rows.copy())[:, 1] for name, m in self.members_.items()}
        return pd.DataFrame(columns, X.index if isinstance(X, pd.DataFrame) else None)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        rows, picks = self._for_members(X, metrics), self.picker_.predict(metrics)
        probabilities = np.empty((len(picks), 2))
        for position, member in enumerate(self.members_.values()):
            if (own := picks == position).any():
                probabilities[own] = member.predict_proba(rows[own])
        return probabilities

    def _fit_forests(self, X: np.ndarray, y: np.ndarray) -> None:
        search = self.search or GeneticSelector()
        bagging = Bagging(X, y, search.balance, self.random_state)
        found, _ = search.search(bagging, list(FITNESS))
        self.masks_ = {name: each.mask for name, each in found.items()}
        self.progress_ = {name: each.progress for name, each in found.items()}
        bags = bagging.draw(self.n_estimators)  # not those on which the masks were chosen
        distinct = {mask.tobytes(): mask for mask in self.masks_.values()}
        forests = {key: bags.forest(np.flatnonzero(mask)) for key, mask in distinct.items()}
        self.members_ = {name: forests[mask.tobytes()] for name, mask in self.masks_.items()}
        self.held_out_ = np.column_stack([each.out_of_bag for each in self.members_.values()])

    def _fit_members(self, members: Mapping[str, Any], X: Any, y: np.ndarray) -> None:
        if not (isinstance(members, Mapping) and members):
            raise UsageError('members takes classifiers by name, as {"forest": forest, ...}')
        for name, member in members.items():
            if not hasattr(member, "predict_proba"):
                raise UsageError(
                    f"The member {name!r} has no predict_proba; wrap it in CalibratedClassifierCV"
                )
        if (minority := np.bincount(y).min()) < 2:
            raise DataError("Held-out predictions of these members need 2 rows of each class.")
        splitter = StratifiedKFold(
            min(self.cv, minority), shuffle=True, random_state=self.random_state
        )
        folds = list(splitter.split(X, y))
        self.held_out_ = np.column_stack(
            [
                cross_val_predict(member, X, y, cv=folds, method="predict_proba")[:, 1]
                for member in members.values()
            ]
        )
        self.members_ = {name: clone(member).fit(X.copy(), y) for name, member in members.items()}

    def _for_members(self, X: Any, metrics: np.ndarray) -> Any:
        """Return the frame itself for the user's members, which may choose columns by name."""
        return X if self.members is not None and isinstance(X, pd.DataFrame) else metrics
