"""What a column's name says: that it may be the label, or that it must stay out of a model."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sdpkit.data._readers.table import Table, unnumbered

IDENTIFIER, DERIVED, TEXT = "identifier", "derived from the defects", "text"
BUG = "bugs|buggy|bug|defective|defects|defect|faulty|faults|fault"
COUNT = "counts?|number|num|of"

# These match a name's words run together, so that case and punctuation do not matter.
LABELS = re.compile(
    rf"(is|has|{COUNT})*({BUG})(is|has|{COUNT})*|realbug|post|problems|label|target|class"
)
SECOND_LABELS = re.compile(
    rf"(is|has|contains|total|n|nb|nr|noof|postrelease|post|{COUNT})*({BUG})"
    rf"(label|flag|prone|proneness|inducing|cnt|total|{COUNT})*|errorcount|classlabel"
)
_DERIVED = re.compile(
    r"pre|(pre|post)release|error(count|density|reportin.*)"
    r"|(class|target|true|binary|encoded)label"
    r"|(label|target|class)(encoded|enc|binary|bin|x|y)"
)
_EARLIER = re.compile(r"until|prior|prev(ious)?(ly)?|past|before|recent(ly)?|earlier|histor\w+")
_LATER = {"next", "after", "post", "future", "later"}
_IDENTIFIERS = re.compile(
    r"|index|name|version|release|(end|start|begin)?(line|column)|level0|indexlevel\d+|unnamed.*"
    r"|module|filename|classname|hash|sha|uuid|timestamp|idx|(version|release)(no|nr|number)"
    r"|(end)?(lineno|coloffset)|line(start|end)"
    r"|(transaction|commit|module|file|class|project|change|author|release)(id|date|hash)"
)
_ROW_NUMBERS = re.compile(
    r"X(\.\d+)?|\.\.\.\d+|(?i:no|nr|row\w*|file|commit|record|revision|id_\w+"
    r"|(s|sr|sl|serial|file|module|class|commit|record)[\W_]*(no|nr|number|index|idx))\.?"
)
_TIMES = re.compile("changed|modified|created|updated|committed|date|time|year")
# Years, a spreadsheet's days, YYYYMMDD, and Unix seconds and milliseconds, for 1980 to 2099.
_DATES = [(1980, 2099), (29221, 73050), (19800101, 20991231), (3e8, 4.1e9), (3e11, 4.1e12)]
_WHOLE = r"^(0|[1-9]\d{0,14})(\.0)?$"
_MODULE_WORDS = re.compile("name|file|path|class|module|method|function|commit(?!ter|.?m)|hash")
_QUALIFIED = re.compile("longname|fullname|qualified|^class$")
_INSIDE = re.compile(rf"(?<!de)(?<!seg)({BUG})(?!zilla)|until|previous|prior(?!it)|halstead")


@lru_cache(maxsize=10_000)
def words(name: str) -> tuple[str, ...]:
    """Split a header at punctuation, at camel case and around the words that decide a role.

    >>> words("numberOfBugsFoundUntil:")
    ('number', 'of', 'bugs', 'found', 'until')
    >>> words("NUMDEFECTS"), words("debug_defaults")
    (('num', 'defects'), ('debug', 'defaults'))
    """
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Z]+", unnumbered(name))
    return tuple(_INSIDE.sub(r" \g<0> ", " ".join(parts).lower()).split())


def joined(name: str) -> str:
    return "".join(words(name))


def listed(items: Iterable[str], most: int = 12) -> str:
    """Join the first few items with commas, and count the rest."""
    items = list(items)
    return ", ".join(items[:most]) + f" and {len(items) - most} more" * (len(items) > most)


def is_history(name: str) -> bool:
    """Say whether a name tells of the time before the release."""
    return any(map(_EARLIER.fullmatch, words(name))) and _LATER.isdisjoint(words(name))


def role(table: Table, name: str) -> str | None:
    """Return why a column is no metric by its name, or None if it may be one."""
    parts = words(re.sub(r"(?<=[a-z])\.\d$", "", name))  # pandas and R number a repeated header so
    whole = "".join(parts)
    if name in table.identifiers or _IDENTIFIERS.fullmatch(whole) or parts[-1] in ("id", "date"):
        return IDENTIFIER
    if whole == "class" and _holds_names(table, name):
        return IDENTIFIER
    if LABELS.fullmatch(whole) or _DERIVED.fullmatch(whole):
        return DERIVED
    if not (is_history(name) or "halstead" in parts or "deliveredbugs" in whole):  # Halstead's B
        return DERIVED if any(re.fullmatch(BUG, part) for part in parts) else None
    return None


def counts_rows_or_days(name: str, values: np.ndarray) -> bool:
    """Say whether a name and its numbers together mark a row number or a date."""
    if _ROW_NUMBERS.fullmatch(name) and len(values) >= 10:  # fewer may differ by chance
        return len(np.unique(values)) == len(values) and np.array_equal(values, values.round())
    if _TIMES.search(joined(name)) and "halstead" not in words(name):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        return any(first <= low and high <= last for first, last in _DATES)
    return False


def naming_column(table: Table, names: list[str], repeats: bool) -> str | None:
    """Return the best of the named columns that tell most rows apart, if any does.

    With `repeats`, it is enough that a column is headed like one of modules, and varies.
    """
    ranked = []
    for name in names:
        cells, whole = table.text(name), joined(name)
        top = pc.max(cells).as_py()
        is_number = re.fullmatch(r"[-\d.]*", top)
        is_id = is_number and re.search("idx?$|index|module|^$", whole)
        is_date = re.match(r"\d+[-/. ]\w+[-/. ]\d+", top) or whole.endswith("date")
        if is_date or (is_number and not is_id) or re.match(f"({BUG})id", whole):
            continue
        distinct = pc.count_distinct(cells).as_py()
        named, qualified = (bool(each.search(whole)) for each in (_MODULE_WORDS, _QUALIFIED))
        repeated = not is_number and (name in table.identifiers or distinct**2 >= len(cells))
        most = distinct > len(cells) / 2
        if most or (
            (repeats or repeated) and (named or name in table.identifiers) and distinct > 1
        ):
            ranked.append((most, not is_number, named, distinct, qualified, name))
    return max(ranked)[-1] if ranked else None


def row_names(table: Table, name: str | None) -> pd.Index:
    """Return a column as the modules' names or, with no column, the rows' positions."""
    if name is None:
        return pd.RangeIndex(len(table.lines))
    cells = table.text(name)
    if all(pc.all(pc.match_substring_regex(c, _WHOLE)).as_py() for c in (cells[:1], cells)):
        return pd.Index(cells.cast("float64").to_numpy().astype(int), name="module")
    return pd.Index(pd.array(cells, "str"), name="module")


def _holds_names(table: Table, name: str) -> bool:
    """Say whether a column holds more than two different words."""
    values = pc.unique(pc.utf8_lower(table.text(name)))
    worded = pc.match_substring_regex(values, r"^([-+\d.,]*|\?|na|nan)$")
    return len(values) - pc.sum(worded).as_py() > 2
