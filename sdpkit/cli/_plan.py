"""Decide which notebooks a command runs, and which of its parameters each one gets."""

from collections.abc import Mapping
from typing import Any

from sdpkit._settings.options import means, options_by_source
from sdpkit.errors import UsageError, did_you_mean

DATA = {"datasets": "a.csv,b.csv", "pairs": "old.csv,new.csv"}


def plan(
    declared: Mapping[str, list[str]], given: Mapping[str, Any], *, named: bool
) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Return the parameters of each notebook to run, and what the user should be told.

    Once any data is given, no notebook runs on its default data: it is an error if the user
    `named` it, and is skipped otherwise. Likewise for a parameter that a notebook lacks, except
    that an unnamed notebook runs without it.

    >>> plan({"a": ["pairs"], "b": ["datasets"]}, {"datasets": ["x.csv"]}, named=False)[0]
    {'b': {'datasets': ['x.csv']}}
    """
    data = given.keys() & DATA
    runs, remarks = {}, []
    for notebook, names in declared.items():
        if data and data.isdisjoint(names):
            needs = "".join(f"; give it -p {kind} {DATA[kind]}" for kind in DATA if kind in names)
            if named:
                raise UsageError(f"{notebook} does not take {min(data)}{needs}.")
            remarks.append(f"{notebook}: skipped, as it does not take {min(data)}{needs}")
            continue
        runs[notebook] = {name: given[name] for name in given if name in names}
        if lacking := sorted(given.keys() - names - data):
            if named:
                raise _unknown(f"{notebook} has no", lacking[0], names)
            remarks.append(f"{notebook}: runs without {', '.join(lacking)}, which it does not take")
    for name in sorted(given.keys() - {name for own in runs.values() for name in own}):
        known = [each for notebook in runs or declared for each in declared[notebook]]
        raise _unknown("No notebook to be run has a", name, list(dict.fromkeys(known)))
    if data and (files := given.get("read", {}).get("files")):
        options_by_source(_sources(given), given["read"])  # refuses a file that is in neither list
        for own in runs.values():
            mine = {f: files[f] for f in files if any(means(f, each) for each in _sources(own))}
            own["read"] = given["read"] | {"files": mine}
    return runs, remarks


def check_data(runs: Mapping[str, Mapping[str, Any]]) -> None:
    """Load the data that was given, so that its faults are named once, before any notebook runs."""
    problems = []
    for kind in DATA:
        if own := next((own for own in runs.values() if kind in own), None):
            from sdpkit.data import load_all, load_pairs

            try:
                (load_all if kind == "datasets" else load_pairs)(own[kind], **own.get("read", {}))
            except UsageError as error:
                problems += str(error).splitlines()
    if problems:
        raise UsageError("\n".join(dict.fromkeys(problems)))


def _sources(parameters: Mapping[str, Any]) -> list[str]:
    paired = [source for pair in parameters.get("pairs", []) for source in pair]
    return [*parameters.get("datasets", []), *paired]


def _unknown(subject: str, name: str, known: list[str]) -> UsageError:
    return UsageError(
        f"{subject} parameter {name!r}.{did_you_mean(name, known)} Known: {', '.join(known)}."
    )
