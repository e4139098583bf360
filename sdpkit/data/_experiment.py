"""Load all the data of an experiment, and refuse at once whatever it could not use."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._settings.options import check_read, options_by_source
from sdpkit.data._catalogue import find
from sdpkit.data._dataset import FRAME, Dataset, Source, load
from sdpkit.data._leaks import check_labels
from sdpkit.data._sources import expand
from sdpkit.errors import DataError, FetchError, UsageError

RESERVED = {"", "all", "average"}  # tables keep these for their summary rows


def load_all(sources: Iterable[Source], **options: Any) -> list[Dataset]:
    """Load data sets to cross-validate on, under distinct names.

    The options are those of `load`, and `files`, which gives some files options of their own:
    ``files={"b.csv": {"positive": 2}}``. One `DataError` names every set that cannot be read, has
    an unlabelled row, has fewer than two rows of a class, or has no metric that varies.

    >>> [data.name for data in load_all(["synthetic/alder-1", "synthetic/elm-2"])]
    ['alder-1', 'elm-2']
    """
    if isinstance(sources, str | os.PathLike | pd.DataFrame | Dataset):
        raise UsageError("load_all takes a list of names, paths or data frames.")
    loaded, problems = load_each(list(sources), options)
    data = [each for each in loaded if each]
    problems += [problem for each in data if (problem := why_unusable(each, per_class=2))]
    uses = Counter(each.source for each in data)
    refuse(problems + [f"{source} is given more than once." for source in uses if uses[source] > 1])
    return named(data)


def load_each(
    sources: Sequence[Source], options: Mapping[str, Any]
) -> tuple[list[Dataset | None], list[str]]:
    """Return each source's data, or None, and why any could not be read."""
    sources = expand(sources, **options)
    frames: dict[int, str] = {}
    loaded: list[Dataset | None] = []
    problems: list[str] = []
    for source, own in zip(sources, options_by_source(sources, check_read(options)), strict=True):
        frame = frames.setdefault(id(source), f"frame {len(frames) + 1}")
        try:
            data = load(source, **own)
        except FetchError as error:  # the rest would fail alike, each after its own wait
            refuse([*problems, str(error)])
        except DataError as error:
            loaded.append(None)
            problems.append(str(error).replace(f"read {FRAME}", f"read {frame}"))
        else:
            framed = data.source == FRAME
            loaded.append(
                replace(data, name=frame, source=frame, project=frame) if framed else data
            )
    return loaded, problems


def why_unusable(data: Dataset, per_class: int) -> str | None:
    """Say why an experiment that needs `per_class` rows of each class cannot use a set."""
    unlabelled, clean, defective = np.bincount(data.y + 1, minlength=3)
    if unlabelled:
        cause = (
            f"{unlabelled} of its rows are unlabelled, and an experiment needs the true class of "
            "every row that it scores; set the option unlabelled to drop or clean"
        )
    elif min(clean, defective) < per_class:
        cause = (
            f"it has {defective} defective and {clean} clean rows, and needs {per_class} of each"
        )
    elif per_class and not (data.X.max() > data.X.min()).any():
        cause = "none of its metrics varies"
    else:
        try:
            return check_labels(data)  # type: ignore[func-returns-value]
        except DataError as error:
            return str(error)
    return f"Cannot use {data.source}: {cause}."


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
