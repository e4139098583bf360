"""The one fold loop: every method on every data set under every protocol."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdpkit._jobs.pool import Job, run_jobs
from sdpkit.data import Dataset, Pair
from sdpkit.data._pairs import releases
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation._fitting import Fold, Notes, Progress, Rows, fit_folds
from sdpkit.evaluation._measures import measure
from sdpkit.evaluation._protocol import Protocol, StratifiedFolds
from sdpkit.evaluation._steps import Family, Identities, Step, check_names, families

KEYS = ["dataset", "method", "protocol", "repeat", "fold"]
PREDICTIONS = ["row", "actual", "score", "predicted"]
BATCH = 25  # folds of one test row in a job; singly, each would pay for its own hash and file


@dataclass(frozen=True)
class Evaluation:
    """The results of `evaluate`, as long frames keyed by dataset, method, protocol, repeat, fold.

    Attributes
    ----------
    scores : a row per fold, with the measures of `measure`, the CPU `seconds` of the method's
        steps, their `warnings`, and whatever was recorded.
    predictions : a row per test row, with `row` (its position in the data set or test release,
        or -1 if a sampler made it up), `actual`, `score`, `predicted`, and those of `per_row`.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame


class _Run(NamedTuple):
    """One data set under one protocol in one repeat."""

    data: Dataset | Pair
    name: str
    protocol: Protocol
    repeat: int
    families: list[Family]


def evaluate(
    methods: Mapping[str, Any],
    data: Sequence[Dataset | Pair],
    protocols: Mapping[str, Protocol] | None = None,
    *,
    record: Mapping[str, str] | None = None,
    per_row: Mapping[str, str] | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    cache: bool = True,
) -> Evaluation:
    """Fit and test each method on each fold. The numbers do not depend on `n_jobs`.

    Parameters
    ----------
    methods : classifiers, or scikit-learn or imbalanced-learn pipelines, by name
        Rows are ranked by `decision_function`, or else by `predict_proba`.
    data : data sets to split, or pairs of releases
    protocols : by name; the default is ``{"leak-free": Protocol()}``
    record : fitted attributes to add to the scores, as ``{"column": "step.attribute"}``
        A classifier outside a pipeline is the step ``model``.
    per_row : calls on the test rows to add to the predictions, as ``{"column": "step.method"}``
        The step is a classifier. A result with several columns gives ``column_name`` for each.
    """
    protocols, record, per_row = protocols or {"leak-free": Protocol()}, record or {}, per_row or {}
    check_names(methods, protocols, record, per_row)
    if taken := per_row.keys() & {*KEYS, *PREDICTIONS}:
        raise UsageError(f"The predictions already have a column {min(taken)!r}; use another name")
    if taken := record.keys() & {*KEYS, *measure([0], [0], [0]), "seconds", "warnings"}:
        raise UsageError(
            f"The scores already have a column {min(taken)!r}; record under another name"
        )
    if not (isinstance(data, Sequence) and all(isinstance(d, Dataset | Pair) for d in data)):
        raise UsageError("data must be a list of what sdpkit.load or load_pairs returns")
    names = [each.name for each in data]
    if not names or len(set(names)) < len(names):
        raise UsageError(f"data must hold sets with distinct names, got {names}")
    if hidden := [part.source for each in data for part in releases(each) if (part.y < 0).any()]:
        raise DataError(f"{hidden[0]} has unlabelled rows, on which nothing can be measured.")
    runs = []
    for name, protocol in protocols.items():
        for repeat in range(protocol.repeats):
            planned = families(methods, protocol, seed + repeat, record, per_row)
            runs += [_Run(each, name, protocol, repeat, planned) for each in data]
    for run in runs:
        _check_pair(run)
    fit = partial(run_jobs, fit_folds, n_jobs=n_jobs, cache=cache, unit="fold")

    # First the steps that a protocol fits on all rows, then the folds of what those produce.
    whole = {each.name: _whole(each) for each in data}
    leaked = _fit_before_split(runs, whole, fit)
    jobs, labels = [], []
    for run in runs:
        untouched = Progress(whole[run.data.name].rows)
        for family in run.families:
            start = leaked.get((run.data.name, run.repeat, family.identities), untouched)
            folds = list(_folds(run, start.train, seed + run.repeat))
            size = BATCH if all(np.asarray(fold.test).size == 1 for fold in folds) else 1
            for first in range(0, len(folds), size):
                batch = folds[first : first + size]
                jobs.append(Job((run.data.name, batch), list(family.rest.values())))
                labels += [
                    ((run.data.name, method, run.name, run.repeat, number), fold, start.notes)
                    for method in family.rest
                    for number, fold in enumerate(batch, first)
                ]
    outcomes = [outcome for job in fit(jobs) for method in job for outcome in method]
    results = [(*label, outcome) for label, outcome in zip(labels, outcomes, strict=True)]
    order = names, list(methods)
    results.sort(key=lambda result: (order[0].index(result[0][0]), order[1].index(result[0][1])))
    return _collect(results)


def _fit_before_split(
    runs: list[_Run], whole: Mapping[str, Fold], fit: Callable[[list[Job]], list[list[Any]]]
) -> dict[tuple[str, int, Identities], Progress]:
    """Return what leading steps make of all rows, by data set, repeat and those steps.

    Protocols that fit the same steps on all rows share the work.
    """
    wanted: dict[tuple[str, int], dict[Identities, list[Step]]] = {}
    for run in runs:
        own = {family.identities: family.leading for family in run.families if family.leading}
        wanted.setdefault((run.data.name, run.repeat), {}).update(own)
    jobs = [Job((name, [whole[name]]), [*each.values()]) for (name, _), each in wanted.items()]
    return {
        (*key, identities): outcome
        for (key, each), outcomes in zip(wanted.items(), fit(jobs), strict=True)
        for identities, (outcome,) in zip(each, outcomes, strict=True)
    }


def _check_pair(run: _Run) -> None:
    if not isinstance(run.data, Pair):
        return
    if run.protocol.split is not None:
        raise UsageError(f"{run.data.name} is split by release, so {run.name!r} can have no split")
    leading = (step for family in run.families for step in family.leading)
    if any(hasattr(step.estimator, "fit_resample") for step in leading):
        raise UsageError(f"{run.data.name} is split by release, so it cannot be resampled first")


def _whole(data: Dataset | Pair) -> Fold:
    """Return all the rows as one table; a pair's keep their names, the learning release first."""
    parts = releases(data)
    rows = Rows(
        pd.concat([part.X for part in parts], ignore_index=len(parts) == 1),
        np.concatenate([part.y for part in parts]),
        np.concatenate([np.arange(len(part.y)) for part in parts]),
    )
    return Fold(rows, np.arange(len(rows.y)))


def _folds(run: _Run, rows: Any, seed: int) -> Iterator[Fold]:
    if isinstance(run.data, Pair):
        splits: list[Any] = [np.split(np.arange(len(rows.y)), [len(run.data.learn.y)])]
    else:
        splitter = copy.deepcopy(run.protocol.split or StratifiedFolds())
        if getattr(splitter, "random_state", 0) is None:
            splitter.random_state = seed
        try:
            splits = list(splitter.split(rows.X, rows.y))
        except ValueError as error:
            raise DataError(f"Cannot split {run.data.name}: {error}") from error
    for train, test in splits:
        if not run.protocol.train_on_test_rows and np.isin(test, train).any():
            raise UsageError(f"The split of {run.name!r} puts a row in both training and test")
        clean, defective = np.bincount(rows.y[train], minlength=2)
        if not (clean and defective):
            raise DataError(
                f"Cannot learn from {run.data.name}: its training rows are "
                f"{defective} defective and {clean} clean."
            )
        yield Fold(rows, train, test, run.protocol.transductive)


def _collect(results: list[tuple[Any, Fold, Notes, Progress]]) -> Evaluation:
    scores, tested = [], []
    for key, fold, before_split, outcome in results:
        notes, actual = before_split + outcome.notes, fold.rows.y[fold.test]
        scores.append(
            dict(zip(KEYS, key, strict=True))
            | measure(actual, outcome.score, outcome.predicted)
            | {"seconds": notes.seconds, "warnings": "\n".join(notes.warnings), **notes.recorded}
        )
        tested.append((fold.rows.origin[fold.test], actual, outcome.score, outcome.predicted))
    folds = pd.DataFrame(scores)
    keys = folds.loc[folds.index.repeat([len(each[0]) for each in tested]), KEYS]
    row, actual, score, predicted = map(np.concatenate, zip(*tested, strict=True))
    predictions = keys.assign(row=row, actual=actual, score=score, predicted=predicted.astype(int))
    predictions = predictions.reset_index(drop=True)
    if any(outcome.per_row for *_, outcome in results):
        parts = []  # a frame for each fold would take longer than many of their fits
        for names, alike in groupby((each[-1] for each in results), _per_row_kinds):
            outcomes = list(alike)
            columns = {name: np.concatenate([o.per_row[name] for o in outcomes]) for name in names}
            parts.append(pd.DataFrame(columns, range(sum(len(o.score) for o in outcomes))))
        predictions = predictions.join(pd.concat(parts, ignore_index=True))
    return Evaluation(folds, predictions)


def _per_row_kinds(outcome: Progress) -> dict[str, str]:
    """Return each column's kind. Joined to text by numpy, numbers would become text."""
    return {name: values.dtype.kind for name, values in outcome.per_row.items()}
