"""Find the metric that gives a module's size."""

import re
from collections.abc import Iterable

import pandas as pd

# Best first: lines of code, then all lines. Case and punctuation do not count.
SIZES = [
    "loc",
    "sloc",
    "ncloc",
    "nloc",
    "loctotal",
    "totalloc",
    "tloc",
    "tlocsum",
    "countlinecode",
    "linesofcode",
    "numberoflinesofcode",
    "ckoonumberoflinesofcode",
    "codelines",
    "countline",
    "numberoflines",
    "lines",
    "size",
    "lloc",
    "totallines",
    "numlines",
    "linecount",
]


def find_size(metrics: Iterable[str]) -> str | None:
    """Return the name of the lines-of-code metric, or None if no name says so.

    >>> find_size(["AvgLine", "CountLine", "CountLineCode"]), find_size(["wmc", "blank_loc"])
    ('CountLineCode', None)
    """
    names = {re.sub(r"[\W_]", "", name).lower(): name for name in sorted(metrics)}
    return next((names[size] for size in SIZES if size in names), None)


def size_columns(X: pd.DataFrame) -> list[str]:
    """Select each table's own size metric, in a scikit-learn column transformer."""
    return [size] if (size := find_size(X)) else []
