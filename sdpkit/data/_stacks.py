"""Split a table of several releases, put releases in order, and join bugs to their metrics."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sdpkit.data import _columns as columns
from sdpkit.data._interpret import modules
from sdpkit.data._readers import unpacked, values
from sdpkit.data._readers.table import Table, listed
from sdpkit.errors import DataError

_VERSION = (
    r"((v|r|ver|rel|version|release|sprint)[-_. ]?)?\d+([-_.tq]+\d+)*"
    r"([-_.+]?(rc|alpha|beta|a|b|m|dev|pre|final|ga|snapshot|incubating)[-_.]?\d*)*"
    r"([-_+]g?[0-9a-f]{7,40})?"
)


def project_of(path: Path) -> str:
    """Return a file's name less its version, tag or date or, if nothing is left, its folder's.

    >>> [project_of(Path(f)) for f in ["log4j-1.0rc1.csv", "kc1.arff", "shop/v2.csv"]]
    ['log4j', 'kc1', 'shop']
    """
    name = re.sub(rf"(?i)(^|[-_. @]+|(?<=[a-z])(?=\d+\.\d)){_VERSION}$", "", unpacked(path).stem)
    return name or path.resolve().parent.name


def version_key(name: str) -> list[tuple[int, int | str]]:
    """Order names as versions: by their numbers, with a candidate before its release.

    >>> sorted(["1.10", "v1.9.1", "1.9", "1.9rc1"], key=version_key)
    ['1.9rc1', '1.9', 'v1.9.1', '1.10']
    """
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<![a-z])v(?=\d)", "", name.lower()))
    return [*((2, int(part)) if part.isdecimal() else (0, part) for part in parts), (1, "")]


def split(table: Table, options: Mapping[str, Any]) -> dict[str, tuple[str, Table]]:
    """Return a table's parts by name, each with its project if a column gives one.

    Releases of two projects never share a part. Versions and dates that start with the year are
    sorted; releases with other names keep the table's order.
    """
    stack = columns.stack_columns(table)
    by = options.get("split") or ("project" if [*stack] == ["project"] else "release")
    by = stack[by] if by in stack and by not in table.cells else columns.column(table, by, "split")
    keys = list(dict.fromkeys([stack.get("project", by), by]))
    if any(table.blank([key]).any() for key in keys):  # as in a row of totals
        table = modules(table, options)[0]
    for key in [key for key in keys if table.blank([key]).any()]:
        raise DataError(f"{key!r} is blank in {table.where(table.blank([key]).argmax())}")
    parts: dict[Any, pd.DataFrame] = dict(
        iter(table.cells.groupby([*map(table.text, keys)], sort=False))
    )
    order = list(parts)
    if all(
        re.fullmatch(rf"(?i)(?!\d\d?\D\d\d?\D\d{{4}})(\D*[-_ ])?{_VERSION}", k[-1]) for k in parts
    ):
        order.sort(key=lambda key: version_key(key[-1]))
    return {
        "-".join(key): (key[0] * ("project" in stack), replace(table, cells=parts[key]))
        for key in sorted(order, key=lambda key: key[0] * ("project" in stack))
    }


def join(table: Table, bugs: Table) -> Table:
    """Add the columns of `bugs`, none of them as a metric, to the rows of the same modules."""
    spelling = columns.respelt(bugs.cells.columns, table.cells.columns)
    bugs = replace(bugs, cells=bugs.cells.rename(columns=spelling))
    bugs = modules(bugs, {})[0]
    ours, theirs = (_naming(each, [*each.cells]) for each in (table, bugs))
    if shared := _naming(table, [name for name in table.cells if name in bugs.cells]):
        ours = theirs = shared
    stack = [name for name in columns.stack_columns(bugs).values() if name in table.cells]
    if not (ours and theirs):
        raise DataError("it and its file of labels each need a column that names the modules")
    left, right = (
        pd.MultiIndex.from_arrays([*map(each.text, stack), columns.row_names(each, by).astype(str)])
        for each, by in [(table, ours), (bugs, theirs)]
    )
    for names, where in [(left, "it"), (right, "its file of labels")]:
        for *_, name in names[names.duplicated() & (names.get_level_values(-1) != "")]:
            raise DataError(f"{name!r} names two rows in {where}, so the two cannot be joined")
    if (strays := ~right.isin(left)).all():
        raise DataError(f"it has no module of its file of labels, such as {right[0][-1]!r}")
    added = [name for name in bugs.cells if name not in (*theirs, *stack)]
    added = [c for c in added if c not in table.cells or columns.role(bugs, c) == columns.DERIVED]
    labels = pd.DataFrame({name: bugs.text(name) for name in added}).set_axis(right)
    labels = labels[right.get_level_values(-1) != ""].reindex(left, fill_value="")
    cells = table.cells.assign(**{name: labels[name].array for name in added})
    joined = replace(
        table, cells=cells, marked=table.marked | dict.fromkeys(added, columns.DERIVED)
    )
    lost = f"labels of modules that it lacks: {listed(right.get_level_values(-1)[strays], 3)}"
    return joined.noted(f"labels joined by {' + '.join(theirs)}", *[lost] * int(strays.any()))


def _naming(table: Table, names: list[str]) -> list[str]:
    """Return the columns that name modules. Those that only count the rows may not match."""
    names = [name for name in names if not columns.says("|unnamed.*|index", name)]
    numbers, roles = values.read_numbers(table, names), [columns.role(table, n) for n in names]
    fit = (
        name
        for at, (name, role) in enumerate(zip(names, roles, strict=True))
        if role == columns.IDENTIFIER or (not role and values.is_text(table, numbers, at))
    )
    return columns.naming_columns(table, list(fit), few=True)
