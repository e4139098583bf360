"""Find the label, by name and never by position, and read which modules are defective."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from sdpkit.data._columns import BUG, COUNT, LABELS, SECOND_LABELS, says
from sdpkit.data._readers.table import Table, listed
from sdpkit.data._readers.values import as_number, read_numbers
from sdpkit.errors import DataError

UNLABELLED = -1
_DEFECTIVE = re.compile(rf"true|yes|y|{BUG}")
_CLEAN = re.compile(rf"false|no|n|clean|(not|non|no)[-_ ]?({BUG})|({BUG})[-_ ]?free")


def find_label(
    table: Table, label: str | None, derived: list[str], positive: list[str], missing: list[str]
) -> tuple[str, np.ndarray]:
    """Return the label column's name and its values: 1, 0, or `UNLABELLED` where it is blank."""
    names = [label] if label is not None else [name for name in derived if says(LABELS, name)]
    if not (names := names or [name for name in derived if says(SECOND_LABELS, name)]):
        likely = sorted(derived, key=lambda name: not says(f"({BUG}).*|.*(fix|{COUNT}).*", name))
        likely += [c for c in table.cells if c not in derived and table.cells[c].nunique() == 2]
        hint = f", perhaps {listed(map(repr, likely), 8)}" * bool(likely)
        raise DataError(
            f"no column is named like a label; name one with the option label{hint}; "
            "if the bugs are in another file, give that with the option labels"
        )
    choose = "choose one with the option label"
    try:
        readings = {name: _read(table, name, positive, missing) for name in names}
    except DataError as error:
        if len(names) == 1:
            raise
        raise DataError(f"the columns {names} may each be the label; {choose} ({error})") from None
    y = readings[names[0]][0]
    if (differ := np.any([other != y for other, _ in readings.values()], axis=0)).any():
        raise DataError(
            f"the columns {names} disagree on what is defective, "
            f"first in {table.where(differ.argmax())}; {choose}"
        )
    flag = min(names, key=lambda name: (readings[name][1], says(f".*({COUNT}).*|.*s", name), name))
    return flag, y


def find_counts(table: Table, label: str, derived: list[str], y: np.ndarray) -> np.ndarray:
    """Return the numbers of defects, if the label or a column that agrees with it holds them."""
    counting = f"{LABELS}|{SECOND_LABELS}|.*({COUNT}|bugs|defects|faults)"
    for name in dict.fromkeys([label, *(name for name in derived if says(counting, name))]):
        counts = np.where(y == UNLABELLED, y, np.nan_to_num(read_numbers(table, [name]).values[0]))
        if counts.max() > 1 and np.array_equal(np.sign(counts), y) and not (counts % 1).any():
            return counts
    return y.astype(float)


def defective_class(classes: Iterable[Any]) -> Any:
    """Return which of a label's two values means defective, or raise a `DataError`."""
    values = {_value(str(each)): each for each in classes}
    with suppress(DataError):
        if len(found := _defective("", set(values))) == 1:
            return values[found.pop()]
    raise DataError(
        f"Cannot tell which of the labels {_listed(set(values))} means defective. "
        "Give 1 for a defective module and 0 for a clean one."
    )


def chance(hits: int, defective: int, clean: int) -> float:
    """Return the chance that `hits` rows drawn at random are all defective."""
    return math.prod((defective - n) / (defective + clean - n) for n in range(hits))


def _read(
    table: Table, name: str, positive: Sequence[str], missing: Sequence[str]
) -> tuple[np.ndarray, bool]:
    """Return a column's labels, and whether it holds counts above 1."""
    codes, texts = pd.factorize(table.text(name))
    blank, cells = set(map(_value, missing)), [*map(_value, texts)]
    values = set(cells) - blank
    defective = _chosen(name, values, positive) if positive else _defective(name, values)
    labels = np.array([UNLABELLED if cell in blank else cell in defective for cell in cells], int)
    return labels[codes], any(isinstance(value, float) and value > 1 for value in values)


def _value(text: str) -> str | float:
    text = re.sub(r"""^b?(['"])(.*)\1$""", r"\2", text).strip().lower()
    number = as_number(text)
    return number if number is not None and np.isfinite(number) else text


def _defective(name: str, values: set[str | float]) -> set[str | float]:
    numbers = {value for value in values if isinstance(value, float)}
    words = {value for value in values if isinstance(value, str)}
    is_count = all(number >= 0 and number % 1 == 0 for number in numbers) and (
        # With no 0 they may be codes, unless the name says that defects are counted.
        0 in numbers or (max(numbers, default=0) > 2 and says(f".*({BUG}|post).*", name))
    )
    unknown = {word for word in words if not (_DEFECTIVE.fullmatch(word) or _CLEAN.fullmatch(word))}
    if unknown or not (is_count or numbers <= {-1, 1}):
        raise DataError(
            f"cannot tell which of {_listed(values, unknown)} in the label {name!r} mean "
            "defective; name them with the option positive, or a mark for no label with na_values"
        )
    return {*filter(_DEFECTIVE.fullmatch, words), *(number for number in numbers if number > 0)}


def _chosen(name: str, values: set[str | float], positive: Sequence[str]) -> set[str | float]:
    chosen = {_value(text) for text in positive}
    if len(values) > 1 and not chosen & values:
        raise DataError(
            f"the label {name!r} holds {_listed(values)}, and none of them is among the "
            f"positive values {_listed(chosen)}"
        )
    numbers = {value for value in values if isinstance(value, float)}
    lowest = min(numbers & chosen, default=0)
    if 0 in numbers and lowest > 0 and any(number > lowest for number in numbers - chosen):
        raise DataError(
            f"the label {name!r} holds the counts {_listed(values)}, of which positive would "
            "call a higher one clean; leave that option out, or list every defective value"
        )
    return chosen


def _listed(values: set[str | float], first: set[str] | None = None) -> str:
    ordered = sorted(values, key=lambda v: (v not in (first or ()), isinstance(v, str), v))
    return listed((repr(v) if isinstance(v, str) else f"{v:g}" for v in ordered), 6)
