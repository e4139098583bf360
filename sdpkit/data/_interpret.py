"""Give a table's cells their meaning: modules, metrics, the label, and what is set aside."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdpkit.data import _columns as columns
from sdpkit.data._columns import DERIVED, IDENTIFIER, TEXT
from sdpkit.data._labels import UNLABELLED, find_counts, find_label
from sdpkit.data._readers import values
from sdpkit.data._readers.table import MISSING, Table, unnumbered
from sdpkit.data._summaries import find_defect_totals, find_footnotes, find_summaries
from sdpkit.errors import DataError, did_you_mean

DROPPED = "dropped on request"


class Template(NamedTuple):
    """How another release was read: its name, metrics, label, and the column that names rows."""

    name: str
    metrics: list[str]
    label: str | None
    named_by: str | None


def interpret(table: Table, options: Mapping[str, Any], like: Template | None) -> dict[str, Any]:
    """Return the fields of a `Dataset` that a table gives, under `load`'s checked options."""
    label, unlabelled = options.get("label"), options.get("unlabelled")
    missing = [*MISSING, *options.get("na_values", [])]
    keep, drop = options.get("keep", []), options.get("drop", [])
    if like:
        keep = [c for c in table.columns if c in like.metrics or unnumbered(c) in like.metrics]
        drop = [column for column in drop if column in table.columns]
    table = _leave_out(table, find_footnotes(table), "note")
    roles = _roles(table, label, keep, drop)
    if like and like.label in roles and label is False:
        roles[like.label] = DERIVED
    derived = [column for column in roles if roles[column] == DERIVED]
    if label is False:  # labels that are not read must not keep an empty row either
        table = table.without(table.blank(column for column in roles if column not in derived))
    table = _leave_out(table, find_defect_totals(table, derived), "summary")
    undecided = [column for column in roles if roles[column] is None]
    numbers = values.read_numbers(table, undecided, missing, options.get("decimal"))
    identifiers = [column for column in roles if roles[column] == IDENTIFIER]
    summaries = find_summaries(table, numbers, identifiers)
    table, numbers = _leave_out(table, summaries, "summary"), numbers.without(summaries)

    # A short row is refused first, as its slipped fields would give a misleading message.
    _refuse_short(table, roles, may_lack_label=label is False or unlabelled is not None)
    if label is False:
        label, y = None, np.full(len(table.lines), UNLABELLED)
    else:
        label, y = find_label(table, roles, label, options.get("positive", []), missing)
        _refuse_short(table, {label: DERIVED}, may_lack_label=True)
        if (blank := y == UNLABELLED).any():
            note = _unlabelled(table, label, blank, unlabelled)
            if unlabelled == "drop":
                table, numbers, y = table.without(blank), numbers.without(blank), y[~blank]
            y = np.maximum(y, 0) if unlabelled == "clean" else y
            table = table.noted(note)

    for at, column in enumerate(undecided):
        if column not in keep and values.is_text(table, numbers, at):
            roles[column] = TEXT
        elif column not in keep and columns.counts_rows_or_days(column, numbers.values[at]):
            roles[column] = IDENTIFIER
        elif column not in keep and like:
            roles[column] = f"not in {like.name}"
    metrics = [at for at, column in enumerate(undecided) if roles[column] is None]
    names = [undecided[at] for at in metrics]
    if not (names or like):  # `matched_to` names what a release lacks
        raise DataError("no column holds a metric")
    _refuse_repeated(names)
    values.refuse_unread(table, numbers, metrics)
    named_by = like.named_by if like else None
    if named_by not in roles:
        naming = [column for column in roles if roles[column] in (IDENTIFIER, TEXT)]
        named_by = columns.naming_column(table, naming, repeats=bool(like) and label is None)
    index = columns.row_names(table, named_by)
    counting = [c for c in derived if re.search(r"(count|num|number|s)$", columns.joined(c))]
    counts = find_counts(table, [label, *counting] if label else [], y)
    labels = pd.Series(y, index, name=label)
    return {
        "kept": tuple(options.get("keep", [])),
        "_counted": (labels, counts),
        "X": pd.DataFrame(numbers.values[metrics].T, index, names, copy=False),
        "y": labels,
        "label": label,
        "set_aside": {column: why for column, why in roles.items() if why and column != label},
        "notes": table.notes,
        "named_by": named_by,
        "left_out": table.left_out,
    }


def _roles(table: Table, label: Any, keep: list[str], drop: list[str]) -> dict[str, str | None]:
    """Return why each column is no metric, or None where only its values can say."""
    for option, names in {"keep": keep, "drop": drop}.items():
        for name in names:
            if name not in table.columns:
                hint = did_you_mean(name, table.columns)
                raise DataError(f"no column is named {name!r}, as the option {option} says.{hint}")
    roles = {name: columns.role(table, name) for name in table.columns}
    roles |= dict.fromkeys(keep) | dict.fromkeys(drop, DROPPED)
    return roles | ({label: DERIVED} if label in roles else {})


def _leave_out(table: Table, rows: np.ndarray, what: str) -> Table:
    if not rows.any():
        return table
    listed = ", ".join(map(str, table.lines[rows]))
    return table.without(rows).noted(f"{what} left out: {table.unit} {listed}")


def _refuse_short(table: Table, roles: Mapping[str, str | None], may_lack_label: bool) -> None:
    """Refuse a row with too few fields, unless it is allowed to end before the label."""
    for line in table.lines[np.isin(table.lines, list(table.short))]:
        lacking = table.short[line]
        lacks_label = any(roles.get(name) == DERIVED for name in lacking)
        if not (lacks_label and may_lack_label):
            hint = "; if it only lacks its label, set the option unlabelled" * lacks_label
            raise DataError(f"line {line} has too few fields: it ends before {lacking[0]!r}{hint}")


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


def _refuse_repeated(names: list[str]) -> None:
    known = set(names)
    for name in names:
        if name != unnumbered(name) and unnumbered(name) in known:
            raise DataError(
                f"more than one column is named {unnumbered(name)!r}; rename one, "
                f"or list {name!r} under the option drop"
            )
