"""The cells of a file under their headers, with no meaning given to any column yet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from sdpkit.errors import DataError

LIMITS = {"rows": 2_000_000, "columns": 20_000, "cells": 60_000_000, "bytes": 500_000_000}
NO_ROWS = "it has no data rows"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
# What a module's row may hold in place of a plain number, and a row of units does not.
_VALUE = re.compile(r"(?i)|[-?]|nan|n/?a|null|none|-?inf|true|false|#[\w/]+[!?]|#n/a|[-+−]?\d.*")

Row: TypeAlias = tuple[int, list[str]]  # the line on which it starts, and its stripped fields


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
        return self.cells[name].astype("str").fillna("")

    def blank(self, names: Iterable[str]) -> np.ndarray:
        """Return a mask of the rows that are empty in all the named columns."""
        found = np.ones(len(self.cells), bool)
        for cells in map(self.cells.__getitem__, names):
            found &= (cells == "" if cells.dtype.kind == "O" else cells.isna()).to_numpy()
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
    items = list(items)
    return ", ".join(map(str, items[:most])) + f" and {len(items) - most} more" * (
        len(items) > most
    )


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


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Return enough rows to find the header in."""
    head, cells = [], 0
    for row in islice(rows, 200):
        head.append(row)
        cells += count_filled(row[1])
        if cells > 1000 and len(head) >= 8:
            break
    return head


def find_header(head: Sequence[Row]) -> Header:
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
    names, named, width = numbered(header.names), _length(header.names), len(header.names)
    body: Iterator[Row] = (row for row in rows if row[0] > header.end)
    shapes, parts, padding = [], [], [""] * width
    while batch := list(islice(body, 1 + 100_000 // width)):
        shapes.append(np.array([(line, len(row), _length(row)) for line, row in batch]))
        even = [row if len(row) == width else (row + padding)[:width] for _, row in batch]
        codes, texts = pd.factorize(np.array(even, object).ravel())
        parts.append(texts[codes].reshape(-1, width))  # so that equal cells share one string
    if not parts:
        raise DataError(NO_ROWS)
    lines, count, length = np.concatenate(shapes).T
    cells, short = pd.DataFrame(np.concatenate(parts), lines, names, object, False), count < named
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
    cells = table.cells.drop(columns=[name for name in unnamed if table.blank([name]).all()])
    notes = [f"title or heading left out: {table.unit} {listed(header.skipped)}"]
    table = replace(table, cells=cells).noted(*notes if header.skipped else [])
    return table.without(table.blank(cells))


def _length(fields: Sequence[str]) -> int:
    """Return the number of fields up to the last that is not empty."""
    length = len(fields)
    while length and not fields[length - 1]:
        length -= 1
    return length


def _is_heading(row: list[str], names: list[str], data: Sequence[list[str]]) -> bool:
    """Say whether a row has no number, and is a rule, names an index or has words above numbers."""
    is_rule = not any(text.strip("-") and name for text, name in zip(row, names, strict=False))
    is_worded = any(
        not _VALUE.fullmatch(text) and count_numbers(list(column)) > len(data) / 2
        for text, column in zip(row, zip_longest(*data, fillvalue=""), strict=False)
    )
    return not count_numbers(row) and (is_rule or is_worded)
