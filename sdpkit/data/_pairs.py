"""A release to learn from and a later one to predict."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sdpkit.data._catalogue import find
from sdpkit.data._dataset import Dataset, Source
from sdpkit.data._experiment import distinct, load_each, named, refuse, why_unusable
from sdpkit.errors import DataError, UsageError


@dataclass(frozen=True)
class Pair:
    """Two releases with the same metrics in the same order.

    Pairs of one `project` are not independent. It is the test release's unless another is given.
    """

    name: str
    learn: Dataset
    test: Dataset
    project: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "project", self.project or self.test.project)


def releases(data: Dataset | Pair) -> list[Dataset]:
    """Return a pair's learning and test release, or the one data set."""
    return [data.learn, data.test] if isinstance(data, Pair) else [data]


def load_pairs(
    sources: Iterable[Sequence[Source]], *, both_classes: bool = False, **options: Any
) -> list[Pair]:
    """Load [learning, test] pairs, matching the test release's metrics by name.

    A pair is named after its project, or after both releases where that would be ambiguous. The
    options and the one error are those of `load_all`, but a learning release needs only one row of
    each class. A test release needs that only with `both_classes`; with one class its AUC is NaN.

    >>> load_pairs([["synthetic/alder-1", "synthetic/alder-2"]])[0].name
    'alder'
    """
    pairs = list(sources)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise UsageError("load_pairs takes a list of [learning, test] pairs.")
    loaded, problems = load_each([source for pair in pairs for source in pair], options)
    data: list[Dataset] = []
    seen = set()
    for learn, test in zip(loaded[::2], loaded[1::2], strict=True):
        causes = [learn and why_unusable(learn, 1), test and why_unusable(test, int(both_classes))]
        problems += [cause for cause in causes if cause]
        if learn and test:
            if (learn.source, test.source) in seen:
                problems.append(f"The pair {learn.source}, {test.source} is given more than once.")
            seen.add((learn.source, test.source))
            try:
                data += [learn, _matched(learn, test)]
            except DataError as error:
                problems.append(str(error))
    refuse(problems)
    projects = [*map(_project, data[::2], data[1::2])]
    data = named(data)
    both = list(zip(data[::2], data[1::2], strict=True))
    names = distinct(
        [
            [project, f"{a.name} to {b.name}"]
            for project, (a, b) in zip(projects, both, strict=True)
        ],
        [bool(find(learn.source) and find(test.source)) for learn, test in both],
    )
    shared = _shared_projects(list(zip(loaded[::2], loaded[1::2], strict=True)))
    return [Pair(n, *pair, p) for n, pair, p in zip(names, both, shared, strict=True)]


def _shared_projects(pairs: Sequence[tuple[Any, Any]]) -> list[str]:
    """Return each pair's project. Pairs that share a release, even through others, get one."""
    projects = [test.project for _, test in pairs]
    first_use: dict[str, int] = {}
    for at, pair in enumerate(pairs):
        for key in [key for data in pair for key in (data.source, data.sha256)]:
            ours, theirs = projects[at], projects[first_use.setdefault(key, at)]
            projects = [theirs if project == ours else project for project in projects]
    return projects


def _matched(learn: Dataset, test: Dataset) -> Dataset:
    test = test.matched_to(learn)
    if learn.sha256 == test.sha256:
        raise DataError(
            f"{learn.source} and {test.source} hold the same data, "
            "so a model would be tested on the rows it learnt from."
        )
    return test


def _project(learn: Dataset, test: Dataset) -> str:
    first, second = (re.sub(r"([-_ ][vr])?[-_. \d]*$", "", data.name) for data in (learn, test))
    return first if first == second else ""
