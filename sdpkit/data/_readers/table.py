"""The cells of a file under their headers, with no meaning given to any column yet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, groupby, islice, zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdpkit.errors import DataError

LIMITS = {"rows": 2_000_000, "columns": 20_000, "cells": 60_000_000, "bytes": 500_000_000}
NO_ROWS = "it has no data rows"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
# What a module's row may hold in place of a plain number, and a row of units does not.
_VALUE = re.compile(r"(?i)|[-?]|nan|n/?a|null|none|-?inf|true|false|#[\w/]+[!?]|#n/a|[-+−]?\d.*")

# A row is the line on which it starts, and its fields with NUL between them, which no file holds.
Row: TypeAlias = tuple[int, str]
Head: TypeAlias = list[tuple[int, list[str]]]  # the first rows, as stripped fields
BLANK = "\0 \t\r\n\xa0\u2009\u202f\u3000"


class Header(NamedTuple):
    """Column names, the line after which the data starts, and the other lines up to there."""

    names: list[str]
    end: int = 0
    skipped: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A frame of stripped text, indexed by line. Only a data frame's numbers stay numbers."""

    cells: pd.DataFrame
    unit: str = "line"  # what messages call a row
    separator: str = ""
    marked: dict[str, str] = field(default_factory=dict)  # why the format says one is no metric
    short: dict[int, list[str]] = field(default_factory=dict)  # the columns that a line lacks
    left_out: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    def where(self, row: Any) -> str:
        return f"{self.unit} {self.cells.index[row]}"

    def text(self, name: str) -> pd.Series:
        cells = self.cells[name]
        return cells if cells.dtype == "str" else cells.astype("str").fillna("")

    def blank(self, names: Iterable[str]) -> np.ndarray:
        """Return a mask of the rows that are empty in all the named columns."""
        found = np.ones(len(self.cells), bool)
        for cells in map(self.cells.__getitem__, names):
            found &= (cells == "" if cells.dtype == "str" else cells.isna()).to_numpy()
            if not found.any():
                break
        return found

    def without(self, rows: np.ndarray, what: str = "") -> "Table":
        """Return the table less the rows of a mask, with a note if `what` names them."""
        if rows.all():
            raise DataError(NO_ROWS)
        if not (lines := self.cells.index[rows].tolist()):
            return self
        table = replace(self, cells=self.cells[~rows], left_out=(*self.left_out, *lines))
        return table.noted(f"{what} left out: {self.unit} {listed(lines)}") if what else table

    def noted(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))


def check_size(rows: int = 0, columns: int = 0, **others: int) -> None:
    """Refuse a table past one of the `LIMITS`."""
    for unit, size in (
        {"rows": rows, "columns": columns, "cells": rows * columns} | others
    ).items():
        if size > LIMITS[unit]:
            raise DataError(f"it is past the limit of {LIMITS[unit]:,} {unit}; give a part of it")


def listed(items: Iterable[Any], most: int = 12) -> str:
    """Join the first few items with commas, and count the rest."""
    texts = [*map(str, items)]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if texts[most:] else "")


def numbered(names: Iterable[str]) -> list[str]:
    """Tell repeated headers apart: the second ``name`` becomes ``name (2)``."""
    distinct: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for name in names:
        free = name
        while free in distinct:
            uses[name] += 1
            free = f"{name} ({uses[name] + 1})"
        distinct[free] = None
    return list(distinct)


def unnumbered(name: str) -> str:
    return re.sub(r" \(\d+\)$", "", name)


def count_numbers(fields: list[str]) -> int:
    return sum(map(bool, map(_NUMBER.fullmatch, fields)))


def count_filled(fields: list[str]) -> int:
    return len(fields) - fields.count("")


def first_rows(rows: Iterable[Row]) -> Head:
    """Return enough rows to find the header in."""
    head, cells = [], 0
    for line, text in islice(rows, 200):
        check_size(columns=text.count("\0"))
        head.append((line, fields := [*map(str.strip, text.split("\0"))]))
        cells += count_filled(fields)
        if cells > 1000 and len(head) >= 8:
            break
    return head


def find_header(head: Head) -> Header:
    """Find the column names among titles, export details, group names and units.

    They are the row with the most names above the first full row that holds a number. A name
    that is repeated over neighbouring columns, as a group's is, counts once.
    """
    if len(head) < 2:
        raise DataError(NO_ROWS)
    lines, rows = zip(*head, strict=True)
    half = max(map(count_filled, rows)) / 2
    full = [at for at, row in enumerate(rows) if count_filled(row) > half]
    data = next((at for at in full[1:] if count_numbers(rows[at])), full[0] + 1)
    found = max(range(data), key=lambda at: sum(bool(name) for name, _ in groupby(rows[at])))
    names, end = list(rows[found]), found + 1
    numbers = [*filter(_NUMBER.fullmatch, names)]
    counting = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    if len(numbers) > count_filled(names) / 2 and not counting:
        raise DataError(f"it has no header: line {lines[found]} holds numbers, not column names")
    while end < data and _is_heading(rows[end], names, rows[data:]):
        end += 1
    # A header of two rows can leave a name in the other row. Its first cell may be a title.
    for other in (row for line, row in head[:end] if abs(line - lines[found]) == 1):
        for at in [at for at, text in enumerate(other[: len(names)]) if text][1:]:
            names[at] = names[at] or other[at]
    return Header(names, lines[end - 1], lines[:found] + lines[found + 1 : end])


def from_rows(header: Header, rows: Iterable[Row], **about: Any) -> Table:
    """Make a table of the rows under a header, refusing any whose fields may have slipped."""
    names, width = numbered(header.names), len(header.names)
    named = max((at for at, name in enumerate(header.names, 1) if name), default=0)
    body = dropwhile(lambda row: row[0] <= header.end, rows)
    shapes, parts = [], []
    while batch := list(islice(body, 1_000_000 // width)):
        texts = pa.array([text for _, text in batch], pa.large_string())
        marks = (pc.count_substring(each, "\0") for each in (texts, pc.utf8_rtrim(texts, BLANK)))
        shapes.append([[line for line, _ in batch], *(count.to_numpy() + 1 for count in marks)])
        parts.append(_frame(texts, names))
    if not parts:
        raise DataError(NO_ROWS)
    lines, count, length = np.hstack(shapes)  # `length` ends at the last filled field
    cells, short = (pd.concat(parts) if parts[1:] else parts[0]), count < named
    cells.index = lines
    usual = max(named, int(np.bincount(count).argmax()))
    # If the last column is never blank, a separator after it can only be a trailing one.
    last_is_filled = (short | (cells[names[named - 1]] != "")).all()
    trailing = (length == named) & ((count < usual) | last_is_filled)
    for at in np.flatnonzero(~short & ((length > width) | ((count != usual) & ~trailing))):
        fields = count[at] - (usual - named) * (length[at] < count[at])
        hint = "; if every row starts with a row name, give that column a header"
        raise DataError(
            f"line {lines[at]} has {fields} fields where the header has {named}"
            + hint * int(at == 0 and fields == usual == named + 1)
        )
    lacking = {fields: names[fields:named] for fields in set(count[short])}
    ends = {line: lacking[fields] for line, fields in zip(lines[short], count[short], strict=True)}
    return trimmed(Table(cells, short=ends, **about), header)


def trimmed(table: Table, header: Header) -> Table:
    """Return a table less its empty rows, and less the empty columns that have no name."""
    unnamed = [name for name, given in zip(table.cells, header.names, strict=True) if not given]
    empty = [name for name in unnamed if table.blank([name]).all()]
    cells = table.cells.drop(columns=empty) if empty else table.cells
    notes = [f"title or heading left out: {table.unit} {listed(header.skipped)}"]
    table = replace(table, cells=cells).noted(*notes if header.skipped else [])
    return table.without(table.blank(cells))


def _frame(rows: pa.Array, names: list[str]) -> pd.DataFrame:
    """Split rows into the named columns, with "" where one ends early. Python would be slow."""
    fields = pc.split_pattern(rows, "\0", max_splits=len(names))
    starts, cells = fields.offsets.to_numpy(), pc.utf8_trim_whitespace(fields.values)
    places = starts[:-1] + np.arange(len(names))[:, None]
    cells = cells.take(pa.array(places.ravel(), mask=(places >= starts[1:]).ravel())).fill_null("")
    columns = [cells.slice(at * len(rows), len(rows)) for at in range(len(names))]
    return pa.table(columns, names).to_pandas()


def _is_heading(row: list[str], names: list[str], data: Sequence[list[str]]) -> bool:
    """Say whether a row has no number, and is a rule, names an index or has words above numbers."""
    is_rule = not any(text.strip("-") and name for text, name in zip(row, names, strict=False))
    is_worded = any(
        not _VALUE.fullmatch(text) and count_numbers(list(column)) > len(data) / 2
        for text, column in zip(row, zip_longest(*data, fillvalue=""), strict=False)
    )
    return not count_numbers(row) and (is_rule or is_worded)
