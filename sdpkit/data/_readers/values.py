"""Read cells as numbers, however a program or a locale has written them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sdpkit.data._readers.table import Table, stripped
from sdpkit.errors import DataError

NUMBER, WORD, UNCLEAR = 0, 1, 2  # a missing value counts as a NUMBER
OTHER = {".": ",", ",": "."}


class Numbers(NamedTuple):
    """Columns side by side: their values, which are NaN where a cell has none, and cells' kinds."""

    names: list[str]
    values: np.ndarray
    kinds: np.ndarray

    def without(self, rows: np.ndarray) -> "Numbers":
        if not rows.any():
            return self
        return Numbers(self.names, self.values[:, ~rows], self.kinds[:, ~rows])


def read_numbers(
    table: Table, names: list[str], missing: Sequence[str], decimal: str | None
) -> Numbers:
    """Read the named columns. `values` and `kinds` have one row for each of them."""
    values = np.full((len(names), len(table.lines)), np.nan)
    kinds, marks = np.zeros(values.shape, np.int8), pa.array(missing, pa.string())
    columns = [table.columns[name] for name in names]
    odd = [at for at, cells in enumerate(columns) if not _cast(cells, marks, values[at])]
    if decimal == "," or (
        decimal is None and _may_be_local(table, [names[i] for i in odd], values)
    ):
        odd = [at for at, cells in enumerate(columns) if cells.type == pa.string()]
    if odd:
        cells = [columns[at] for at in odd]
        values[odd], kinds[odd] = _spelt(cells, marks, decimal, table.separator)
    for mark in missing:
        if (number := as_number(mark)) is not None and number == number:
            values[values == number] = np.nan
    return Numbers(names, values, kinds)


def as_number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def is_text(table: Table, numbers: Numbers, at: int) -> bool:
    """Say whether a column is one of text, and not a metric with words in some cells."""
    words = numbers.kinds[at] == WORD
    if not words.any():
        return False
    figures = numbers.values[at][~words & ~np.isnan(numbers.values[at])]
    if len(figures) >= words.sum():
        return False
    # A few marks for "undefined" can outnumber a metric's values.
    marks = pc.unique(table.text(numbers.names[at]).filter(words)) if len(figures) else []
    return not 0 < len(marks) < min(4, len(np.unique(figures)))


def refuse_unread(table: Table, numbers: Numbers, metrics: list[int]) -> None:
    """Refuse the first cell of a metric that is not a finite number or a missing value."""
    faulty = (numbers.kinds != NUMBER) | np.isinf(numbers.values)
    for at in filter(faulty.any(axis=1).__getitem__, metrics):
        name, row = numbers.names[at], int(faulty[at].argmax())
        problem = {
            NUMBER: "an infinite value",
            WORD: "which is not a number",
        }.get(numbers.kinds[at, row])
        found = f"the column {name!r} holds {table.text(name)[row].as_py()!r} in {table.where(row)}"
        if problem:
            raise DataError(
                f"{found}, {problem}; list it under the option na_values if it means missing, "
                "or the column under drop"
            )
        raise DataError(
            f"{found}, whose mark may divide decimals or thousands; set the option decimal "
            "to ',' or '.'"
        )


def _cast(cells: pa.ChunkedArray, missing: pa.Array, out: np.ndarray) -> bool:
    """Fill `out` if the cells are plain numbers, perhaps padded or missing, as most are."""
    for tidy in (lambda some: some, lambda some: _blanked(stripped(some), missing)):
        with suppress(pa.ArrowInvalid):
            if len(cells) > 5000:  # a cast is slow to fail
                tidy(cells[:20]).cast(pa.float64(), safe=False)
            out[:] = tidy(cells).cast(pa.float64(), safe=False).to_numpy()
            return True
    return False


def _blanked(text: pa.Array, missing: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(text, missing), None, text)


def _may_be_local(table: Table, odd: list[str], values: np.ndarray) -> bool:
    """Say whether a point that was read as a decimal one might divide thousands."""
    if table.separator == ",":
        return False
    if any(pc.any(pc.match_substring(table.columns[name], ",")).as_py() for name in odd):
        return True
    return not any(((row > 0) & (row < 1)).any() for row in values)


def _spelt(
    columns: list[pa.ChunkedArray], missing: pa.Array, decimal: str | None, separator: str
) -> tuple[np.ndarray, np.ndarray]:
    """Read columns that hold words, truth values, per cents or local marks."""
    chunks = [chunk for column in columns for chunk in column.chunks]
    coded = pa.concat_arrays(chunks).dictionary_encode()
    cell = coded.indices.fill_null(len(coded.dictionary)).to_numpy().reshape(len(columns), -1)
    text = stripped(pa.concat_arrays([coded.dictionary, pa.array([""])]))
    values, kinds = np.full(len(text), np.nan), np.full(len(text), WORD, np.int8)
    kinds[_mask(pc.is_in(text, missing))] = NUMBER
    # Names are passed over at once, as there can be very many of them.
    near = np.flatnonzero(
        _matches(text, r"(b?')?([-+−.,\d].*|true|false|nan|inf.*)'?") & (kinds > 0)
    )
    text = pc.utf8_lower(text.take(near))
    percent = np.zeros(len(values), bool)
    percent[near] = _mask(pc.ends_with(text, "%"))
    if not (plain := _matches(text, r"[-+.,\de]+")).all():
        text = pc.replace_with_mask(text, ~plain, _plain(text.filter(~plain)))
    point, comma = (_matches(text, _pattern(mark)) for mark in ".,")
    has_point, has_comma = (_mask(pc.match_substring(text, mark)) for mark in ".,")
    either = point & comma & (has_point | has_comma)  # as 1.234 and 1,234 are
    sure = {mark for mark, only in {".": point & ~comma, ",": comma & ~point}.items() if only.any()}
    if decimal is None and separator == ",":
        by_comma, unclear = comma & ~point, has_comma
    elif mark := decimal or (len(sure) == 1 and min(sure)):
        by_comma, unclear = comma & (~point | (mark == ",")), np.zeros_like(either)
    else:
        by_comma, unclear = comma & (~point | has_comma), either
    for mark, chosen in {",": by_comma, ".": point & ~by_comma}.items():
        digits = pc.replace_substring(text.filter(chosen), OTHER[mark], "")
        values[near[chosen]] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
        kinds[near[chosen]] = np.where(unclear[chosen], UNCLEAR, NUMBER)
    special = _matches(text, r"[-+]?(nan|inf|infinity)")
    values[near[special]], kinds[near[special]] = text.filter(special).cast(pa.float64()), NUMBER
    values, kinds, percent = (
        np.where(percent, values / 100, values)[cell],
        kinds[cell],
        percent[cell],
    )
    if not sure and separator != ",":  # thousands are likely only beside plain hundreds
        kinds[(kinds == UNCLEAR) & ~((kinds == NUMBER) & (values >= 100)).any(axis=1)[:, None]] = 0
    if percent.any():  # among other numbers, a per cent may or may not be on their scale
        kinds[percent & (~percent & (np.abs(values) > 0)).any(axis=1)[:, None]] = WORD
    return values, kinds


def _plain(text: pa.Array) -> pa.Array:
    for pattern, replacement in {
        r"^b?'(.*)'$": r"\1",
        r"^true$": "1",
        r"^false$": "0",
        r"^−": "-",
        r"\p{Zs}?%$": "",
        r"[\p{Zs}'\x{2019}](\d{3})\b": r"\1",
    }.items():
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def _pattern(mark: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{OTHER[mark]}]\d{{3}})+"
    return rf"[-+]?(({whole})([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"


def _matches(text: pa.Array, pattern: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(text, f"(?i)^(?:{pattern})$"))


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)
