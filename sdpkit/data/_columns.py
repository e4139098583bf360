"""What a column's name says: that it may be the label, the size, a module's name, or no metric."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from sdpkit.data._readers.table import Table, unnumbered
from sdpkit.errors import DataError, did_you_mean

IDENTIFIER, DERIVED, TEXT = "identifier", "derived from the defects", "text"
BUG = "bugs|buggy|bug|defective|defects|defect|faulty|faults|fault"
COUNT = "counts?|number|num|of"

# These match a name's words run together, so that case and punctuation do not matter.
LABELS = rf"(is|has|{COUNT})*({BUG})(is|has|{COUNT})*|realbug|post|problems|label|target|class"
SECOND_LABELS = (
    rf"(is|has|contains|total|n|nb|nr|noof|postrelease|post|{COUNT})*({BUG})"
    rf"(label|flag|prone|proneness|inducing|cnt|total|{COUNT})*|errorcount|classlabel"
    r"|(is)?((failure|error|crash)prone(ness)?|vulnerable)|has(failure|vulnerabilit)\w*"
)
_DERIVED = (
    rf"{LABELS}|{SECOND_LABELS}|pre|(pre|post)release|error(density|reportin.*)"
    r"|(target|true|binary|encoded)label|(label|target|class)(encoded|enc|binary|bin|x|y)"
)
_STACKS = {
    "project": "(project|proj|repo|repository|system|product|dataset)(name|id)?",
    "release": "(project)?(release|version|snapshot)(no|nr|num|number|name|id|tag|date)?|ver|tag",
}
_IDENTIFIERS = (
    r"|index|name|(end|start|begin)?(line|column)|level0|indexlevel\d+|unnamed.*"
    r"|module|filename|classname|hash|sha|uuid|timestamp|idx|(end)?(lineno|coloffset)"
    r"|(transaction|commit|module|file|class|project|change|author|release)(id|date|hash)"
    rf"|line(start|end)|{'|'.join(_STACKS.values())}"
)
_ROW_NUMBERS = (
    r"X(\.\d+)?|\.\.\.\d+|(?i:no|nr|row\w*|file|commit|record|revision|id_\w+"
    r"|(s|sr|sl|serial|file|module|class|commit|record)[\W_]*(no|nr|number|index|idx))\.?"
)
_TIMES = "changed|modified|created|updated|committed|date|time|year"
# Years, a spreadsheet's days, YYYYMMDD, and Unix seconds and milliseconds, for 1980 to 2099.
_DATES = [(1980, 2099), (29221, 73050), (19800101, 20991231), (3e8, 4.1e9), (3e11, 4.1e12)]
_EARLIER = r"until|prior|prev(ious)?(ly)?|past|before|recent(ly)?|earlier|histor\w+"
_LATER = {"next", "after", "post", "future", "later"}
_INSIDE = rf"(?<!de)(?<!seg)({BUG})(?!zilla)|until|previous(ly)?|prior(?!it)|halstead"
_MODULES = "name|file|path|class|module|method|function|signature|component|commit(?!ter|.?m)|hash"
_OTHERS = rf"parent|prev|old|tree|fix|(first|second)parent|({BUG})id|author|committer|owner"
_PACKAGES = "(package|pkg|namespace|subsystem|folder|dir|directory)(name|path)?"
_CONTAINERS = f"{_PACKAGES}|(file|class)(name|path)?|path"


@lru_cache(maxsize=30_000)
def words(name: str) -> tuple[str, ...]:
    """Split a header at punctuation, at camel case and around the words that decide a role."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Z]+", unnumbered(name))
    return tuple(re.sub(_INSIDE, r" \g<0> ", " ".join(parts).lower()).split())


@lru_cache(maxsize=100_000)
def says(pattern: str, name: str) -> bool:
    """Say whether a header's words, run together, are a pattern."""
    return bool(re.fullmatch(pattern, "".join(words(name))))


def is_history(name: str) -> bool:
    parts = words(name)
    return any(re.fullmatch(_EARLIER, part) for part in parts) and _LATER.isdisjoint(parts)


def respelt(names: Collection[str], known: Iterable[str]) -> dict[str, str]:
    """Return the `known` spelling of each name that differs from it, and it alone, in case."""
    lacking = [name for name in known if name not in names]
    others = pd.Index([*set(names) - set(known)] if lacking else [], "str")
    alike = {name: others[others.str.lower() == name.lower()] for name in lacking}
    return {found[0]: name for name, found in alike.items() if len(found) == 1}


def column(table: Table, name: str, option: str) -> str:
    """Return the column that an option names, in any case."""
    for found in [name] if name in table.cells else respelt(table.cells.columns, [name]):
        return found
    hint = did_you_mean(name, table.cells)
    raise DataError(f"no column is named {name!r}, as the option {option} says.{hint}")


def role(table: Table, name: str) -> str | None:
    """Return why a column is no metric by its name or its format, or None if it may be one."""
    bare = re.sub(r"(?<=[a-z])\.\d$", "", name)  # pandas and R number a repeated header so
    parts, marked = words(bare), table.marked.get(name)
    if marked == IDENTIFIER or says(_IDENTIFIERS, bare) or parts[-1] in ("id", "date"):
        return IDENTIFIER
    if parts == ("class",):
        values = table.text(name).str.lower().drop_duplicates()
        return IDENTIFIER if sum(~values.str.fullmatch(r"[-+\d.,]*|\?|na|nan")) > 2 else DERIVED
    if says(_DERIVED, bare) or re.match(r"[A-Z][A-Z\d]+-\d+_\w*\d{4}-\d\d-\d\d", name):
        return DERIVED
    if is_history(bare) or says(r".*(halstead|deliveredbugs).*|h(al)?bugs?", bare):
        return marked
    return DERIVED if any(re.fullmatch(BUG, part) for part in parts) else marked


def stack_columns(table: Table) -> dict[str, str]:
    """Return the columns that say of which "project" and "release" a row is, where they vary."""
    found = {kind: [c for c in table.cells if says(_STACKS[kind], c)] for kind in _STACKS}
    if found["release"] and "name" in table.cells and {"name (2)", "name.1"} & {*table.cells}:
        found["project"].append("name")  # as in Jureczko's tables
    pairs = [(kind, name) for kind in found for name in reversed(found[kind])]  # the first wins
    return {kind: name for kind, name in pairs if len({*table.text(name).unique(), ""}) > 2}


def counts_rows_or_days(table: Table, name: str, values: np.ndarray) -> bool:
    """Say whether a name and its numbers together mark a row number or a date."""
    if re.fullmatch(_ROW_NUMBERS, name) and len(values) >= 10:  # fewer may differ by chance
        repeats = table.cells.duplicated([*stack_columns(table).values(), name]).any()
        return not repeats and np.array_equal(values, values.round())
    if says(f".*({_TIMES}).*", name) and "halstead" not in words(name):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        return any(first <= low and high <= last for first, last in _DATES)
    return False


def naming_columns(table: Table, names: list[str], few: bool = False) -> list[str]:
    """Return the best of some columns to name the modules, after those that qualify it.

    It tells most rows of a release apart, or holds many names that repeat. With `few`, it is
    enough that it is headed like a column of modules, and varies.
    """
    rows, ranked = len(table.cells), {}
    stack = [c for c in stack_columns(table).values() if table.text(c).nunique() <= rows / 2]

    def distinct(*columns: str) -> int:
        return rows - table.cells.duplicated([*stack, *columns]).sum()

    for name in [name for name in names if name not in stack and not says(f"({_OTHERS}).*", name)]:
        cells, is_package = table.text(name), says(_PACKAGES, name)
        count, top = cells.nunique(), cells.max()
        is_number = bool(re.fullmatch(r"[-\d.]*", top))
        is_position = is_number and unnumbered(name) == "index"  # as pandas.concat leaves them
        is_index = table.marked.get(name) == IDENTIFIER and not is_position
        named = says(f".*({_MODULES}).*", name) or (is_index and count < rows)
        is_id = says(".*(idx?|index.*|module.*)|", name) or (named and (stack or is_index))
        is_date = re.match(r"\d+[-/. ]\w+[-/. ]\d+", top) or says(".*date", name)
        most = count > rows / 2 or (count > 1 and bool(stack) and distinct(name) > rows / 2)
        enough = (2 if few else min(8, rows**0.5)) if named else max(20, rows / 10)
        may_repeat = is_index or not (is_package or is_number)
        repeats = may_repeat and count >= max(2, enough) and (cells == "").mean() < 0.5
        if (most or repeats) and not is_date and (is_id or not is_number):
            qualified = says(".*(longname|fullname|qualified).*|class", name)
            kind = not is_number, not is_package, named, most
            recurs = count < 0.75 * distinct(name)  # in other releases, as a commit's hash does not
            ranked[name] = (*kind, recurs, count, qualified, name)
    if not ranked:
        return []
    best = max(ranked, key=ranked.__getitem__)
    outer = [name for name in names if name != best and says(_CONTAINERS, name)]
    is_short = outer and ranked[best][0] and not table.text(best).str.contains(r"[./\\:]").any()
    needed = [name for name in outer if distinct(name, best) > distinct(best)]
    return [c for c in outer if c in needed or (is_short and says(_PACKAGES, c))] + [best]


def row_names(table: Table, names: list[str]) -> pd.Index:
    """Return columns, joined by dots, as the modules' names or, with none, the rows' positions."""
    if not names:
        return pd.RangeIndex(len(table.cells))
    cells = table.text(names[-1])
    for outer in map(table.text, names[-2::-1]):
        cells = cells.where((outer == "") | (cells == ""), outer + "." + cells)
    if all(some.str.fullmatch(r"(0|[1-9]\d{0,14})(\.0)?").all() for some in (cells.head(1), cells)):
        cells = cells.astype(float).astype(int)
    return pd.Index(cells, name="module")


# Best first: lines of code, then all lines. Case and punctuation do not count.
_ALL = "(sm|ck|oo|file|class|module|total|sum|count|num|number|no|n|nr|of|source)*"
SIZES = [
    *["loc", "sloc", "ncloc", "nloc", "loctotal", "totalloc", "tloc", "tlocsum", "countlinecode"],
    *["linesofcode", "(ckoo)?numberoflinesofcode", "codelines", "countline", "numberoflines"],
    *["lines", f"{_ALL}([st]?loc|lines?(of)?code|codelines){_ALL}", "size"],
    *[f"{_ALL}{size}{_ALL}" for size in ("lloc", "lines")],
    "linecount",
]


def find_size(metrics: Iterable[str]) -> str | None:
    """Return the name of the lines-of-code metric, or None if no name says so."""
    names = [name for name in sorted(metrics, reverse=True) if says(".*(loc|line|size).*", name)]
    return next((name for size in SIZES for name in names if says(size, name)), None)


def size_columns(X: pd.DataFrame) -> list[str]:
    """Select each table's own size metric, in a scikit-learn column transformer."""
    return [size] if (size := find_size(X)) else []
