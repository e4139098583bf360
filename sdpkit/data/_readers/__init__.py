"""Turn a file or a data frame into a `Table`."""

import bz2
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from sdpkit.data._readers import table
from sdpkit.data._readers.table import Header, Row, Table, check_size, find_header, first_rows
from sdpkit.data._readers.text import read_arff, read_separated
from sdpkit.errors import DataError

UNSAVED = "#UNSAVED!"  # stands for a formula whose value the workbook does not hold
_UNREAD = r"\.(xlsb?|ods|rds|rda|rdata|mat|jsonl?|pkl|pickle|feather|sav|dta|zst|7z|rar|tar|tgz)"
_STRICT = rb"purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument)/"
# A cell with a formula, and with no value or, from a program that does not calculate, with 0.
_FORMULA = (
    rb'<(\w+:|)c( r="\w+"|)(?![^>]*t="str")[^>]*><\1f\b[^>]*(/>|>[^<]*</\1f>)'
    rb"(<\1v ?/>|<\1v>%s</\1v>)?</\1c>"
)


def unpacked(path: Path) -> Path:
    """Return a path less the extension of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def read_file(path: Path, encoding: str, sheet: str | int | None) -> Table:
    """Read a file by its extension. One that is not known is taken for separated text."""
    suffix = unpacked(path).suffix.lower()
    if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
        return _read_parquet(path)
    opener = _OPENERS.get(path.suffix.lower())
    with _damage("a whole file of its kind"), opener(path) if opener else path.open("rb") as file:
        content = _limited(file, b"\n", b"\r")
        suffix = Path(file.name).suffix.lower() if opener is _only_member else suffix
    if re.fullmatch(_UNREAD, suffix):
        raise DataError(f"{suffix} files are not read; save it as CSV, ARFF, .xlsx or Parquet")
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(content, sheet)
    try:
        lines = io.TextIOWrapper(io.BytesIO(content), encoding).readlines() or [""]
    except UnicodeError:
        lines = ["\0"]
    if any("\0" in line for line in lines):
        raise DataError(f"it is not {encoding} text; give its encoding, such as cp1252 or utf-16")
    lines[0] = lines[0].removeprefix("\ufeff")
    return read_arff(lines) if suffix == ".arff" else read_separated(lines)


def _limited(file: IO[bytes], *row_marks: bytes) -> bytes:
    """Read a file, after a pass that checks its size and keeps none of it."""
    rows = -1
    while chunk := file.read(1 << 22):
        check_size(rows := rows + max(map(chunk.count, row_marks)), bytes=file.tell())
    file.seek(0)
    return file.read()


def _only_member(path: Path) -> IO[bytes]:
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
        if len(names) != 1:
            raise DataError(f"it holds {len(names)} files; unpack it, and give one or the folder")
        return archive.open(names[0])


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_OPENERS[".zip"] = _only_member


@contextmanager
def _damage(kind: str) -> Iterator[None]:
    try:
        yield
    except (DataError, PermissionError, MemoryError):
        raise
    except Exception as error:  # damage shows as errors of many types
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DataError(f"it is not {kind}, or is damaged ({cause})") from None


def _read_parquet(path: Path) -> Table:
    from pyarrow.dataset import dataset

    with _damage("a Parquet file"):
        check_size((parts := dataset(path)).count_rows(), len(parts.schema))
        return read_frame(pd.read_parquet(path))


def read_frame(frame: pd.DataFrame) -> Table:
    """Read a frame. Its index is an identifier, unless it only counts the rows."""
    check_size(*frame.shape)
    index, columns = frame.index, [*frame.reset_index(drop=True).items()]
    if index.name is not None or not index.equals(pd.RangeIndex(len(index))):
        levels = map(index.get_level_values, range(index.nlevels))
        columns += [(_header(level.name) or "index", pd.Series(level)) for level in levels]
    names = table.numbered(headers := [_header(name) for name, _ in columns])
    cells = pd.DataFrame({name: _cells(c) for name, (_, c) in zip(names, columns, strict=True)})
    marked = dict.fromkeys(names[frame.shape[1] :], "identifier")
    return table.trimmed(Table(cells.set_axis(cells.index + 1), "row", "", marked), Header(headers))


def _header(name: Any) -> str:
    return next(filter(None, map(_text, reversed(name) if isinstance(name, tuple) else [name])), "")


def _cells(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "fiub" and not isinstance(column.dtype, pd.SparseDtype):
        return column.astype(float) if column.dtype.kind == "f" else column
    if column.dtype == "str":
        return column.fillna("").str.strip()
    return pd.Series([*map(_text, column)], dtype="str")


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        # A fourth decimal keeps 1.234 from being taken for a thousand among decimal commas.
        return "" if value != value else re.sub(r"\.\d{3}$", r"\g<0>0", repr(float(value)))
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _read_workbook(content: bytes, sheet: str | int | None) -> Table:
    import openpyxl

    # openpyxl warns of styles and extensions that it would not write back.
    with _damage("an Excel workbook"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(_mended(content), read_only=True, data_only=True)
        sheets = {each.title: each for each in book.worksheets}
        filled = list(_filled(sheets[title := _choose(sheets, sheet)]))
    used = sorted({at for _, cells in filled for at in cells})  # a stray cell may lie far away
    check_size(len(filled), len(used))

    def rows() -> Iterator[Row]:
        return ((line, "\0".join(cells.get(at, "") for at in used)) for line, cells in filled)

    read = table.from_rows(find_header(first_rows(rows())), rows(), unit="row")
    return read.noted(f"sheet {title}") if len(sheets) > 1 else read


def _mended(content: bytes) -> IO[bytes]:
    """Check a workbook's size, mark its `UNSAVED` cells, and give Strict OOXML the usual names."""
    mended = io.BytesIO()
    with ZipFile(io.BytesIO(content)) as book, ZipFile(mended, "w") as copy:
        check_size(bytes=sum(part.file_size for part in book.infolist()))
        for name in book.namelist():
            with book.open(name) as part:
                xml = _limited(part, b"<row", b":row ")
            xml = re.sub(_STRICT, rb"schemas.openxmlformats.org/\1/2006/", xml)
            if re.search(rb"</(\w+:)?f>", xml):
                values = len(set(re.findall(rb"f><(?:\w+:)?v>([^<]+)", xml)) - {b"0"})
                zero = b"0?" if not values and b"fullCalc" in book.read("xl/workbook.xml") else b""
                error = rb'<\1c\2 t="e"><\1v>%s</\1v></\1c>' % UNSAVED.encode()
                xml = re.sub(_FORMULA % zero, error, xml)
            copy.writestr(name, xml)
    return mended


def _choose(sheets: dict[str, Any], sheet: str | int | None) -> str:
    if sheet is None:
        full = [title for title in sheets if _holds_data(sheets[title])]
        if len(full) > 1:
            raise DataError(f"the sheets {full} all hold data; choose one with the option sheet")
        return (full or list(sheets))[0]
    if str(sheet) in sheets:
        return str(sheet)
    if isinstance(sheet, int) and 0 <= sheet < len(sheets):
        return list(sheets)[sheet]
    raise DataError(f"it has no sheet {sheet!r}, only {list(sheets)}")


def _holds_data(sheet: Any) -> bool:
    """Tell a table from an empty sheet, or from one of notes."""
    head = first_rows((line, "\0".join(cells.values())) for line, cells in _filled(sheet))
    wide = [row for _, row in head if len(row) > 1]
    return sum(map(table.count_numbers, wide[1:])) > max(1, len(wide) / 2)


def _filled(sheet: Any) -> Iterator[tuple[int, dict[int, str]]]:
    """Yield the rows that are not empty, with their texts by column."""
    sheet.reset_dimensions()  # some programs record too small a size
    for line, values in enumerate(sheet.values, 1):
        check_size(rows=line - 1)
        if cells := {at: s for at, v in enumerate(values) if v is not None and (s := _text(v))}:
            yield line, cells
