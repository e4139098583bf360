"""How rows are split, and what a pipeline may see before they are."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from sdpkit._settings.checks import check_count
from sdpkit._settings.parameters import MOST_REPEATS
from sdpkit.data import Dataset
from sdpkit.errors import UsageError


@dataclass(frozen=True)
class Protocol:
    """A way to validate. With the defaults nothing is fitted on a test row, or on a twin of one.

    Twins are rows with equal metrics, or of the same module. A protocol that declares any of the
    three leaks below is taken to reproduce a paper, so it splits the rows without regard to twins.

    Parameters
    ----------
    split : scikit-learn splitter, default `StratifiedFolds()`
        A `Pair` or `OtherProjects` takes none, as it is split by release.
    fit_on_all_rows : names of pipeline steps
        A leak. These are fitted, and samplers among them applied, before the split. They must
        come first in any pipeline that has them.
    train_on_test_rows : bool
        A leak. Accept a split whose training rows include test rows, labels and all.
    split_twins : bool
        A leak. Let a test row have a twin among the training rows.
    settings : parameters that only this protocol sets, as ``{"step__parameter": value}``
        A setting reaches every method that has a step of that name.
    transductive : bool
        Also show the test rows to the pipeline while it is fitted, with the label -1. Every step
        that reads labels must follow that convention.
    repeats : int
        In repeat r = 0, 1, ... every `random_state` left at None, in the splitter or in a
        pipeline, becomes `seed + r`.
    """

    split: Any = None
    _: KW_ONLY
    fit_on_all_rows: Sequence[str] = ()
    train_on_test_rows: bool = False
    split_twins: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    transductive: bool = False
    repeats: int = 1

    def __post_init__(self) -> None:
        if not (self.split is None or hasattr(self.split, "split")):
            raise UsageError(f"split takes a splitter such as StratifiedFolds(5), got {self.split}")
        if isinstance(self.fit_on_all_rows, str):
            raise UsageError("fit_on_all_rows takes a list of step names")
        check_count("repeats", self.repeats, most=MOST_REPEATS)

    @property
    def leaks(self) -> bool:
        return bool(self.fit_on_all_rows or self.train_on_test_rows or self.split_twins)


@dataclass(frozen=True)
class OtherProjects:
    """Data for `evaluate`: each set is predicted from all those of the other projects.

    The sets have the same metrics in the same order. No method is shown the modules' names.
    """

    sets: Sequence[Dataset]
    name: str = "the other projects"
