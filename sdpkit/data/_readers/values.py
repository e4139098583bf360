"""Read cells as numbers, however a program or a locale has written them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from sdpkit.data._readers.table import Table
from sdpkit.errors import DataError

MISSING = ["", "?", "NA", "NaN"]
NUMBER, WORD, UNCLEAR = 0, 1, 2  # a missing value counts as a NUMBER
_OTHER = {".": ",", ",": "."}
_SPELLINGS = {
    r"^b?'(.*)'$": r"\1",
    r"^true$": "1",
    r"^false$": "0",
    r"^−": "-",
    "[ \xa0\u2009\u202f]?%$": "",
    "[ \xa0\u2009\u202f'\u2019]([0-9]{3})\\b": r"\1",
}


class Numbers(NamedTuple):
    """Columns side by side: their values, which are NaN where a cell has none, and cells' kinds."""

    names: list[str]
    values: np.ndarray
    kinds: np.ndarray

    def without(self, rows: np.ndarray) -> "Numbers":
        kept = ~rows if rows.any() else slice(None)
        return Numbers(self.names, self.values[:, kept], self.kinds[:, kept])


def read_numbers(
    table: Table, names: list[str], missing: Sequence[str] = MISSING, decimal: str | None = None
) -> Numbers:
    """Read the named columns. `values` and `kinds` have one row for each of them."""
    columns, odd = [table.cells[name] for name in names], []
    values = np.full((len(names), len(table.cells)), np.nan)
    kinds, percent = np.zeros(values.shape, np.int8), np.zeros(values.shape, bool)
    for at, cells in enumerate(columns):
        try:
            values[at] = _floats(cells)
        except ValueError:
            odd.append(at)
    # A point may divide thousands, unless it is seen in a fraction and no number has a comma.
    commas = (columns[at].str.contains(r"^[-\d.]+,\d").any() for at in odd)
    is_open = decimal is None and table.separator != ","
    if decimal == "," or (is_open and (any(commas) or not ((values > 0) & (values < 1)).any())):
        odd = [at for at, cells in enumerate(columns) if cells.dtype == "str"]
    if odd:
        codes, texts = pd.factorize(pd.concat([columns[at] for at in odd], ignore_index=True))
        *read, sure = _spelt(texts, missing, decimal, table.separator)
        values[odd], kinds[odd], percent[odd] = (a[codes].reshape(len(odd), -1) for a in read)
        if not sure and table.separator != ",":  # thousands are likely only beside plain hundreds
            hundreds = ((kinds == NUMBER) & (values >= 100)).any(axis=1, keepdims=True)
            kinds[(kinds == UNCLEAR) & ~hundreds] = NUMBER
    if percent.any():  # among other numbers, a per cent may or may not be on their scale
        kinds[percent & (~percent & (np.abs(values) > 0)).any(axis=1, keepdims=True)] = WORD
    for number in {as_number(mark) for mark in missing if mark not in MISSING} - {None}:
        values[values == number] = np.nan
    return Numbers(names, values, kinds)


def as_number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def is_text(table: Table, numbers: Numbers, at: int) -> bool:
    """Say whether a column is one of text, and not a metric with words in some cells."""
    if not (words := numbers.kinds[at] == WORD).any():
        return False
    figures = numbers.values[at][~words & ~np.isnan(numbers.values[at])]
    # A few marks for "undefined" can outnumber a metric's values.
    marks = table.text(numbers.names[at])[words].nunique()
    return len(figures) < words.sum() and marks >= min(4, len(np.unique(figures)))


def refuse_unread(table: Table, numbers: Numbers, metrics: list[int]) -> None:
    """Refuse the first cell of a metric that is not a finite number or a missing value."""
    faulty = (numbers.kinds != NUMBER) | np.isinf(numbers.values)
    remedy = "list it under the option na_values if it means missing, or the column under drop"
    for at in filter(faulty.any(axis=1).__getitem__, metrics):
        name, row = numbers.names[at], int(faulty[at].argmax())
        problem = {
            NUMBER: f"an infinite value; {remedy}",
            WORD: f"which is not a number; {remedy}",
            UNCLEAR: "whose mark may divide decimals or thousands; set the option decimal",
        }[numbers.kinds[at, row]]
        text = table.text(name).iloc[row]
        raise DataError(f"the column {name!r} holds {text!r} in {table.where(row)}, {problem}")


def _spelt(
    given: pd.Index, missing: Sequence[str], decimal: str | None, separator: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """Return each text's value and kind, whether it is a per cent, and if any shows the mark."""
    values, kinds = np.full(len(given), np.nan), np.where(given.isin(missing), NUMBER, WORD)
    # Names are passed over at once, as there can be very many of them.
    numeric = given.str.fullmatch(r"(b?')?([-+−.,\d].*|true|false|nan|inf.*)'?", case=False)
    if not len(near := np.flatnonzero(numeric & (kinds == WORD))):
        return values, kinds, numeric & False, False
    text, percent = given[near].str.lower(), given.str.endswith("%")
    for pattern, usual in _SPELLINGS.items() if text.str.contains(r"[^-+.,\de]").any() else ():
        text = text.str.replace(pattern, usual, regex=True)
    point, comma = (text.str.fullmatch(_pattern(mark)) for mark in ".,")
    with_comma = text.str.contains(",", regex=False)
    either = point & comma & text.str.contains("[.,]")  # as 1.234 and 1,234 are
    sure = "." * bool((point & ~comma).any()) + "," * bool((comma & ~point).any())
    if decimal is None and separator == ",":
        by_comma, unclear = comma & ~point, with_comma
    elif mark := decimal or (len(sure) == 1 and sure):
        by_comma, unclear = comma & (~point | (mark == ",")), np.zeros_like(either)
    else:
        by_comma, unclear = comma & (~point | with_comma), either
    special = text.str.fullmatch("[-+]?(?:nan|inf|infinity)")
    for mark, chosen in {",": by_comma, ".": (point & ~by_comma) | special}.items():
        digits = text[chosen].str.replace(_OTHER[mark], "").str.replace(",", ".")
        values[near[chosen]] = _floats(digits)
        kinds[near[chosen]] = np.where(unclear[chosen], UNCLEAR, NUMBER)
    return np.where(percent, values / 100, values), kinds, percent & (kinds != WORD), bool(sure)


def _floats(cells: pd.Series | pd.Index) -> np.ndarray:
    """Read plain numbers, and raise a `ValueError` for any other text."""
    if cells.dtype != "str":
        return cells.to_numpy(float, na_value=np.nan)
    if len(cells) > 5000:  # a cast is slow to fail
        pa.array(cells.array[:20]).cast("float64")
    return np.asarray(pa.array(cells.array).cast("float64"))


def _pattern(mark: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]}][0-9]{{3}})+"
    return rf"[-+]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[-+]?[0-9]+)?"
