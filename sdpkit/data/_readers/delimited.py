"""Text with commas, semicolons or tabs between its fields."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow

from sdpkit.data._readers.table import (
    Header,
    Row,
    Table,
    count_numbers,
    find_header,
    first_rows,
    from_columns,
    from_rows,
    is_blank,
)
from sdpkit.errors import DataError


def read_delimited(text: str) -> Table:
    marks = [mark for mark in "\t;," if mark in text] or [","]
    separator = max(marks, key=lambda mark: _fit(text, mark)) if marks[1:] else marks[0]
    header = find_header(first_rows(_rows(text, separator)))
    if len(header.names) < 2:
        raise DataError("its header has no comma, semicolon or tab between the column names")
    return read_regular(text, header, separator) or from_rows(
        header,
        [row for row in _rows(text, separator) if row.line > header.end],
        separator=separator,
    )


def read_regular(text: str, header: Header, separator: str) -> Table | None:
    """Read the data with Arrow, or return None unless every line is a row of the same length.

    Arrow is many times as fast as a Python loop, but it cannot say where a row started.
    """
    body = "".join(text.split("\n", header.end)[header.end :])
    if ' "' in body and re.search(f'(?m)(^|{separator}) +"', body):
        return None  # it would keep a quote that follows padding
    content = body.encode()
    try:
        cells = arrow.read_csv(
            pa.BufferReader(content),
            arrow.ReadOptions(use_threads=False, autogenerate_column_names=True),
            arrow.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow.ConvertOptions(
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
                column_types={f"f{at}": pa.string() for at in range(len(header.names))},
            ),
        ).columns
    except pa.ArrowInvalid:
        return None
    count = np.count_nonzero(np.frombuffer(content, np.uint8)[:-1] == ord("\n")) + 1
    lines, width = header.end + 1 + np.arange(count), len(header.names)
    if len(cells) < width or len(cells[0]) != len(lines) or not all(map(is_blank, cells[width:])):
        return None
    return from_columns(header, cells[:width], lines, separator=separator)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """Rate a separator by the numbers that it puts under a header, and then by the fields."""
    head: list[Row] = []
    with suppress(DataError):
        head = first_rows(_rows(text, separator))
        header = find_header(head)
        numbers = sum(count_numbers(row) for row in head if row.line > header.end)
        if len(header.names) > 1:
            return numbers, len(header.names)
    return 0, max((len(row.fields) for row in head), default=0)


def _rows(text: str, separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    pending: list[str] = []

    def lines() -> Iterator[str]:
        for match in re.finditer(r".*\n|.+", text):
            pending.append(match[0])
            yield match[0]

    line = 1
    try:
        for fields in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(pending) > 1:  # a stray quote would swallow the rows after it
                next(csv.reader(pending, delimiter=separator, skipinitialspace=True, strict=True))
            if any(fields := [*map(str.strip, fields)]):
                yield Row(line, fields)
            line += len(pending)
            pending.clear()
    except csv.Error as error:
        raise DataError(f"line {line} opens a quote that is not closed ({error})") from None
