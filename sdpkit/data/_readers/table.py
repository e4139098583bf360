"""The cells of a file under their headers, with no meaning given to any column yet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sdpkit.errors import DataError

MISSING = ["", "?", "NA", "NaN"]
NO_ROWS = "it has no data rows"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
# What a module's row may hold in place of a plain number, and a row of units does not.
_VALUE = re.compile(r"(?i)|[-?]|nan|n/?a|null|none|-?inf|true|false|#[\w/]+[!?]|#n/a|[-+−]?\d.*")


class Row(NamedTuple):
    """Stripped fields, and the line of the file or sheet on which they start."""

    line: int
    fields: list[str]


class Header(NamedTuple):
    """Column names, the line after which the data starts, and the other lines up to there."""

    names: list[str]
    end: int
    skipped: Sequence[int] = ()


@dataclass(frozen=True)
class Table:
    """Columns of text or, from a data frame, of numbers.

    Attributes
    ----------
    columns : by header. A repeated header is numbered: ``name (2)``.
    lines : each row's number in the file, for messages, which call it a `unit`.
    separator : between the fields of a text file.
    identifiers : columns that the format itself marks as such.
    short : the columns that a line ends before.
    left_out : the `lines` of rows that were taken out.
    notes : what was left out, in words.
    """

    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray
    unit: str = "line"
    separator: str = ""
    identifiers: Sequence[str] = ()
    short: dict[int, list[str]] = field(default_factory=dict)
    left_out: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    def where(self, row: Any) -> str:
        return f"{self.unit} {self.lines[row]}"

    def text(self, name: str) -> pa.ChunkedArray:
        """Return a column as stripped text."""
        return stripped(self.columns[name])

    def blank(self, names: Iterable[str]) -> np.ndarray:
        """Return a mask of the rows that are empty in all the named columns."""
        found = np.ones(len(self.lines), bool)
        for name in names:
            cells = self.columns[name] if found.all() else self.columns[name].filter(found)
            found[found] = _empty(cells).to_numpy()
            if not found.any():
                break
        return found

    def without(self, rows: np.ndarray) -> "Table":
        """Return the table less the rows of a mask."""
        if not rows.any():
            return self
        if rows.all():
            raise DataError(NO_ROWS)
        kept = pa.array(~rows)
        columns = {name: cells.filter(kept) for name, cells in self.columns.items()}
        left_out = (*self.left_out, *self.lines[rows].tolist())
        return replace(self, columns=columns, lines=self.lines[~rows], left_out=left_out)

    def noted(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))


def stripped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(""))


def numbered(names: Iterable[str]) -> list[str]:
    """Tell repeated headers apart.

    >>> numbered(["name", "version", "name"])
    ['name', 'version', 'name (2)']
    """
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


def count_numbers(row: Row) -> int:
    return sum(map(bool, map(_NUMBER.fullmatch, row.fields)))


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Return enough rows to find the header in."""
    head, cells = [], 0
    for row in islice(rows, 200):
        head.append(row)
        cells += _filled(row)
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
    half = max(map(_filled, head)) / 2
    full = [at for at, row in enumerate(head) if _filled(row) > half]
    data = next((at for at in full[1:] if count_numbers(head[at])), full[0] + 1)
    found = max(range(data), key=lambda at: sum(bool(n) for n, _ in groupby(head[at].fields)))
    header = head[found]
    if _is_data(header):
        raise DataError(f"it has no header: line {header.line} holds numbers, not column names")
    end = found + 1
    while end < data and _is_heading(head[end], header, head[data:]):
        end += 1
    names = list(header.fields)
    # A header of two rows can leave a name in the other row. Its first cell may be a title.
    for other in (row for row in head[:end] if abs(row.line - header.line) == 1):
        for at in [at for at, text in enumerate(other.fields[: len(names)]) if text][1:]:
            names[at] = names[at] or other.fields[at]
    return Header(names, head[end - 1].line, [row.line for row in head[:end] if row is not header])


def from_rows(header: Header, rows: Sequence[Row], **about: Any) -> Table:
    """Make a table of rows, refusing any whose fields may have slipped into other columns."""
    if not rows:
        raise DataError(NO_ROWS)
    names, named = numbered(header.names), _length(header.names)
    usual = max(named, Counter(len(row.fields) for row in rows).most_common(1)[0][0])
    # If the last column is never blank, a separator after it can only be a trailing one.
    last_is_filled = all(row.fields[named - 1 : named] != [""] for row in rows)
    short = {}
    for line, fields in rows:
        if len(fields) < named:
            short[line] = names[len(fields) : named]
        elif any(fields[len(names) :]) or (
            len(fields) != usual
            and not (_length(fields) == named and (last_is_filled or len(fields) < usual))
        ):
            count = len(fields) - (usual - named) * (not fields[-1])
            hint = "; if every row starts with a row name, give that column a header"
            raise DataError(
                f"line {line} has {count} fields where the header has {named}"
                + hint * (line == rows[0].line and count == usual == named + 1)
            )
    columns = zip_longest(*(row.fields for row in rows), fillvalue="")
    cells = [pa.chunked_array([column], pa.string()) for column in columns]
    cells += [pa.chunked_array([[""] * len(rows)])] * (len(names) - len(cells))
    lines = np.array([row.line for row in rows])
    return from_columns(header, cells[: len(names)], lines, short=short, **about)


def from_columns(
    header: Header, cells: Sequence[pa.ChunkedArray], lines: np.ndarray, **about: Any
) -> Table:
    """Make a table of columns, less empty rows, and less empty columns that have no name."""
    columns = {
        name: column
        for name, given, column in zip(numbered(header.names), header.names, cells, strict=True)
        if given or not is_blank(column)
    }
    if not (columns and len(lines)):
        raise DataError(NO_ROWS)
    table = Table(columns, lines, **about)
    if header.skipped:
        listed = ", ".join(map(str, header.skipped))
        table = table.noted(f"title or heading left out: {table.unit} {listed}")
    return table.without(table.blank(columns))


def is_blank(cells: pa.ChunkedArray) -> bool:
    return pc.all(_empty(cells)).as_py()


def _empty(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(stripped(cells), "") if cells.type == pa.string() else cells.is_null()


def _filled(row: Row) -> int:
    return len(row.fields) - row.fields.count("")


def _length(fields: Sequence[str]) -> int:
    """Return the number of fields up to the last that is not empty."""
    return next((at for at in range(len(fields), 0, -1) if fields[at - 1]), 0)


def _is_data(row: Row) -> bool:
    """Say whether a row is mostly numbers, other than the 0, 1, 2, ... of unnamed columns."""
    numbers = [text for text in row.fields if _NUMBER.fullmatch(text)]
    counting = any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1))
    return len(numbers) > _filled(row) / 2 and not counting


def _is_heading(row: Row, header: Row, data: Sequence[Row]) -> bool:
    """Say whether a row has no number, and is a rule, names an index or has words above numbers."""
    if not any(
        text.strip("-") and name for text, name in zip(row.fields, header.fields, strict=False)
    ):
        return not count_numbers(row)
    columns = zip_longest(*(each.fields for each in data), fillvalue="")
    return not count_numbers(row) and any(
        not _VALUE.fullmatch(text)
        and sum(bool(_NUMBER.fullmatch(c)) for c in column) > len(data) / 2
        for text, column in zip(row.fields, columns, strict=False)
    )
