"""What a worker does: fit pipelines step by step on one fold, and predict its test rows."""

import textwrap
import time
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from sdpkit._base import BinaryClassifier, scores_of
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation._protocol import Step

SYNTHETIC = -1  # the row number, and the release, of a row that a sampler made up


class Rows(NamedTuple):
    """Metrics and labels, with each row's position in its table and that table's number."""

    X: Any
    y: np.ndarray
    origin: np.ndarray
    release: np.ndarray

    def take(self, positions: np.ndarray) -> "Rows":
        X = self.X.take(positions) if isinstance(self.X, pd.DataFrame) else self.X[positions]
        return Rows(X, self.y[positions], self.origin[positions], self.release[positions])


class Fold(NamedTuple):
    """Rows, those to learn from, and each set to test on. With none, the steps only transform."""

    rows: Rows
    train: np.ndarray
    tests: tuple[np.ndarray, ...] = ()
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
    """A fold after some steps. Each test has its metrics, or at last its columns of predictions."""

    train: Any = None
    tests: Sequence[Any] = ()
    notes: Notes = field(default_factory=Notes)


def fit_folds(
    task: tuple[str, Sequence[Fold]], methods: list[tuple[str, Sequence[Step]]]
) -> list[Any]:
    """Return for each named pipeline its outcome on each fold, or the error that stopped it."""
    where, folds = task
    callers = np.random.get_state()  # each step seeds numpy
    try:
        outcomes = zip(*(_fit_fold(where, fold, methods) for fold in folds), strict=True)
        return [next((e for e in each if isinstance(e, Exception)), each) for each in outcomes]
    finally:
        np.random.set_state(callers)


def _fit_fold(where: str, fold: Fold, methods: list[tuple[str, Sequence[Step]]]) -> Iterator[Any]:
    """Run each pipeline on the fold. Leading steps that pipelines share are fitted once."""
    shown = np.concatenate([fold.train, *fold.tests]) if fold.transductive else fold.train
    start = Progress(fold.rows.take(shown), [fold.rows.take(test).X for test in fold.tests])
    start.train.y[len(fold.train) :] = -1
    after: dict[tuple[str, ...], Progress] = {(): start}
    for method, steps in methods:
        path: tuple[str, ...] = ()
        try:
            for step in steps:
                last = bool(fold.tests) and step is steps[-1]
                before, path = after[path], (*path, "last" * last + step.identity)
                after[path] = after.get(path) or _watch(before, step, last)
        except Exception as error:
            yield _failure(f"The method {method!r} failed on {where}, in {step.name!r}", error)
        else:
            yield after[path]


def _failure(what: str, error: Exception) -> UsageError:
    if isinstance(error, UsageError):
        return type(error)(f"{what}: {error}")
    place = traceback.extract_tb(error.__traceback__)[-1]
    cause = textwrap.shorten(f"{type(error).__name__}: {error}", 400)
    return UsageError(f"{what}: {cause} ({Path(place.filename).name}, line {place.lineno})")


def _watch(before: Progress, step: Step, last: bool) -> Progress:
    estimator, started = clone(step.estimator), time.process_time()
    # Copies, because other pipelines use the same rows and a step may work in place.
    train = Rows(*(part.copy() for part in before.train))
    np.random.seed(step.seed)  # for what no parameter reaches, such as a grid search's splitter
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if last:
            after = _classify(estimator, train, before.tests, step.per_row)
        elif hasattr(estimator, "fit_resample"):
            after = Progress(_resample(estimator, train, before.train), before.tests)
        else:
            train = train._replace(X=estimator.fit_transform(train.X, train.y))
            after = Progress(train, [estimator.transform(test.copy()) for test in before.tests])
    notes = Notes(
        time.process_time() - started,
        tuple(f"{step.name}: {warning.message}" for warning in caught),
        {column: attrgetter(path)(estimator) for column, path in step.record.items()},
    )
    return replace(after, notes=before.notes + notes)


def _resample(sampler: Any, train: Rows, before: Rows) -> Rows:
    """Resample, and trace the rows back: by the sampler's record, or as those it left in front."""
    X, y = sampler.fit_resample(train.X, train.y)
    source, kept = getattr(sampler, "sample_indices_", None), len(before.y)
    if source is None:
        source = np.full(len(y), SYNTHETIC)
        if np.array_equal(np.asarray(X)[:kept], before.X, equal_nan=True):
            source[:kept] = range(kept)
    traced = (np.append(each, SYNTHETIC)[source] for each in (before.origin, before.release))
    return Rows(X, np.asarray(y), *traced)


def _classify(model: Any, train: Rows, tests: Sequence[Any], calls: Mapping[str, str]) -> Progress:
    pooled = len(set(train.release) - {SYNTHETIC}) > 1 and has_fit_parameter(model, "release")
    model.fit(train.X, train.y, **({"release": train.release} if pooled else {}))
    if -1 in getattr(model, "classes_", ()):
        raise UsageError("A transductive protocol needs a learner that reads -1 as unlabelled")
    return Progress(None, [dict(_predict(model, test, calls)) for test in tests])


def _predict(model: Any, test: Any, calls: Mapping[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    score = np.asarray(scores_of(model, test.copy()))
    from_scores = getattr(type(model), "predict", None) is BinaryClassifier.predict  # half the work
    predicted = model._classes_of(score) if from_scores else np.asarray(model.predict(test.copy()))
    if score.ndim == 2:
        score = score[:, list(model.classes_).index(1)]
    if score.shape != (len(test),) or np.isnan(score).any():
        raise DataError("it must give each test row one score, and no NaN.")
    if predicted.shape != score.shape or not ((predicted == 0) | (predicted == 1)).all():
        raise DataError("it must predict 0 or 1 for each test row.")
    yield from {"score": score, "predicted": predicted.astype(int)}.items()
    for column, path in calls.items():
        result = attrgetter(path)(model)(test.copy())
        if np.shape(result)[:1] != (len(test),):
            raise UsageError(f"per_row needs a result for each test row, which {path} lacks")
        if np.ndim(result) == 1:
            yield column, np.asarray(result)
        else:
            for name, values in pd.DataFrame(result).items():
                yield f"{column}_{name}", values.to_numpy()
