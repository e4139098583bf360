"""How rows are split, and what a pipeline may see before they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold

from sdpkit.errors import DataError, UsageError


@dataclass(frozen=True)
class Protocol:
    """A way to validate. With the defaults nothing is fitted on a test row.

    Parameters
    ----------
    split : scikit-learn splitter, default `StratifiedFolds()`
        A `Pair` takes none: its first release trains and its second tests.
    fit_on_all_rows : names of pipeline steps
        These are fitted, and samplers among them applied, before the split. That leaks, and is
        for reproducing papers that did so. They must come first in any pipeline that has them.
    settings : parameters that only this protocol sets, as ``{"step__parameter": value}``
        A setting reaches every method that has a step of that name.
    transductive : bool
        Also show the test rows to the pipeline while it is fitted, with the label -1. Every step
        that reads labels must follow that convention.
    train_on_test_rows : bool
        Accept a split whose training rows include test rows, labels and all. That leaks, and is
        for reproducing code that did so.
    repeats : int
        In repeat r = 0, 1, ... every `random_state` left at None, in the splitter or in a
        pipeline, becomes `seed + r`.
    """

    split: Any = None
    _: KW_ONLY
    fit_on_all_rows: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    transductive: bool = False
    train_on_test_rows: bool = False
    repeats: int = 1

    def __post_init__(self) -> None:
        if not (self.split is None or hasattr(self.split, "split")):
            raise UsageError(f"split takes a splitter such as StratifiedFolds(5), got {self.split}")
        if isinstance(self.fit_on_all_rows, str):
            raise UsageError("fit_on_all_rows takes a list of step names")
        if self.repeats < 1:
            raise UsageError(f"repeats must be at least 1, got {self.repeats}")


@dataclass
class StratifiedFolds:
    """Shuffled, stratified folds: `n_splits`, or fewer if a fold would otherwise lack a class."""

    n_splits: int = 10
    random_state: int | None = None

    def split(self, X: Any, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        clean, defective = np.bincount(y, minlength=2)
        if min(clean, defective) < 2:
            raise DataError(
                f"cross-validation needs 2 rows of each class, got {defective} defective "
                f"and {clean} clean"
            )
        folds = min(self.n_splits, clean, defective)
        return StratifiedKFold(folds, shuffle=True, random_state=self.random_state).split(X, y)
