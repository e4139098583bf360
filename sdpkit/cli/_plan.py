"""Decide which notebooks a command runs, and which of its parameters each one gets."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sdpkit._files import from_home, notebooks
from sdpkit._settings import parameters
from sdpkit._settings.options import means, options_by_source
from sdpkit.errors import UsageError, did_you_mean

DATA = {"datasets": "a.csv,b.csv", "pairs": "old.csv,new.csv"}


def find_notebooks(names: Sequence[str]) -> dict[str, Path]:
    """Return the files that `names` mean. A copy in the current folder wins over the kit's.

    With no name they are the kit's own, less those whose metadata says to run them by name alone.
    """
    kit, found = notebooks(), dict[str, Path]()
    for name in names or [name for name in kit if _runs_unnamed(kit[name])]:
        path = from_home(name if name.endswith(".ipynb") else f"{name}.ipynb")
        if not path.is_file():
            if (stem := name.removesuffix(".ipynb")) != name or stem not in kit:
                choices = f"Give the path of one, or choose from: {', '.join(kit)}."
                raise UsageError(f"There is no notebook {name!r}. {choices}")
            path = kit[name]
        if not found.setdefault(path.stem, path).samefile(path):
            raise UsageError(f"{found[path.stem]} and {path} would share a folder. Rename one.")
    return found


def _runs_unnamed(notebook: Path) -> bool:
    parameters.declared(notebook)  # names a damaged file
    return not json.loads(notebook.read_bytes())["metadata"].get("sdpkit", {}).get("by_name")


def plan(
    declared: Mapping[str, Mapping[str, Any]], given: Mapping[str, Any], *, named: bool
) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Return the parameters of each notebook to run, and what the user should be told.

    Once any data is given, no notebook runs on its default data: it is an error if the user
    `named` it, and is skipped otherwise. Likewise for a parameter that a notebook lacks, except
    that an unnamed notebook runs without it.
    """
    data = given.keys() & DATA
    runs, remarks = {}, []
    for notebook, names in declared.items():
        if not (named or "output_dir" in names):  # a scratch notebook may lie among the kit's
            remarks.append(f"{notebook}: skipped, as it has no parameter output_dir")
            continue
        if data and data.isdisjoint(names):
            needs = "".join(f"; give it -p {kind} {DATA[kind]}" for kind in DATA if kind in names)
            if named:
                raise UsageError(f"{notebook} does not take {min(data)}{needs}.")
            remarks.append(f"{notebook}: skipped, as it does not take {min(data)}{needs}")
            continue
        runs[notebook] = parameters.check({k: given[k] for k in given if k in names}, names)
        if lacking := sorted(given.keys() - names - data):
            if named:
                raise _unknown(f"{notebook} has no", lacking[0], list(names))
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


def check_data(runs: Mapping[str, Mapping[str, Any]], declared: Mapping[str, Any]) -> None:
    """Load the data given and fetch the rest, so that faults are named once, before any run."""
    from sdpkit.data import catalogue, fetch, load_all, load_pairs

    problems = []
    for kind in DATA:
        if own := next((own for own in runs.values() if kind in own), None):
            try:
                (load_all if kind == "datasets" else load_pairs)(own[kind], **own.get("read", {}))
            except UsageError as error:
                problems += str(error).splitlines()
    if problems:
        raise UsageError("\n".join(dict.fromkeys(problems)))
    usual = [declared[name] | own for name, own in runs.items() if not DATA.keys() & own]
    wanted = {source: None for own in usual if not own.get("demo") for source in _sources(own)}
    for source in catalogue().index.intersection(list(wanted)):
        if not Path(source).exists():
            fetch(source)


def _sources(given: Mapping[str, Any]) -> list[str]:
    paired = [source for pair in given.get("pairs") or [] for source in pair]
    return [*(given.get("datasets") or []), *paired]


def _unknown(subject: str, name: str, known: list[str]) -> UsageError:
    hint = did_you_mean(name, known)
    return UsageError(f"{subject} parameter {name!r}.{hint} Known: {', '.join(known)}.")
