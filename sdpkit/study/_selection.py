"""Turn what a user gives as data into the sets or pairs of a setting."""

import os
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pandas as pd

from sdpkit.data import Dataset, Pair, catalogue, expand, load_all, load_each, load_pairs, refuse
from sdpkit.errors import DataError, UsageError

SETTINGS = WITHIN, NEXT, FOR_OTHERS = "within-release", "next-release", "other-project"
FEWEST = 10  # modules of each class, in a release that is taken from a corpus


def release_pairs(corpus: str) -> pd.DataFrame:
    """Return a corpus's consecutive releases that each have ten defective and ten clean modules.

    The columns are `project`, `learn` and `test`, and each project's pairs come oldest first.
    """
    sets = _corpus(corpus).dropna(subset="order").sort_values(["project", "order"]).reset_index()
    following = sets.groupby("project")[["name", "usable"]].shift(-1)
    pairs = sets.assign(learn=sets["name"], test=following["name"])
    return pairs.loc[sets["usable"] & following["usable"].eq(True), ["project", "learn", "test"]]


def select(data: Any, setting: str, read: Mapping[str, Any]) -> tuple[list[Any], list[str]]:
    """Return the loaded data sets or pairs, and a sentence on any that a corpus leaves out."""
    if setting not in SETTINGS:
        raise UsageError(f"setting must be one of {', '.join(SETTINGS)}, got {setting!r}.")
    notes = []
    if isinstance(data, str) and not os.path.exists(data) and len(known := _corpus(data)):  # noqa: PTH110
        notes = [
            f"The study uses the {known['usable'].sum()} of {data}'s {len(known)} releases that "
            f"have {FEWEST} defective and {FEWEST} clean modules."
        ]
        pairs = release_pairs(data)[["learn", "test"]].to_numpy().tolist()
        data = pairs if setting == NEXT else list(known.index[known["usable"]])
    given = [data] if isinstance(data, str | os.PathLike | pd.DataFrame | Dataset) else list(data)
    if setting == NEXT:
        return _pairs(given, read), notes
    if any(isinstance(each, list | tuple | Pair) for each in given):
        raise UsageError(f"Pairs of releases are for the setting {NEXT}. Give a flat list.")
    sets = load_all(given, **read)
    if setting == FOR_OTHERS:
        if len(projects := {each.project for each in sets}) < 2:
            raise DataError(f"{FOR_OTHERS} needs two projects or more, got {sorted(projects)}.")
        widest = max(sets, key=lambda each: each.X.shape[1])
        sets = [each.matched_to(widest) for each in sets]
    return sets, notes


def _corpus(name: str) -> pd.DataFrame:
    sets = catalogue()
    sets = sets[sets.index.str.startswith(f"{name}/")]
    clean = sets["rows"] - sets["defective"]
    return sets.assign(usable=(sets["defective"] >= FEWEST) & (clean >= FEWEST))


def _pairs(given: list[Any], read: Mapping[str, Any]) -> list[Pair]:
    """Load pairs, or pair each project's releases in the order given. Frames are one project."""
    if given and all(isinstance(each, Pair) for each in given):
        return given
    if given and all(isinstance(each, list | tuple) for each in given):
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
            f"{NEXT} needs two releases of one project, and each of {sorted(projects)} has one. "
            "Name files as in shop-1.0.csv and shop-1.1.csv, or give [learning, test] pairs."
        )
    return load_pairs(pairs)
