"""Turn a file or a data frame into a `Table`."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sdpkit.data._readers.arff import read_arff
from sdpkit.data._readers.delimited import read_delimited
from sdpkit.data._readers.table import (
    Header,
    Row,
    Table,
    count_numbers,
    find_header,
    first_rows,
    from_columns,
    from_rows,
    numbered,
)
from sdpkit.errors import DataError

UNREAD = {".xls", ".xlsb", ".ods", ".zip", ".gz", ".bz2", ".xz", ".rds", ".rdata", ".mat", ".json"}


def read_file(path: Path, encoding: str, sheet: str | int | None) -> Table:
    """Read a file by its extension. One that is not known is taken for separated text."""
    suffix = path.suffix.lower()
    if suffix in UNREAD:
        raise DataError(f"{suffix} files are not read; save it as CSV, ARFF, .xlsx or Parquet")
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(path, sheet)
    if suffix in (".parquet", ".pq"):
        try:
            frame = pd.read_parquet(path)
        except Exception as error:  # damage shows as errors of many types
            raise DataError(f"it is not a Parquet file, or is damaged ({_brief(error)})") from None
        return read_frame(frame)
    wrong = f"it is not {encoding} text; give its encoding, such as cp1252 or utf-16"
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise DataError(wrong) from None
    if "\0" in text:
        raise DataError(wrong)
    return read_arff(text) if suffix == ".arff" else read_delimited(text)


def read_frame(frame: pd.DataFrame) -> Table:
    """Read a frame. Its index is an identifier, unless it only counts the rows."""
    index = frame.index
    counts_rows = index.name is None and index.equals(pd.RangeIndex(len(index)))
    levels = [] if counts_rows else [index.get_level_values(at) for at in range(index.nlevels)]
    names = [*map(_header, frame.columns), *(_header(level.name) or "index" for level in levels)]
    columns = [*(column for _, column in frame.items()), *map(pd.Series, levels)]
    return from_columns(
        Header(names, 0),
        [pa.chunked_array(_cells(column)) for column in columns],
        np.arange(len(frame)) + 1,
        unit="row",
        identifiers=numbered(names)[frame.shape[1] :],
    )


def _header(name: Any) -> str:
    levels = map(_text, reversed(name) if isinstance(name, tuple) else [name])
    return next(filter(None, levels), "")


def _cells(column: pd.Series) -> list[pa.Array]:
    if column.dtype.kind == "f":
        cells = pa.array(column.to_numpy(float, na_value=np.nan), from_pandas=True)
    elif column.dtype.kind in "iub" and not isinstance(column.dtype, pd.SparseDtype):
        cells = pa.array(column)
    elif column.dtype == "str":
        cells = pa.array(column, pa.string())
    else:
        cells = pa.array([*map(_text, column)], pa.string())
    return getattr(cells, "chunks", [cells]) or [pa.array([], pa.string())]


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        # A fourth decimal keeps 1.234 from being taken for a thousand among decimal commas.
        return "" if value != value else re.sub(r"\.\d{3}$", r"\g<0>0", repr(float(value)))
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _read_workbook(path: Path, sheet: str | int | None) -> Table:
    import openpyxl

    try:
        # openpyxl warns of styles and extensions that it would not write back.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {each.title: each for each in book.worksheets}
            title = _choose(sheets, sheet)
            rows = list(_rows(sheets[title]))
    except DataError:
        raise
    except Exception as error:  # damage shows as errors of many types
        raise DataError(f"it is not an Excel workbook, or is damaged ({_brief(error)})") from None
    width = max((len(row.fields) for row in rows), default=0)
    rows = [Row(line, fields + [""] * (width - len(fields))) for line, fields in rows]
    header = find_header(first_rows(rows))
    table = from_rows(header, [row for row in rows if row.line > header.end], unit="row")
    return table.noted(f"sheet {title}") if len(sheets) > 1 else table


def _choose(sheets: dict[str, Any], sheet: str | int | None) -> str:
    if sheet is None:
        full = [title for title in sheets if _holds_data(first_rows(_rows(sheets[title])))]
        if len(full) > 1:
            raise DataError(f"the sheets {full} all hold data; choose one with the option sheet")
        return (full or list(sheets))[0]
    if str(sheet) in sheets:
        return str(sheet)
    if isinstance(sheet, int) and 0 <= sheet < len(sheets):
        return list(sheets)[sheet]
    raise DataError(f"it has no sheet {sheet!r}, only {list(sheets)}")


def _holds_data(head: list[Row]) -> bool:
    """Tell a table from an empty sheet, or from one of notes."""
    wide = [row for row in head if len(row.fields) - row.fields.count("") > 1]
    return sum(map(count_numbers, wide[1:])) > max(1, len(wide) / 2)


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record too small a size
    rows = (Row(line, [*map(_text, values)]) for line, values in enumerate(sheet.values, 1))
    return (row for row in rows if any(row.fields))


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
