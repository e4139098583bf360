"""Load all the data of an experiment, and refuse at once whatever it could not use."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._settings.options import check_read, options_by_source
from sdpkit.data._catalogue import entry, find
from sdpkit.data._dataset import Dataset, Source, load
from sdpkit.data._leaks import check_labels
from sdpkit.data._readers.table import listed
from sdpkit.data._sources import FRAME, expand, members
from sdpkit.errors import DataError, FetchError, UsageError

RESERVED = {"", "all", "average"}  # tables keep these for their summary rows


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


def load_all(sources: Iterable[Source], **options: Any) -> list[Dataset]:
    """Load data sets to cross-validate on, under distinct names.

    The options are those of `load`, and `files`, which gives some files options of their own:
    ``files={"b.csv": {"positive": 2}}``. One `DataError` names every set that cannot be read, has
    an unlabelled row, has fewer than two rows of a class, has no metric that varies, or fails
    `check_labels`. A source may stand for several sets (see `expand`); those of them that lack
    two rows of a class are left out, with a warning.

    >>> [data.name for data in load_all(["synthetic/alder-1", "synthetic/elm-2"])]
    ['alder-1', 'elm-2']
    """
    read = check_read(options)
    groups = [members(source, read, at) for at, source in enumerate(_as_list(sources))]
    loaded, problems = _load_groups(groups, read)
    data = [each for group in loaded for (each,) in _usable([*zip(group)], [2], problems)]
    uses = Counter(each.source for each in data)
    refuse(problems + [f"{source} is given more than once." for source in uses if uses[source] > 1])
    return named(data)


def load_pairs(sources: Iterable[Any], *, both_classes: bool = False, **options: Any) -> list[Pair]:
    """Load [learning, test] pairs, matching the test release's metrics by name.

    In place of a pair, a corpus, a folder or a stacked table gives each project's consecutive
    releases. A pair is named after its project, or after both releases where that would be
    ambiguous. The rest is as in `load_all`, but a learning release needs only one row of each
    class. A test release needs that only with `both_classes`; with one class its AUC is NaN.

    >>> load_pairs([["synthetic/alder-1", "synthetic/alder-2"]])[0].name
    'alder'
    """
    read, given = check_read(options), [_as_list(each, True) for each in _as_list(sources)]
    if any(len(each) not in (1, 2) for each in given):
        raise UsageError("load_pairs takes a list of [learning, test] pairs.")
    groups = [each if each[1:] else _history(each[0], read, at) for at, each in enumerate(given)]
    loaded, problems = _load_groups(groups, read)
    found: list[tuple[Dataset, ...]] = []
    for each, group in zip(given, loaded, strict=True):
        pairs = [(a, b) for a, b in pairwise(group) if each[1:] or (a and b and _follows(a, b))]
        if not pairs and all(group):
            problems.append(f"{each[0]} holds no two releases of one project, such as a-1 and a-2.")
        found += _usable(pairs, [1, int(both_classes)], problems)
    data: list[Dataset] = []
    for learn, test in found:
        try:
            data += [learn, test := test.matched_to(learn)]
        except DataError as error:
            problems.append(str(error))
        if learn.sha256 == test.sha256:
            problems.append(
                f"{learn.source} and {test.source} hold the same data, "
                "so a model would be tested on the rows it learnt from."
            )
    uses = Counter(f"The pair {learn.source}, {test.source}" for learn, test in found)
    refuse(problems + [f"{pair} is given more than once." for pair in uses if uses[pair] > 1])
    both = list(pairwise(named(data)))[::2]
    names = distinct(
        [[_stem(*pair), f"{a.name} to {b.name}"] for pair, (a, b) in zip(found, both, strict=True)],
        [bool(find(learn.source) and find(test.source)) for learn, test in both],
    )
    return [Pair(n, *pair, p) for n, pair, p in zip(names, both, _projects(found), strict=True)]


def load_each(
    sources: Sequence[Source], options: Mapping[str, Any]
) -> tuple[list[Dataset | None], list[str]]:
    """Return the data of each source that `expand` gives, or None, and why any was not read."""
    (loaded,), problems = _load_groups([expand(sources, **options)], check_read(options))
    return loaded, problems


def _load_groups(
    groups: Sequence[Sequence[Source]], read: Mapping[str, Any]
) -> tuple[list[list[Dataset | None]], list[str]]:
    sources = {id(source): source for group in groups for source in group}
    loaded: dict[int, Dataset | None] = dict.fromkeys(sources)
    problems: list[str] = []
    for number, (key, own) in enumerate(
        zip(sources, options_by_source([*sources.values()], read), strict=True), 1
    ):
        frame = f"frame {number}"
        try:
            data = load(sources[key], **own)
        except FetchError as error:  # the rest would fail alike, each after its own wait
            refuse([*problems, str(error)])
        except DataError as error:
            problems.append(str(error).replace(f"read {FRAME}", f"read {frame}"))
        else:
            is_frame = data.source == FRAME
            loaded[key] = (
                replace(data, name=frame, source=frame, project=frame) if is_frame else data
            )
    return [[loaded[id(source)] for source in group] for group in groups], problems


def _as_list(sources: Any, or_one: bool = False) -> list[Any]:
    is_one = isinstance(sources, str | os.PathLike | pd.DataFrame | Dataset)
    if is_one and not or_one:
        raise UsageError("Give a list of names, paths or data frames, even for one.")
    return [sources] if is_one else list(sources)


def _history(source: Source, read: Mapping[str, Any], position: int) -> list[Source]:
    """Return the releases that one source holds. A single table is split by its release column."""
    found = members(source, read, position)
    try:
        return found if found[1:] else members(found[0], {"split": "release", **read}, position)
    except DataError as error:
        raise DataError(f"{error} Give [learning, test] pairs, or a table of releases.") from None


def _follows(learn: Dataset, test: Dataset) -> bool:
    public = find(test.source.partition(" with ")[0])
    return learn.project == test.project and not (public and pd.isna(entry(public)["order"]))


def _usable(
    units: Sequence[tuple[Any, ...]], needs: list[int], problems: list[str]
) -> list[tuple[Dataset, ...]]:
    """Return the sets or pairs of one source that can be used, and add to the `problems`."""
    scarce = [u for u in units if all(u) and any(map(_is_scarce, u, needs))]
    if 0 < len(scarce) < len(units):
        names = listed(" to ".join(data.name for data in unit) for unit in scarce)
        warnings.warn(f"Left out, with too few defective or clean rows: {names}.", stacklevel=4)
        units = [unit for unit in units if unit not in scarce]
    for data, need in (each for unit in units for each in zip(unit, needs, strict=True)):
        try:
            if data:
                _check(data, need)
        except DataError as error:
            problems.append(str(error))
    return [unit for unit in units if all(unit)]


def _is_scarce(data: Dataset, per_class: int) -> bool:
    return np.bincount(data.y + 1, minlength=3)[1:].min() < per_class and data.y.min() >= 0


def _check(data: Dataset, per_class: int) -> None:
    """Refuse a set that an experiment with `per_class` rows of each class cannot use."""
    unlabelled, clean, defective = np.bincount(data.y + 1, minlength=3)
    if unlabelled:
        cause = (
            f"{unlabelled} of its rows are unlabelled, and an experiment needs the true class of "
            "every row that it scores; set the option unlabelled to drop or clean"
        )
    elif _is_scarce(data, per_class):
        cause = (
            f"it has {defective} defective and {clean} clean rows, and needs {per_class} of each"
        )
    elif per_class and not (data.X.max() > data.X.min()).any():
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

    >>> distinct([["a", "x/a"], ["a", "y/a"], ["all", "all.csv"]], [True, False, False])
    ['a', 'y/a', 'all.csv']
    """
    names: dict[int, str] = {}
    for level in zip(*choices, strict=True):
        for group in (np.flatnonzero(favoured).tolist(), range(len(choices))):
            uses = Counter(level[at] for at in group)
            taken = RESERVED | set(names.values())
            free = [at for at in group if uses[level[at]] == 1 and level[at] not in taken]
            names = {at: level[at] for at in free} | names
    return [names.get(at, f"{each[-1]} ({at + 1})") for at, each in enumerate(choices)]
