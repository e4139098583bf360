"""Tables in text: separated values, and Weka's ARFF."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from sdpkit.data._readers import table
from sdpkit.data._readers.table import Header, Row, Table, check_size, find_header, first_rows
from sdpkit.errors import DataError

NOMINAL = "nominal, so its values are no amounts"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(numeric|real|integer|string|date|{{.*)"
)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[,{{}}]|[^\s,{{}}%]+")
_PLAIN = re.compile(r"[^\s'\"%{}]+")


def read_separated(lines: list[str]) -> Table:
    """Read text with commas, semicolons or tabs between its fields."""
    usual = csv.field_size_limit(table.LIMITS["bytes"])
    try:
        marks = [mark for mark in "\t;," if any(mark in line for line in lines[:200])] or [","]
        separator = max(marks, key=lambda mark: _fit(lines, mark)) if marks[1:] else marks[0]
        header = find_header(first_rows(_rows(lines, separator)))
        if len(header.names) < 2:
            raise DataError("its header has no comma, semicolon or tab between the column names")
        check_size(len(lines) - header.end, len(header.names))
        return table.from_rows(header, _rows(lines, separator), separator=separator)
    finally:
        csv.field_size_limit(usual)


def _fit(lines: list[str], separator: str) -> tuple[int, int]:
    """Rate a separator by the numbers that it puts under a header, and then by the fields."""
    head: table.Head = []
    with suppress(DataError):
        names, end, _ = find_header(head := first_rows(_rows(lines, separator)))
        if len(names) > 1:
            return sum(table.count_numbers(row) for line, row in head if line > end), len(names)
    return 0, max([lines[0].count(separator), *(len(row) for _, row in head)])


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    rest, line = iter(lines), 1
    for text in rest:
        row, used = text.replace(separator, "\0"), 1
        if '"' in text:
            reader = csv.reader(chain([text], rest), delimiter=separator, skipinitialspace=True)
            row, used = "\0".join(next(reader)), reader.line_num
        try:
            if used > 1:  # a stray quote would swallow the rows after it
                next(csv.reader(lines[line - 1 : line - 1 + used], reader.dialect, strict=True))
        except csv.Error as error:
            raise DataError(f"line {line} opens a quote that is not closed ({error})") from None
        if row.strip(table.BLANK):
            yield line, row
        line += used


def read_arff(lines: list[str]) -> Table:
    """Read ARFF. scipy's reader has no strings or sparse rows, and drops surplus fields."""
    names, omitted, marks = [], [], []
    for line, text in enumerate(map(str.strip, lines), 1):
        if re.match(r"(?i)@data\b", text):
            break
        if not text.lower().startswith("@attribute"):
            continue
        if not (match := _ATTRIBUTE.match(text)):
            raise DataError(f"line {line} is no numeric, nominal, string or date attribute")
        kind = match[2].lower()
        values = _fields([token for token in _tokens(match[2]) if token not in "{}"], 0)
        names.append(_unquote(match[1]))
        omitted.append(values[0] if kind[0] == "{" else "" if kind in ("string", "date") else "0")
        marks.append("identifier" if kind == "date" else NOMINAL * (len(values) > 2))
        check_size(columns=len(names))
    else:
        raise DataError("it has no @data line, so it has no data rows")
    if not names:
        raise DataError("it has no @attribute line")
    check_size(len(lines) - line, len(names))
    marked = {name: why for name, why in zip(table.numbered(names), marks, strict=True) if why}
    weighted: list[int] = []
    rows = _instances(lines, line, omitted, weighted)
    read = table.from_rows(Header(names), rows, separator=",", marked=marked)
    return read.noted(f"row weights ignored: {len(weighted)}") if weighted else read


def _instances(
    lines: list[str], end: int, omitted: list[str], weighted: list[int]
) -> Iterator[Row]:
    """Yield the rows after line `end`, and add those that end in a weight to `weighted`."""
    for line, text in enumerate(map(str.strip, lines[end:]), end + 1):
        if _PLAIN.fullmatch(text):
            yield line, text.replace(",", "\0")
        elif tokens := _tokens(text):
            if tokens[3:] and (tokens[-3], tokens[-1]) == ("{", "}"):
                tokens = tokens[: -4 if tokens[-4] == "," else -3] or [","]
                weighted.append(line)
            sparse = tokens[0] == "{"
            fields = _sparse(tokens, omitted, line) if sparse else _fields(tokens, len(omitted))
            yield line, "\0".join(fields)


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), token[1:-1]).strip()


def _fields(tokens: list[str], width: int) -> list[str]:
    """Return a row's values. Spaces separate them too, where commas alone give too few."""
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(_unquote(token))
    spaced = [value for group in groups for value in group or [""]]
    return spaced if len(groups) == 1 or len(spaced) == width else [*map(" ".join, groups)]


def _sparse(tokens: list[str], omitted: list[str], line: int) -> list[str]:
    items = [token for token in tokens[1:-1] if token != ","]
    given = dict(zip(items[::2], items[1::2], strict=False))
    known = all(re.fullmatch("[0-9]{1,9}", at) and int(at) < len(omitted) for at in given)
    if tokens[-1] != "}" or 2 * len(given) != len(items) or not known:
        raise DataError(f"line {line} is not a sparse row of {len(omitted)} attributes")
    fields = list(omitted)
    for at, value in given.items():
        fields[int(at)] = _unquote(value)
    return fields
