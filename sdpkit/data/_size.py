"""Find the metric that gives a module's size."""

from collections.abc import Iterable

import pandas as pd

from sdpkit.data._columns import says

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
    """Return the name of the lines-of-code metric, or None if no name says so.

    >>> find_size(["AvgLine", "CountLine", "CountLineCode"]), find_size(["wmc", "blank_loc"])
    ('CountLineCode', None)
    """
    names = [name for name in sorted(metrics, reverse=True) if says(".*(loc|line|size).*", name)]
    return next((name for size in SIZES for name in names if says(size, name)), None)


def size_columns(X: pd.DataFrame) -> list[str]:
    """Select each table's own size metric, in a scikit-learn column transformer."""
    return [size] if (size := find_size(X)) else []
