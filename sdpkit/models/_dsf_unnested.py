"""DSF in the article's order, as two pipeline steps. They leak, and are only for reproducing it.

The article selects metrics and labels the rows on a whole data set, and splits it for the SVC
afterwards. So `Annotate` must be fitted on all rows, and `PickAnnotated` then runs in the folds.
"""

import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import cross_val_predict
from sklearn.utils import check_random_state

from sdpkit._base import BinaryClassifier, encode, with_fields
from sdpkit.models._dsf import NAMES, fit_picker, label_rows

# The columns of an annotated table.
ROW, LABEL, HELD_OUT, METRICS = 0, 1, slice(2, 2 + len(NAMES)), slice(2 + len(NAMES), None)


@with_fields
class Annotate(BaseEstimator):
    """Make a table of each row's number, label, held-out probabilities and metrics.

    For each fitness function, `search` runs on all rows from a population of its own, and `forest`
    is cross-validated on its metrics by the splitter `cv`. New rows cannot be annotated.

    Attributes
    ----------
    masks_, progress_, labels_, fallback_ : as for `DSF`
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

    Parameters
    ----------
    picker : as for `DSF`
        A row that is given several times is fitted once with that weight, which is the same to an
        SVC and much faster. The picker must then take `sample_weight`.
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
