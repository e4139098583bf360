"""Join a file of bugs to a file of metrics, by the modules' names."""

from dataclasses import replace

import pandas as pd

from sdpkit.data import _columns as columns
from sdpkit.data._interpret import modules
from sdpkit.data._readers import values
from sdpkit.data._readers.table import Table, listed
from sdpkit.errors import DataError


def join(table: Table, bugs: Table) -> Table:
    """Add the columns of `bugs`, none of them as a metric, to the rows of the same modules."""
    spelling = columns.respelt(bugs.cells.columns, table.cells.columns)
    bugs = modules(replace(bugs, cells=bugs.cells.rename(columns=spelling)), {})[0]
    shared = _naming(table, [name for name in table.cells if name in bugs.cells])
    ours, theirs = (shared or _naming(each, [*each.cells]) for each in (table, bugs))
    if not (ours and theirs):
        raise DataError("it and its file of labels each need a column that names the modules")
    stack = [name for name in columns.stack_columns(bugs).values() if name in table.cells]
    left, right = _keys(table, stack, ours), _keys(bugs, stack, theirs)
    if (strays := ~right.isin(left)).all():
        raise DataError(f"it has no module of its file of labels, such as {right[0]!r}")
    added = {
        name: bugs.text(name).set_axis(right)[right != ""].reindex(left, fill_value="").array
        for name in bugs.cells
        if name not in table.cells or columns.role(bugs, name) == columns.DERIVED
    }
    cells = table.cells.assign(**added)
    marked = table.marked | dict.fromkeys(added, columns.DERIVED)
    notes = [f"labels joined by {' + '.join(ours)}"]
    notes += [f"labels of modules that it lacks: {listed(right[strays], 3)}"] * int(strays.any())
    return replace(table, cells=cells, marked=marked).noted(*notes)


def _keys(table: Table, stack: list[str], naming: list[str]) -> pd.Index:
    keys = columns.row_names(table, [*stack, *naming]).astype("str")
    for name in keys[keys.duplicated() & (keys != "")]:
        raise DataError(f"{name!r} names two rows of it or of its labels, so they cannot be joined")
    return keys


def _naming(table: Table, names: list[str]) -> list[str]:
    """Return the columns that name modules. One that only counts the rows need not match."""
    numbers = values.read_numbers(table, [c for c in names if not columns.says("|unnamed.*", c)])
    fit = [
        name
        for at, name in enumerate(numbers.names)
        if (role := columns.role(table, name)) == columns.IDENTIFIER
        or (not role and values.is_text(table, numbers, at))
    ]
    return columns.naming_columns(table, fit, few=True)
