"""The loader's options, checked without importing it, so that a mistake is named at once."""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from numbers import Real
from pathlib import Path
from typing import Any

from sdpkit.errors import UsageError, did_you_mean

# Each option's kind of value and its meaning, as the command's help shows them.
OPTIONS = {
    "label": ("COLUMN", "the label column"),
    "positive": ("VALUES", "the label's values that mean defective"),
    "unlabelled": ("drop|clean|keep", "what to do with rows whose label is blank"),
    "na_values": ("VALUES", "further marks of a missing value"),
    "keep": ("COLUMNS", "metrics, whatever their names say"),
    "drop": ("COLUMNS", "columns to set aside, or patterns such as ISSUE_*"),
    "decimal": (".|,", "the decimal mark"),
    "encoding": ("ENCODING", "of text that is not UTF-8, such as cp1252"),
    "sheet": ("SHEET", "of a workbook; or write book.xlsx#SHEET"),
    "labels": ("FILE", "a second table that holds the bugs, joined by the modules' names"),
    "split": ("COLUMN", "take each release or project of a table as a set; or write a.csv#2.1"),
}
LISTS = ("positive", "na_values", "keep", "drop")


def check_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of `load` that are set, with lists as lists of text."""
    checked = {}
    for name, value in options.items():
        if name not in OPTIONS:
            raise UsageError(
                f"The loader has no option {name!r}.{did_you_mean(str(name), OPTIONS)} "
                f"It takes: {', '.join(OPTIONS)}."
            )
        try:
            if value is not None and (value := _checked(name, value)) != []:
                checked[name] = value
        except (TypeError, LookupError):
            kind, meaning = OPTIONS[name]
            raise UsageError(f"{name} takes {kind} ({meaning}), got {value!r}.") from None
    named = [*{*checked.get("keep", [])}, *{*checked.get("drop", [])}, checked.get("label")]
    for column in filter(lambda column: named.count(column) > 1, named):
        raise UsageError(f"{column!r} can be under only one of label, keep and drop.")
    return checked


def check_read(read: Mapping[str, Any]) -> dict[str, Any]:
    """Check the options for several files: those of `load`, and `files` for single ones."""
    shared = dict(read)
    files = shared.pop("files", {})
    if not (isinstance(files, Mapping) and all(isinstance(own, Mapping) for own in files.values())):
        raise UsageError('files takes options by file, such as {"b.csv": {"positive": 2}}.')
    own = {os.fspath(file): check_options(options) for file, options in files.items()}
    return check_options(shared) | ({"files": own} if own else {})


def options_by_source(sources: Sequence[Any], read: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return each source's options from checked ones. A file's own replace the shared ones."""
    for file in read.get("files", {}):
        if not any(means(file, source) for source in sources):
            raise UsageError(f"Options are given for {file}, which is not among the data.")
    return [options_for(source, read) for source in sources]


def options_for(source: Any, read: Mapping[str, Any]) -> dict[str, Any]:
    found = {name: read[name] for name in read if name != "files"}
    for file, own in read.get("files", {}).items():
        found |= own if means(file, source, within=False) else {}
    return found


def means(file: str, source: Any, within: bool = True) -> bool:
    """Say whether `file` is the source's path, name or folder, a pattern, or lies `within` it."""
    given = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    paths = {Path(given), Path(given.rpartition("#")[0] or given)}
    if within and given and Path(given).is_dir():
        paths |= set(Path(given).iterdir())
    names = {name for path in paths for name in (str(path), path.name)}
    inside = within and file.startswith((f"{given}/", f"{given}#"))
    exact = Path(file) in {Path(given).parent, *map(Path, names)}
    return inside or exact or any(fnmatchcase(name, file) for name in names)


def _checked(name: str, value: Any) -> Any:
    if name in LISTS:
        is_list = hasattr(value, "__iter__") and not isinstance(value, str)
        items = list(value) if is_list else [value]
        if isinstance(value, Mapping) or not all(isinstance(item, str | Real) for item in items):
            raise TypeError
        return [str(item).strip() for item in items]
    if (name, value is False) == ("label", True) or (name, type(value)) == ("sheet", int):
        return value
    kind, value = OPTIONS[name][0], os.fspath(value) if name == "labels" else value
    if not isinstance(value, str) or ("|" in kind and value not in kind.split("|")):
        raise TypeError
    if name == "encoding":
        "a".encode(value)  # a LookupError unless it is a text encoding
    return value.strip() if name == "label" else value
