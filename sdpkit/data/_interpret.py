"""Give a table's cells their meaning: modules, metrics, the label, and what is set aside."""

import re
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from sdpkit.data import _columns as columns
from sdpkit.data._columns import DERIVED, IDENTIFIER, TEXT
from sdpkit.data._labels import UNLABELLED, chance, find_counts, find_label
from sdpkit.data._readers import UNSAVED, values
from sdpkit.data._readers.table import Table, unnumbered
from sdpkit.data._readers.text import NOMINAL
from sdpkit.data._summaries import find_defect_totals, find_footnotes, find_summaries
from sdpkit.errors import DataError

if TYPE_CHECKING:
    from sdpkit.data._dataset import Dataset

Roles: TypeAlias = dict[str, str | None]  # why each column is no metric, or None
DROPPED = "dropped on request"


def interpret(table: Table, options: Mapping[str, Any], like: "Dataset | None") -> dict[str, Any]:
    """Return the fields of a `Dataset` that a table gives, read as `like` was if that is given."""
    label, unlabelled = options.get("label"), options.get("unlabelled")
    naming = like.named_by.split(" + ") if like and like.named_by is not None else []
    if like:
        spelling = columns.respelt(table.cells.columns, [*like.X, *naming])
        table = replace(table, cells=table.cells.rename(columns=spelling))
    if isinstance(label, str):
        label = columns.column(table, label, "label")
    kept, drop = (_matching(table, options, option, strict=not like) for option in ("keep", "drop"))
    keep = {c for c in table.cells if unnumbered(c) in like.X or c in like.X} if like else kept
    roles = _roles(table, options) | dict.fromkeys(keep) | dict.fromkeys(drop - kept, DROPPED)
    if (outcome := like.label if like and label is False else label) in roles:
        roles[outcome] = DERIVED
    derived = _having(roles, DERIVED)
    if label is False:  # labels that are not read must not keep an empty row either
        table = table.without(table.blank(name for name in roles if name not in derived))
    table, numbers = modules(table, options, roles)

    # A short row is refused first, as its slipped fields would give a misleading message.
    _refuse_short(table, derived, may_lack_label=label is False or unlabelled is not None)
    _refuse_unsaved(table, numbers.names + ([label] if label else derived * (label is None)))
    if label is False:
        label, y = None, np.full(len(table.cells), UNLABELLED)
    else:
        label, y = find_label(table, label, derived, options.get("positive", []), _missing(options))
        _refuse_short(table, [label], may_lack_label=True)
        if (blank := y == UNLABELLED).any():
            table = table.noted(_unlabelled(table, label, blank, unlabelled))
            if unlabelled == "drop":
                table, numbers, y = table.without(blank), numbers.without(blank), y[~blank]
            y = np.maximum(y, 0) if unlabelled == "clean" else y

    for at, name in enumerate(numbers.names):
        if name not in keep and values.is_text(table, numbers, at):
            roles[name] = TEXT
        elif name not in keep and columns.counts_rows_or_days(table, name, numbers.values[at]):
            roles[name] = IDENTIFIER
        elif name not in keep and like:
            roles[name] = f"not in {like.name}"
    free = {c: v for c, v in zip(*numbers[:2], strict=True) if not (roles[c] or c in keep)}
    roles |= dict.fromkeys(_single_bugs(free, y), DERIVED)
    metrics = [at for at, name in enumerate(numbers.names) if roles[name] is None]
    _refuse_metrics(names := _having(roles, None), required=not like)
    values.refuse_unread(table, numbers, metrics)
    if not (naming and all(name in roles for name in naming)):
        few = bool(like) and label is None
        naming = columns.naming_columns(table, _having(roles, IDENTIFIER, TEXT, NOMINAL), few)
    labels = pd.Series(y, index := columns.row_names(table, naming), name=label)
    return {
        "X": pd.DataFrame(numbers.values[metrics].T, index, names, copy=False),
        "y": labels,
        "label": label,
        "set_aside": {name: why for name, why in roles.items() if why and name != label},
        "notes": (*table.notes, *_stacking(table, index)),
        "named_by": " + ".join(naming) if naming else None,
        "left_out": table.left_out,
        "kept": tuple(sorted(kept)),
        "_counted": None if label is None else (labels, find_counts(table, label, derived, y)),
    }


def modules(
    table: Table, options: Mapping[str, Any], roles: Roles | None = None
) -> tuple[Table, values.Numbers]:
    """Return a table less its notes and summaries, and the numbers of its undecided columns."""
    roles = roles or _roles(table, options)
    table = table.without(find_footnotes(table), "note")
    table = table.without(find_defect_totals(table, _having(roles, DERIVED)), "summary")
    undecided = _having(roles, None)
    numbers = values.read_numbers(table, undecided, _missing(options), options.get("decimal"))
    summaries = find_summaries(table, numbers, _having(roles, IDENTIFIER))
    return table.without(summaries, "summary"), numbers.without(summaries)


def _having(roles: Roles, *wanted: str | None) -> list[str]:
    return [name for name, role in roles.items() if role in wanted]


def _missing(options: Mapping[str, Any]) -> list[str]:
    return [*values.MISSING, *options.get("na_values", [])]


def _roles(table: Table, options: Mapping[str, Any]) -> Roles:
    """Return the roles that names give. Bugs of a volume over 3000 are Halstead's estimate."""
    roles = {name: columns.role(table, name) for name in table.cells}
    volumes = [name for name in roles if columns.says(".*vol(ume)?|v", name)][:1]
    for name in _having(roles, DERIVED) if volumes else []:
        bugs, volume = values.read_numbers(table, [name, *volumes]).values
        if np.isclose(bugs, volume / 3000, 0.01, 0.006).mean() > 0.9 and (bugs % 1 > 0).any():
            roles[name] = None
    return roles


def _matching(table: Table, options: Mapping[str, Any], option: str, strict: bool) -> set[str]:
    """Return the columns that an option lists, by name or by a pattern such as ``ISSUE_*``."""
    found: set[str] = set()
    for name in options.get(option, []):
        matches = {name} & {*table.cells} or {c for c in table.cells if fnmatchcase(c, name)}
        found |= matches if matches or not strict else {columns.column(table, name, option)}
    return found


def _single_bugs(metrics: Mapping[str, np.ndarray], y: np.ndarray) -> list[str]:
    """Return the 0/1 columns that each mark the modules of one later bug.

    They are named alike but for a number, and most of their family mark defective modules only:
    more than chance would, unless they are named like a tracker's issues.
    """
    families: dict[str, list[str]] = {}
    for name, cells in metrics.items():
        if not np.any(np.abs(cells * (cells - 1)) > 0):
            families.setdefault(re.sub(r"(?s)\d.*|^\D*$", "", name), []).append(name)
    found, sizes = [], (int(np.sum(y == 1)), int(np.sum(y == 0)))
    for stem, names in families.items():
        marks = np.array([metrics[name] == 1 for name in names])
        telling, used = ~marks[:, y == 0].any(axis=1), marks.any(axis=1)
        luck = chance(np.sum(marks[telling].any(axis=0) & (y == 1)), *sizes) * len(families)
        is_issue = re.fullmatch(r"(?i)[a-z\d]{2,}-|#|(issue|ticket|jira|pr)\W?_?", stem)
        if np.sum(telling & used) > max(1, used.sum() / 2) and (is_issue or luck < 1e-3):
            found += [*np.array(names, object)[telling & (used | bool(stem))]]
    return found


def _stacking(table: Table, names: pd.Index) -> list[str]:
    """Return notes on the projects and releases that share a table, and on repeated modules."""
    stack = columns.stack_columns(table).items()
    notes = [f"it stacks {table.text(c).nunique()} {kind}s (column {c})" for kind, c in stack]
    repeated = names[names.duplicated() & (names != "")].nunique()
    return notes + [f"module names that repeat: {repeated}"] * bool(repeated)


def _refuse_short(table: Table, labels: list[str], may_lack_label: bool) -> None:
    """Refuse a row with too few fields, unless it is allowed to end before the label."""
    for line in table.cells.index.intersection(list(table.short)):
        lacks_label = any(name in table.short[line] for name in labels)
        if not (lacks_label and may_lack_label):
            hint = "; if it only lacks its label, set the option unlabelled" * lacks_label
            first = table.short[line][0]
            raise DataError(f"line {line} has too few fields: it ends before {first!r}{hint}")


def _refuse_unsaved(table: Table, names: list[str]) -> None:
    for name in names if table.unit == "row" else []:
        if (cells := table.cells[name]).dtype == "str" and (unsaved := cells == UNSAVED).any():
            raise DataError(
                f"the column {name!r} has a formula with no stored value in row "
                f"{unsaved.idxmax()}; recalculate the workbook in a spreadsheet program and save it"
            )


def _unlabelled(table: Table, label: str, blank: np.ndarray, choice: str | None) -> str:
    """Return a note on what becomes of rows with no label, or refuse them."""
    if blank.all() and choice in (None, "drop"):
        raise DataError(
            f"every row is unlabelled, as {label!r} is blank; "
            "for a release with no bug data, set the option label to False"
        )
    if choice is None:
        raise DataError(
            f"{label!r} is blank in {blank.sum()} of the rows, first in "
            f"{table.where(blank.argmax())}; set the option unlabelled to drop, clean or keep"
        )
    fate = {"drop": "left out", "clean": "taken as clean", "keep": "kept"}[choice]
    return f"unlabelled rows {fate}: {blank.sum()}"


def _refuse_metrics(names: list[str], required: bool) -> None:
    if required and not names:  # otherwise `matched_to` names what a release lacks
        raise DataError("no column holds a metric; if one does, list it under the option keep")
    for name in names:
        if name != unnumbered(name) and unnumbered(name) in names:
            raise DataError(
                f"more than one column is named {unnumbered(name)!r}; rename one, "
                f"or list {name!r} under the option drop"
            )
