"""Ways to divide one table's rows into training and test rows."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import KFold, LeaveOneOut, PredefinedSplit, StratifiedKFold
from sklearn.utils.metadata_routing import get_routing_for_object

from sdpkit._numerics.java import JavaRandom
from sdpkit._settings.checks import check_count
from sdpkit.errors import DataError

Splits = Iterator[tuple[np.ndarray, np.ndarray]]


def twins(X: Any) -> np.ndarray:
    """Number the rows so that twins share a number, counting from 0 in the order of the rows.

    Twins are rows with equal metrics, or with the same name in a frame's index.
    """
    frame = pd.DataFrame(X)
    rows, values = np.arange(len(frame)), frame.to_numpy(np.float64) + 0.0  # -0.0 becomes 0.0
    contents = pd.util.hash_pandas_object(pd.DataFrame(values).fillna(np.inf), index=False)
    names = frame.index.to_flat_index()
    if names.dtype == "str":  # a folder such as shop-1.0/ does not make another module
        names = names.str.replace(r"[^/\\]*\d\.\d[^/\\]*[/\\]", "", regex=True)
    keys = [pd.factorize(contents)[0], pd.factorize(names.where(names != ""))[0]]
    # Each row is linked to the first with its metrics and to the first with its name.
    firsts = [pd.Series(rows).groupby(np.where(k < 0, ~rows, k)).transform("first") for k in keys]
    links = np.ones(2 * len(rows)), (np.tile(rows, 2), np.concatenate(firsts))
    return connected_components(coo_array(links, (len(rows), len(rows))), directed=False)[1]


def copies_in_training(drawn: ArrayLike, tested: ArrayLike) -> np.ndarray:
    """Say which test rows were also learnt from, when a table was resampled before its split.

    `drawn` has the original position of every row of the resampled table, and `tested` that of its
    test rows.
    """
    tested = np.asarray(tested)
    return np.bincount(drawn)[tested] > np.bincount(tested)[tested]


@dataclass
class Together:
    """Split as `splitter` does, but keep twins on one side.

    The splitter sees one row for each set of twins, so a table with none is split as it would be
    anyway. Such a set counts as defective if its share of defective rows is above the table's.
    """

    splitter: Any

    def split(self, X: Any, y: Any, groups: Any = None) -> Splits:
        group, y, splitter = twins(X), np.asarray(y), self.splitter
        first, sizes = np.unique(group, return_index=True, return_counts=True)[1:]
        if len(first) < len(y):
            defective = np.bincount(group, y == 1) / sizes > np.mean(y == 1)
            X, y = pd.DataFrame(X).iloc[first], defective.astype(int)
        if isinstance(splitter, PredefinedSplit):
            splitter = PredefinedSplit(splitter.test_fold[first])
        wanted = get_routing_for_object(splitter).consumes("split", ["groups"])
        for sides in splitter.split(X, y, **dict.fromkeys(wanted, first)):
            if len(first) < len(group):
                uses = (np.bincount(side, minlength=len(first))[group] for side in sides)
                sides = tuple(np.repeat(np.arange(len(group)), each) for each in uses)
            yield sides

    def get_n_splits(self, X: Any, y: Any, groups: Any = None) -> int:
        return sum(1 for _ in self.split(X, y))


@dataclass
class StratifiedFolds:
    """Shuffled, stratified folds: `n_splits`, or fewer if a fold would otherwise lack a class."""

    n_splits: int = 10
    random_state: int | None = None

    def split(self, X: Any, y: np.ndarray) -> Splits:
        folds = min(self.n_splits, _rarer_class(y))
        return StratifiedKFold(folds, shuffle=True, random_state=self.random_state).split(X, y)


@dataclass
class SizedFolds:
    """Leave-one-out for at most `most_rows` rows, and otherwise `StratifiedFolds(n_splits)`.

    With `in_order`, the folds are runs of consecutive rows, neither shuffled nor stratified,
    unless one of them would hold a whole class.
    """

    n_splits: int = 10
    _: KW_ONLY
    most_rows: int = 100
    in_order: bool = False
    random_state: int | None = None

    def split(self, X: Any, y: np.ndarray) -> Splits:
        y = np.asarray(y)
        stratified = StratifiedFolds(self.n_splits, self.random_state).split(X, y)  # checks `y`
        if len(y) <= self.most_rows:
            return LeaveOneOut().split(X)
        if self.in_order:
            runs = list(KFold(min(self.n_splits, len(y))).split(X))
            if all(np.ptp(y[train]) for train, _ in runs):
                return iter(runs)
        return stratified


class AccumulatingFolds(SizedFolds):
    """`SizedFolds` whose training rows pile up, as in a loop that never empties its list.

    From the second fold on they include the test rows, so `evaluate` refuses this splitter unless
    the protocol declares `train_on_test_rows`.
    """

    def split(self, X: Any, y: np.ndarray) -> Splits:
        pile = np.empty(0, int)
        for train, test in super().split(X, y):
            pile = np.r_[pile, train]
            yield pile, test


@dataclass
class PercentageSplit:
    """Train on the first `percent` of Weka's shuffle, repeated until they have both classes."""

    percent: float = 70
    random_state: int | None = None

    def split(self, X: Any, y: Any, groups: None = None) -> Splits:
        y, random = np.asarray(y), JavaRandom(self.random_state)
        size, classes = int(len(y) * self.percent / 100 + 0.5), len(np.unique(y))
        if not classes <= size < len(y):
            raise DataError(f"{self.percent}% of {len(y)} rows leaves too few to train or to test")
        while len(np.unique(y[(order := random.permutation(len(y)))[:size]])) < classes:
            pass
        yield order[:size], order[size:]

    def get_n_splits(self, *_: Any, **__: Any) -> int:
        return 1


@dataclass
class Bootstrap:
    """Train on a bootstrap sample and test on the rest, redrawn if a side lacks a class."""

    n_splits: int = 10
    random_state: int | None = None

    def split(self, X: Any, y: Any) -> Splits:
        check_count("n_splits", self.n_splits)
        y, random, made = np.asarray(y), np.random.default_rng(self.random_state), 0
        _rarer_class(y)
        while made < self.n_splits:
            train = np.sort(random.integers(len(y), size=len(y)))
            test = np.setdiff1d(np.arange(len(y)), train)
            if len(set(y[train])) == len(set(y[test])) == 2:
                made += 1
                yield train, test


def _rarer_class(y: Any) -> int:
    clean, defective = np.bincount(y, minlength=2)
    if min(clean, defective) < 2:
        raise DataError(
            f"it needs 2 distinct rows of each class, and has {defective} defective "
            f"and {clean} clean"
        )
    return min(clean, defective)
