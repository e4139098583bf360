"""Protocols: how rows are split, and which of a pipeline's steps see them before they are."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from sklearn.base import clone

from sdpkit._jobs.cache import fingerprint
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


class Step(NamedTuple):
    """A seeded estimator, an identity that equal steps share, and what to keep of it."""

    name: str
    estimator: Any
    seed: int
    identity: str
    record: Mapping[str, str]
    per_row: Mapping[str, str]


class Family(NamedTuple):
    """Methods that fit the same steps before the split, and each one's remaining steps."""

    identities: tuple[str, ...]
    leading: list[Step]
    rest: dict[str, list[Step]]


def check_methods(
    methods: Mapping[str, Any],
    protocols: Mapping[str, Protocol],
    record: Mapping[str, str],
    per_row: Mapping[str, str],
) -> None:
    """Refuse a method with no scores, and a step name that none has, which may be a typo."""
    if not (isinstance(methods, Mapping) and methods):
        raise UsageError('methods takes classifiers by name, as {"mine": classifier}')
    if "leak-free" in protocols and protocols["leak-free"].leaks:
        raise UsageError("The protocol named 'leak-free' declares a leak. Give it another name.")
    for name, method in methods.items():
        model = named_steps(method)[-1][1]
        if isinstance(model, type) or not hasattr(model, "get_params"):
            raise UsageError(f"The method {name!r} must be an estimator, as in GaussianNB().")
        if not (hasattr(model, "decision_function") or hasattr(model, "predict_proba")):
            raise UsageError(
                f"The method {name!r} cannot rank modules, as {type(model).__name__} has neither "
                "decision_function nor predict_proba. For a vote, set voting='soft'."
            )
    known = {name for method in methods.values() for name, _ in named_steps(method)}
    named = {name for protocol in protocols.values() for name in protocol.fit_on_all_rows}
    named |= {key.partition("__")[0] for each in protocols.values() for key in each.settings}
    if unknown := (named | {path.partition(".")[0] for path in record.values()}) - known:
        raise UsageError(f"No method has a step named {min(unknown)!r}; they have {sorted(known)}")
    last = {name for method in methods.values() for name, _ in named_steps(method)[-1:]}
    if unknown := {path.partition(".")[0] for path in per_row.values()} - last:
        raise UsageError(f"No method ends in a step named {min(unknown)!r}, as per_row needs")


def families(
    methods: Mapping[str, Any],
    protocol: Protocol,
    seed: int,
    record: Mapping[str, str],
    per_row: Mapping[str, str],
) -> list[Family]:
    """Group the methods by the steps that `protocol` fits on all rows."""
    found: dict[tuple[str, ...], Family] = {}
    for method, pipeline in methods.items():
        named = named_steps(pipeline)
        steps = [_step(*each, protocol.settings, seed, record, per_row) for each in named]
        names = [step.name for step in steps]
        cut = sum(name in protocol.fit_on_all_rows for name in names)
        if any(name in protocol.fit_on_all_rows for name in [*names[cut:], names[-1]]):
            raise UsageError(
                f"The steps fitted on all rows must come first and leave the classifier out, "
                f"but {method} has {names}"
            )
        key = tuple(step.identity for step in steps[:cut])
        found.setdefault(key, Family(key, steps[:cut], {})).rest[method] = steps[cut:]
    return list(found.values())


def named_steps(method: Any) -> list[tuple[str, Any]]:
    steps = getattr(method, "steps", [("model", method)])
    return [(name, step) for name, step in steps if step not in (None, "passthrough")]


def _step(
    name: str,
    estimator: Any,
    settings: Mapping[str, Any],
    seed: int,
    record: Mapping[str, str],
    per_row: Mapping[str, str],
) -> Step:
    keys = {key: key.partition("__") for key in settings}
    own = {parameter: settings[key] for key, (step, _, parameter) in keys.items() if step == name}
    (estimator := clone(estimator)).set_params(**own)  # a `FrozenEstimator` returns nothing
    estimator = clone(estimator)
    for parameter, value in estimator.get_params().items():
        if parameter.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{parameter: seed})
    identity = fingerprint((name, estimator)) or uuid.uuid4().hex
    return Step(name, estimator, seed, identity, _of_step(name, record), _of_step(name, per_row))


def _of_step(name: str, columns: Mapping[str, str]) -> dict[str, str]:
    paths = {column: path.partition(".") for column, path in columns.items()}
    return {column: attribute for column, (step, _, attribute) in paths.items() if step == name}
