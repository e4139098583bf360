"""What a worker does: fit pipelines step by step on one fold, and predict its test rows."""

import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from sdpkit._base import ScoringClassifier, scores_of
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation._steps import Step

SYNTHETIC = -1  # the row number of a row that a sampler made up


class Rows(NamedTuple):
    """Metrics and labels, with each row's position in the table it came from."""

    X: Any
    y: np.ndarray
    origin: np.ndarray

    def take(self, positions: np.ndarray) -> "Rows":
        X = self.X.iloc[positions] if isinstance(self.X, pd.DataFrame) else self.X[positions]
        return Rows(X, self.y[positions], self.origin[positions])


class Fold(NamedTuple):
    """Rows and a split of them. With no `test`, the steps only transform the `train` rows."""

    rows: Rows
    train: np.ndarray
    test: np.ndarray | None = None
    transductive: bool = False


@dataclass(frozen=True)
class Notes:
    """What was seen while fitting: CPU seconds, warnings and recorded attributes."""

    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    recorded: Mapping[str, Any] = field(default_factory=dict)

    def __add__(self, later: "Notes") -> "Notes":
        return Notes(
            self.seconds + later.seconds,
            tuple(dict.fromkeys(self.warnings + later.warnings)),
            {**self.recorded, **later.recorded},
        )


@dataclass(frozen=True)
class Progress:
    """A fold after some steps: its training rows and test metrics, or at last its predictions."""

    train: Any = None
    test: Any = None
    score: Any = None
    predicted: Any = None
    per_row: Mapping[str, np.ndarray] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)


def fit_folds(
    task: tuple[str, Sequence[Fold]], pipelines: list[Sequence[Step]]
) -> list[tuple[Progress, ...]]:
    """Return, for each pipeline, its outcome on each of the named data set's folds."""
    where, folds = task
    return list(zip(*(_fit_fold(where, fold, pipelines) for fold in folds), strict=True))


def _fit_fold(where: str, fold: Fold, pipelines: list[Sequence[Step]]) -> list[Progress]:
    """Run each pipeline on the fold. Leading steps that pipelines share are fitted once."""
    if fold.test is None:
        start = Progress(fold.rows.take(fold.train))
    else:
        shown = np.r_[fold.train, fold.test] if fold.transductive else fold.train
        start = Progress(fold.rows.take(shown), fold.rows.take(fold.test).X)
        start.train.y[len(fold.train) :] = -1
    after: dict[tuple[str, ...], Progress] = {(): start}
    results = []
    for steps in pipelines:
        path: tuple[str, ...] = ()
        for step in steps:
            last = fold.test is not None and step is steps[-1]
            before, path = after[path], (*path, "last" * last + step.identity)
            try:
                after[path] = after.get(path) or _watch(before, step, last)
            except DataError as error:
                raise DataError(f"{where}: {error}") from error
            except Exception as error:
                error.add_note(f"In the step {step.name!r} on {where}.")
                raise
        results.append(after[path])
    return results


def _watch(before: Progress, step: Step, last: bool) -> Progress:
    estimator, started = clone(step.estimator), time.process_time()
    with warnings.catch_warnings(record=True) as caught, _global_seed(step.seed):
        warnings.simplefilter("always")
        after = _apply(before, estimator, last)
        per_row = dict(_per_row(estimator, step.per_row, before.test)) if last else {}
    notes = Notes(
        time.process_time() - started,
        tuple(f"{step.name}: {warning.message}" for warning in caught),
        {column: attrgetter(path)(estimator) for column, path in step.record.items()},
    )
    return replace(after, per_row=per_row, notes=before.notes + notes)


def _per_row(estimator: Any, calls: Mapping[str, str], test: Any) -> Iterator[tuple[str, Any]]:
    for column, path in calls.items():
        result = attrgetter(path)(estimator)(test.copy())
        if np.shape(result)[:1] != (len(test),):
            raise UsageError(f"per_row needs a result for each test row, which {path} lacks")
        if np.ndim(result) == 1:
            yield column, np.asarray(result)
        else:
            for name, values in pd.DataFrame(result).items():
                yield f"{column}_{name}", values.to_numpy()


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Seed the randomness that no parameter reaches, such as that of a grid search's splitter."""
    callers = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(callers)


def _apply(before: Progress, estimator: Any, last: bool) -> Progress:
    # Copies, because other pipelines use the same rows and a step may work in place.
    X, y, origin = (part.copy() for part in before.train)
    test: Any = None if before.test is None else before.test.copy()
    if last:
        estimator.fit(X, y)
        if -1 in getattr(estimator, "classes_", ()):
            raise UsageError("A transductive protocol needs a learner that reads -1 as unlabelled")
        score = scores_of(estimator, test)
        if getattr(type(estimator), "predict", None) is ScoringClassifier.predict:
            predicted = estimator.decide(score)
        else:
            predicted = estimator.predict(before.test.copy())
        if not hasattr(estimator, "decision_function"):
            score = score[:, list(estimator.classes_).index(1)]
        return Progress(score=score, predicted=predicted)
    if hasattr(estimator, "fit_resample"):
        X, y = estimator.fit_resample(X, y)
        return Progress(Rows(X, np.asarray(y), _origins(estimator, before.train, X)), test)
    train = Rows(estimator.fit_transform(X, y), y, origin)
    return Progress(train, None if test is None else estimator.transform(test))


def _origins(sampler: Any, before: Rows, X: Any) -> np.ndarray:
    """Trace resampled rows back: by the sampler's own record, or as the rows it left in front."""
    if hasattr(sampler, "sample_indices_"):
        return before.origin[sampler.sample_indices_]
    origin, kept = np.full(len(X), SYNTHETIC), len(before.origin)
    if np.array_equal(np.asarray(X)[:kept], before.X, equal_nan=True):
        origin[:kept] = before.origin
    return origin
