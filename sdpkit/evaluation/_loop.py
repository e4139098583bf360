"""The one fold loop: every method on every data set under every protocol."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from sdpkit._jobs.pool import Job, run_jobs
from sdpkit.data import Dataset, Pair, check_labels, releases
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation._fitting import Fold, Notes, Progress, Rows, fit_folds
from sdpkit.evaluation._measures import KEYS, measure
from sdpkit.evaluation._protocol import Family, OtherProjects, Protocol, check_methods, families
from sdpkit.evaluation._splits import StratifiedFolds, Together

PREDICTIONS = ["row", "actual", "score", "predicted"]
BATCH = 25  # tiny folds in a job; singly, each would pay for its own hash and file
Data: TypeAlias = Dataset | Pair | OtherProjects


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The results of `evaluate`, as long frames keyed by dataset, method, protocol, repeat, fold.

    `scores` has a row per fold: the measures of `measure`, the CPU `seconds`, any `warnings`, and
    what was recorded. `predictions` has a row per test row: `actual`, `score`, `predicted`, those
    of `per_row`, and `row`, its position in the set or test release, or -1 if a sampler made it up.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame

    def warnings(self) -> list[str]:
        """Return a sentence for each method that warned, with its commonest warning."""
        return [
            f"{method} warned in {len(texts)} of {len(fits)} fits. {texts.mode()[0]}"
            for method, fits in self.scores.groupby("method", sort=False)["warnings"]
            if len(texts := fits[fits != ""].str.split("\n").str[0])
        ]

    def __repr__(self) -> str:
        return f"<Evaluation: {len(self.scores)} scores, {len(self.predictions)} predictions>"


class _Run(NamedTuple):
    """One data set under one protocol in one repeat."""

    data: Data
    name: str
    protocol: Protocol
    repeat: int
    families: list[Family]


def evaluate(
    methods: Mapping[str, Any],
    data: Sequence[Data],
    protocols: Mapping[str, Protocol] | None = None,
    *,
    record: Mapping[str, str] | None = None,
    per_row: Mapping[str, str] | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    cache: bool = True,
) -> Evaluation:
    """Fit and test each method on each fold. The numbers do not depend on `n_jobs`.

    `methods` are classifiers or pipelines by name, and `data` is a list of sets to split, pairs of
    releases, or `OtherProjects`. The `protocols` are by default ``{"leak-free": Protocol()}``. Rows
    are ranked by `decision_function`, or else by `predict_proba`. A classifier whose `fit` takes
    `release` is told which release each row is from, if it learns from several.

    ``record={"column": "step.attribute"}`` adds a fitted attribute to the scores, and
    ``per_row={"column": "step.method"}`` a classifier's call on the test rows to the predictions.
    A classifier outside a pipeline is the step ``model``.
    """
    protocols, record, per_row = protocols or {"leak-free": Protocol()}, record or {}, per_row or {}
    check_methods(methods, protocols, record, per_row)
    if taken := per_row.keys() & {*KEYS, *PREDICTIONS}:
        raise UsageError(f"The predictions already have a column {min(taken)!r}; use another name")
    if taken := record.keys() & {*KEYS, *measure([0], [0], [0]), "seconds", "warnings"}:
        raise UsageError(f"The scores already have a column {min(taken)!r}; use another name")
    names = _check_data(data)
    runs = []
    for name, protocol in protocols.items():
        for repeat in range(protocol.repeats):
            planned = families(methods, protocol, seed + repeat, record, per_row)
            runs += [_check_run(_Run(each, name, protocol, repeat, planned)) for each in data]
    label = f"Fitting {next(iter(methods))}" + f" and {len(methods) - 1} more" * (len(methods) > 1)
    fit = partial(run_jobs, fit_folds, n_jobs=n_jobs, cache=cache, label=label)

    # First the steps that a protocol fits on all rows, then the folds of what those produce.
    whole = {each.name: _whole(each) for each in data}
    leaked = _fit_before_split(runs, whole, fit)
    jobs, labels = [], []
    for run in runs:
        untouched = Progress(whole[run.data.name].rows)
        for family in run.families:
            start = leaked.get((run.data.name, run.repeat, family.identities), untouched)
            folds = list(enumerate(_folds(run, start.train, seed + run.repeat)))
            size = BATCH if 4 * len(folds) > len(start.train.y) else 1
            for batch in (folds[first : first + size] for first in range(0, len(folds), size)):
                shared = _tested(run, batch[0][1])[0], [fold for _, fold in batch]
                jobs.append(Job(shared, list(family.rest.items())))
                labels += [(run, m, *each, start.notes) for m in family.rest for each in batch]
    outcomes = [outcome for job in fit(jobs) for method in job for outcome in method]
    results = [r for one in zip(labels, outcomes, strict=True) for r in _results(*one[0], one[1])]
    place = {name: at for at, name in enumerate(names)}, {m: at for at, m in enumerate(methods)}
    results.sort(key=lambda result: (place[0][result[0]["dataset"]], place[1][result[0]["method"]]))
    evaluation = _collect(results)
    sources = frozenset(part.source for each in data for part in parts(each))
    evaluation.scores.attrs = evaluation.predictions.attrs = {"sources": tuple(sorted(sources))}
    return evaluation


def parts(data: Data) -> Sequence[Dataset]:
    return data.sets if isinstance(data, OtherProjects) else releases(data)


def _check_data(data: Sequence[Data]) -> list[str]:
    """Refuse data that would give wrong scores, and return the names that results will have."""
    if not (isinstance(data, Sequence) and all(isinstance(each, Data) for each in data)):
        raise UsageError("data must be a list of what sdpkit.load or load_pairs returns")
    names = [one.name for each in data for one in getattr(each, "sets", [each])]
    if not names or len(set(names)) < len(names):
        raise UsageError(f"data must hold sets with distinct names, got {names}")
    for part in (part for each in data for part in parts(each)):
        if (part.y < 0).any():
            raise DataError(f"{part.source} has unlabelled rows, on which nothing can be measured.")
        check_labels(part)
    return names


def _check_run(run: _Run) -> _Run:
    if isinstance(run.data, Dataset):
        return run
    if run.protocol.split is not None:
        raise UsageError(f"{run.data.name} is split by release, so {run.name!r} can have no split")
    leading = (step for family in run.families for step in family.leading)
    if any(hasattr(step.estimator, "fit_resample") for step in leading):
        raise UsageError(f"{run.data.name} is split by release, so it cannot be resampled first")
    return run


def _fit_before_split(
    runs: list[_Run], whole: Mapping[str, Fold], fit: Callable[[list[Job]], list[list[Any]]]
) -> dict[Any, Progress]:
    """Return what leading steps make of all rows, once for each data set, repeat and steps."""
    wanted: dict[tuple[str, int], dict[tuple[str, ...], Any]] = {}
    for run in runs:
        own = {f.identities: (next(iter(f.rest)), f.leading) for f in run.families if f.leading}
        wanted.setdefault((run.data.name, run.repeat), {}).update(own)
    jobs = [Job((name, [whole[name]]), [*each.values()]) for (name, _), each in wanted.items()]
    return {
        (*key, identities): outcome
        for (key, each), outcomes in zip(wanted.items(), fit(jobs), strict=True)
        for identities, (outcome,) in zip(each, outcomes, strict=True)
    }


def _whole(data: Data) -> Fold:
    """Return all the rows as one table. Only a pair's keep their names, for a module's history."""
    tables = parts(data)
    rows = Rows(
        pd.concat([table.X for table in tables], ignore_index=not isinstance(data, Pair)),
        np.concatenate([table.y for table in tables]),
        np.concatenate([np.arange(len(table.y)) for table in tables]),
        np.repeat(range(len(tables)), [len(table.y) for table in tables]),
    )
    return Fold(rows, np.arange(len(rows.y)))


def _folds(run: _Run, rows: Any, seed: int) -> Iterator[Fold]:
    for train, *tests in _splits(run, rows, seed):
        if not run.protocol.train_on_test_rows and np.isin(np.concatenate(tests), train).any():
            raise UsageError(f"The split of {run.name!r} puts a row in both training and test")
        clean, defective = np.bincount(rows.y[train], minlength=2)
        if not (clean and defective):
            raise DataError(
                f"Cannot learn from {run.data.name}: its training rows are "
                f"{defective} defective and {clean} clean."
            )
        if run.protocol.transductive:
            yield from (Fold(rows, train, (test,), transductive=True) for test in tests)
        else:
            yield Fold(rows, train, tuple(tests))


def _splits(run: _Run, rows: Rows, seed: int) -> list[Any]:
    """Return training rows, each followed by the sets of test rows that one fit serves."""
    if isinstance(run.data, Pair):
        return [np.split(np.arange(len(rows.y)), [len(run.data.learn.y)])]
    if isinstance(run.data, OtherProjects):
        projects = np.array([each.project for each in run.data.sets])
        return [
            [np.flatnonzero(projects[rows.release] != project)]
            + [np.flatnonzero(rows.release == own) for own in np.flatnonzero(projects == project)]
            for project in pd.unique(projects)
        ]
    splitter = copy.deepcopy(run.protocol.split or StratifiedFolds())
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = seed
    try:
        if run.protocol.leaks:
            return list(splitter.split(rows.X, rows.y))
        return list(Together(splitter).split(run.data.X, rows.y))
    except ValueError as error:
        raise DataError(f"Cannot split {run.data.name}: {error}") from error


def _tested(run: _Run, fold: Fold) -> list[str]:
    if isinstance(run.data, OtherProjects):
        return [run.data.sets[fold.rows.release[test[0]]].name for test in fold.tests]
    return [run.data.name]


def _results(
    run: _Run, method: str, number: int, fold: Fold, before_split: Notes, outcome: Progress
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Yield a row of the scores, and columns of the predictions, for each test of a fold."""
    notes, number = before_split + outcome.notes, number if isinstance(run.data, Dataset) else 0
    seen = {"seconds": notes.seconds / len(fold.tests), "warnings": "\n".join(notes.warnings)}
    for name, test, columns in zip(_tested(run, fold), fold.tests, outcome.tests, strict=True):
        key = dict(zip(KEYS, [name, method, run.name, run.repeat, number], strict=True))
        measures = measure(fold.rows.y[test], columns["score"], columns["predicted"])
        truth = {"row": fold.rows.origin[test], "actual": fold.rows.y[test]}
        yield {**key, **measures, **seen, **notes.recorded}, truth | columns


def _collect(results: list[tuple[dict[str, Any], dict[str, np.ndarray]]]) -> Evaluation:
    scores, frames = pd.DataFrame([row for row, _ in results]), []
    tested = [columns for _, columns in results]
    # A frame for each fold would take longer than many of their fits. Only columns of one kind
    # are joined by numpy, which would turn numbers into text.
    for names, alike in groupby(tested, lambda each: {n: each[n].dtype.kind for n in each}):
        folds = list(alike)
        frames.append(pd.DataFrame({n: np.concatenate([f[n] for f in folds]) for n in names}))
    keys = scores[KEYS].take(scores.index.repeat([len(each["row"]) for each in tested]))
    columns = pd.concat(frames, ignore_index=True)
    return Evaluation(scores, pd.concat([keys.reset_index(drop=True), columns], axis=1))
