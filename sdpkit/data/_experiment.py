"""Load all the data of an experiment, and refuse at once whatever it could not use."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, pairwise, zip_longest
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._files import from_home
from sdpkit._settings.options import check_read, options_by_source
from sdpkit.data._catalogue import entry, find
from sdpkit.data._dataset import Dataset, Source, load
from sdpkit.data._inspect import check_labels
from sdpkit.data._sources import FRAME, consecutive, expand
from sdpkit.errors import DataError, FetchError, UsageError

RESERVED = {"", "all", "average"}  # tables keep these for their summary rows
_ONE = (str, os.PathLike, pd.DataFrame, Dataset)


@dataclass(frozen=True)
class Pair:
    """Two releases with the same metrics in the same order. Pairs of one `project` are related."""

    name: str
    learn: Dataset
    test: Dataset
    project: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "project", self.project or self.test.project)


def releases(data: Dataset | Pair) -> list[Dataset]:
    """Return a pair's learning and test release, or the one data set."""
    return [data.learn, data.test] if isinstance(data, Pair) else [data]


def load_all(sources: Iterable[Source], **options: Any) -> list[Dataset]:
    """Load data sets to cross-validate on, under distinct names.

    The options are those of `load`, and `files`, which gives some files options of their own:
    ``files={"b.csv": {"positive": 2}}``. One `DataError` names every set that cannot be read, has
    an unlabelled row, has fewer than two rows of a class, has no metric that varies, or fails
    `check_labels`. A corpus stands for those of its sets that have two rows of each class.
    """
    given = _as_list(sources)
    found = [each for each in expand(given, **options) if _is_wanted(each, given, 2)]
    loaded, problems = _load_each(found, options, [2] * len(found))
    data = [each for each in loaded if each]
    uses = Counter(each.source for each in data)
    refuse(problems + [f"{source} is given more than once." for source in uses if uses[source] > 1])
    return named(data)


def load_pairs(sources: Iterable[Any], *, both_classes: bool = False, **options: Any) -> list[Pair]:
    """Load [learning, test] pairs, matching the test release's metrics by name.

    In place of a pair, a corpus, a folder or a stacked table gives each project's consecutive
    releases. A pair is named after its project, or after both releases where that would be
    ambiguous. The rest is as in `load_all`, but a learning release needs only one row of each
    class. A test release needs that only with `both_classes`; with one class its AUC is NaN.
    """
    pairs: list[Sequence[Source]] = []
    needs = [1, int(both_classes)]
    for at, each in enumerate(_as_list(sources)):
        if isinstance(each, _ONE) or len(each) == 1:
            own = consecutive(each if isinstance(each, _ONE) else each[0], check_read(options), at)
            pairs += [p for p in own if _is_wanted(p[0], [], 1) and _is_wanted(p[1], [], needs[1])]
        elif len(each) == 2:
            pairs.append(each)
        else:
            raise UsageError("load_pairs takes a list of [learning, test] pairs.")
    loaded, problems = _load_each([*chain(*pairs)], options, needs * len(pairs))
    found = [(a, b) for a, b in zip(loaded[::2], loaded[1::2], strict=True) if a and b]
    data: list[Dataset] = []
    for learn, test in found:
        try:
            data += [learn, _matched(learn, test)]
        except DataError as error:
            problems.append(str(error))
    uses = Counter(f"The pair {learn.source}, {test.source}" for learn, test in found)
    refuse(problems + [f"{pair} is given more than once." for pair in uses if uses[pair] > 1])
    both = list(pairwise(named(data)))[::2]
    names = distinct(
        [[_stem(*pair), f"{a.name} to {b.name}"] for pair, (a, b) in zip(found, both, strict=True)],
        [bool(find(learn.source) and find(test.source)) for learn, test in both],
    )
    return [Pair(n, *pair, p) for n, pair, p in zip(names, both, _projects(found), strict=True)]


def pair_up(given: list[Any], read: Mapping[str, Any]) -> list[Pair]:
    """Load pairs, or pair each project's releases in the order given. Frames are one project."""
    if given and all(isinstance(each, Pair) for each in given):
        return given
    folders = all(isinstance(each, str | PurePath) and from_home(each).is_dir() for each in given)
    if len(given) == 1 or folders or all(isinstance(each, list | tuple) for each in given):
        return load_pairs(given, **read)
    sources = expand(given, **read)
    loaded, problems = load_each(sources, read)
    refuse(problems)
    projects: dict[str, list[Dataset]] = {}
    for source, each in zip(sources, filter(None, loaded), strict=True):
        project = "frames" if isinstance(source, pd.DataFrame) else each.project
        projects.setdefault(project, []).append(replace(each, project=project))
    if not (pairs := [pair for own in projects.values() for pair in pairwise(own)]):
        raise DataError(
            f"Pairs need two releases of one project, and each of {sorted(projects)} has one. "
            "Name files as in shop-1.0.csv and shop-1.1.csv, or give [learning, test] pairs."
        )
    return load_pairs(pairs)


def load_each(
    sources: Sequence[Source], options: Mapping[str, Any]
) -> tuple[list[Dataset | None], list[str]]:
    """Return the data of each source that `expand` gives, or None, and why any was not read."""
    return _load_each(expand(sources, **options), options, [])


def _load_each(
    sources: Sequence[Source], options: Mapping[str, Any], needs: Sequence[int]
) -> tuple[list[Dataset | None], list[str]]:
    """Load each source once, and check that it has the rows of each class that it `needs`."""
    loaded: dict[int, Dataset] = {}
    problems: list[str] = []
    read = options_by_source(sources, check_read(options))
    for source, own, need in zip_longest(sources, read, needs):
        frame = f"frame {[*dict.fromkeys(map(id, sources))].index(id(source)) + 1}"
        try:
            data = loaded.get(id(source)) or load(source, **own)
            if data.source == FRAME:
                data = replace(data, name=frame, source=frame, project=frame)
            loaded[id(source)] = data
            if need is not None:
                _check(data, need)
        except FetchError as error:  # the rest would fail alike, each after its own wait
            refuse([*problems, str(error)])
        except DataError as error:
            problems.append(str(error).replace(f"read {FRAME}", f"read {frame}"))
    return [loaded.get(id(source)) for source in sources], problems


def _as_list(sources: Any) -> list[Any]:
    if isinstance(sources, _ONE):
        raise UsageError("Give a list of names, paths or data frames, even for one.")
    return list(sources)


def _is_wanted(source: Source, given: list[Source], per_class: int) -> bool:
    """Say whether a source was given itself, or is not a corpus's set that lacks a class."""
    if not (isinstance(source, str) and find(source) == source) or any(source is s for s in given):
        return True
    rows, defective = entry(source)[["rows", "defective"]]
    return min(defective, rows - defective) >= per_class


def _matched(learn: Dataset, test: Dataset) -> Dataset:
    test = test.matched_to(learn)
    if np.array_equal(_rows(test), _rows(learn)):
        raise DataError(
            f"{learn.source} and {test.source} hold the same data, "
            "so a model would be tested on the rows it learnt from."
        )
    return test


def _rows(data: Dataset) -> np.ndarray:
    """Return a hash of each row with its label, sorted."""
    table = pd.DataFrame(np.column_stack([data.X, data.y]))
    return np.sort(pd.util.hash_pandas_object(table, index=False))


def join_projects(sets: Sequence[Dataset]) -> list[Dataset]:
    """Give sets one project if they share most rows or module names, whatever they are called."""
    marks = [(set(_rows(d)), set(d.X.index if d.X.index.dtype == "str" else ())) for d in sets]
    projects = [each.project for each in sets]
    for i, j in combinations(range(len(sets)), 2):
        both, (first, second) = zip(marks[i], marks[j], strict=True), (projects[i], projects[j])
        if first != second and any(2 * len(a & b) > min(len(a), len(b)) for a, b in both):
            projects = [first if project == second else project for project in projects]
    return [replace(each, project=project) for each, project in zip(sets, projects, strict=True)]


def _check(data: Dataset, need: int) -> None:
    """Refuse a set that an experiment with `need` rows of each class cannot use."""
    unlabelled, clean, defective = np.bincount(data.y + 1, minlength=3)
    if unlabelled:
        cause = (
            f"{unlabelled} of its rows are unlabelled, and an experiment needs the true class of "
            "every row that it scores; set the option unlabelled to drop or clean"
        )
    elif min(clean, defective) < need:
        cause = f"it has {defective} defective and {clean} clean rows, and needs {need} of each"
    elif need and not (data.X.max() > data.X.min()).any():
        cause = "none of its metrics varies"
    else:
        return check_labels(data)
    raise DataError(f"Cannot use {data.source}: {cause}.")


def _stem(*pair: Dataset) -> str:
    first, second = (re.sub(r"([-_ ][vr])?[-_. \d]*$", "", data.name) for data in pair)
    return first if first == second else ""


def _projects(pairs: Sequence[tuple[Dataset, ...]]) -> list[str]:
    """Return each pair's project. Pairs that share a release, even through others, get one."""
    projects = [test.project for _, test in pairs]
    first_use: dict[str, int] = {}
    for at, pair in enumerate(pairs):
        for key in [key for data in pair for key in (data.source, data.sha256)]:
            ours, theirs = projects[at], projects[first_use.setdefault(key, at)]
            projects = [theirs if project == ours else project for project in projects]
    return projects


def refuse(problems: Iterable[str]) -> None:
    if problems := list(dict.fromkeys(problems)):
        raise DataError("\n".join(problems))


def named(data: Sequence[Dataset]) -> list[Dataset]:
    """Give sets from different sources different names, by adding the extension or the folder."""
    sources = {each.source: each for each in data}
    choices = []
    for source, each in sources.items():
        path = PurePath(source)
        choices.append([each.name, path.name, f"{path.parent.name or '.'}/{each.name}", source])
    public = [bool(find(source)) for source in sources]
    names = dict(zip(sources, distinct(choices, public), strict=True))
    return [replace(each, name=names[each.source]) for each in data]


def distinct(choices: Sequence[Sequence[str]], favoured: Sequence[bool]) -> list[str]:
    """Pick from each list the first name that no other list has in that place.

    A favoured list gives way only to another, so that public sets keep the papers' names.
    """
    names: dict[int, str] = {}
    for level in zip(*choices, strict=True):
        for group in (np.flatnonzero(favoured).tolist(), range(len(choices))):
            uses = Counter(level[at] for at in group)
            taken = RESERVED | set(names.values())
            free = [at for at in group if uses[level[at]] == 1 and level[at] not in taken]
            names = {at: level[at] for at in free} | names
    return [names.get(at, f"{each[-1]} ({at + 1})") for at, each in enumerate(choices)]
