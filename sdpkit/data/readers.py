"""Turn a CSV or ARFF file into a frame of cells, with no meaning given to any column yet."""

import csv
import io
from pathlib import Path

import pandas as pd

from sdpkit.errors import DataError


def read_table(path: Path) -> pd.DataFrame:
    """Read a UTF-8 file: ARFF by its extension, else text with commas, semicolons or tabs."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DataError("it is not text in the UTF-8 encoding; save it as CSV in UTF-8") from None
    table = _read_arff(text) if path.suffix.lower() == ".arff" else _read_csv(text)
    if table.empty:
        raise DataError("it has no data rows")
    return table


def _read_csv(text: str) -> pd.DataFrame:
    separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            if not any(map(str.strip, row)):
                continue
            if rows and len(row) != len(rows[0]):
                raise csv.Error(f"{len(row)} fields where the header has {len(rows[0])}")
            rows.append(row)
    except csv.Error as error:
        raise DataError(f"line {reader.line_num}: {error}") from None
    header = [name.strip() for name in rows[0]] if rows else []
    return pd.DataFrame(rows[1:], columns=header, dtype=object)


def _read_arff(text: str) -> pd.DataFrame:
    from scipy.io import arff

    try:
        table = pd.DataFrame(arff.loadarff(io.StringIO(text))[0])
    except (arff.ArffError, ValueError, IndexError, NotImplementedError, StopIteration) as error:
        raise DataError(f"it is not dense ARFF with numeric and nominal data ({error})") from None
    for number, line in enumerate(text.splitlines(), 1):  # scipy drops extra fields unasked
        if line.count(",") >= table.shape[1] and not line.lstrip().startswith(("@", "%")):
            raise DataError(f"line {number}: more fields than the {table.shape[1]} attributes")
    for name in table.select_dtypes(object):
        table[name] = table[name].str.decode("utf-8")
    return table
