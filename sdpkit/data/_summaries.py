"""Find the rows that people add to a table and that are no modules: totals, averages, notes."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdpkit.data._readers.table import Table, unnumbered
from sdpkit.data._readers.values import WORD, Numbers, read_numbers

STATISTICS: dict[str, Callable[..., Any]] = {
    "average|avg|mean": np.nanmean,
    "median": np.nanmedian,
    "count": lambda values, axis: np.isfinite(values).sum(axis),
    "min|minimum": np.nanmin,
    "max|maximum": np.nanmax,
    "sd|std|stdev|std dev|standard deviation": partial(np.nanstd, ddof=1),
}
TOTAL = r"(.* )?(sub-?)?totals?( .*)?|sum|summe|gesamt|all|overall"
NAMELESS = 3  # with more rows that have no name, its lack says nothing


def find_footnotes(table: Table) -> np.ndarray:
    """Return a mask of the last rows that hold only a phrase, or only a cell with no header."""
    found = np.zeros(len(table.cells), bool)
    for row in reversed(range(1, len(found))):
        cells = ((name, cells.iloc[row]) for name, cells in table.cells.items())
        filled = list(islice(((n, str(c)) for n, c in cells if pd.notna(c) and str(c)), 2))
        if len(filled) > 1 or table.cells.shape[1] < 3:
            break
        if unnumbered(filled[0][0]) and not re.match(r"#|```|\S+\s", filled[0][1]):
            break
        found[row] = True
    return found


def find_summaries(table: Table, numbers: Numbers, identifiers: list[str]) -> np.ndarray:
    """Return a mask of the rows that sum up the others.

    A name alone is not enough, since a class can be called Total or Mean: the values must fit it.
    Among named rows, one with no name is a summary if it holds the means, or no metric at all.
    """
    naming = [*identifiers, *np.array(numbers.names, object)[(numbers.kinds == WORD).any(axis=1)]]
    pattern = rf"(?i)^({'|'.join([TOTAL, *STATISTICS])})[\s:.]*$"
    nameless = np.flatnonzero(table.blank(naming))
    named = dict.fromkeys(nameless if len(nameless) <= NAMELESS else [], "")
    for cells in map(table.text, naming):
        for row in np.flatnonzero(pc.match_substring_regex(pa.array(cells), pattern)):
            named[row] = cells.iloc[row].rstrip(":. ").lower()
    found = np.zeros(len(table.cells), bool)
    with warnings.catch_warnings(action="ignore"):  # of columns with no value
        if 0 < len(named) < len(found) - 1:
            others = np.delete(numbers.values, list(named), axis=1)
            for name in set(named.values()):
                rows = [row for row in named if named[row] == name]
                found[rows] = _fit(name, numbers.values[:, rows], others)
        rest = np.flatnonzero(~found)
        found[rest[_sums(numbers.without(found).values)]] = True
    return found


def find_defect_totals(table: Table, derived: list[str]) -> np.ndarray:
    """Return a mask of the rows that hold nothing but the sum of a column of defects."""
    bare = table.blank(name for name in table.cells if name not in derived)
    if not bare.any():
        return bare
    counts = read_numbers(table, derived).values
    others = np.nansum(counts[:, ~bare], axis=1, keepdims=True)
    return bare & ((counts == others) & (others > 1)).any(axis=0)


def _fit(name: str, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    telling = ~np.isnan(rows) & (np.nanmax(others, axis=1) > np.nanmin(others, axis=1))[:, None]

    def is_close(statistic: Callable[..., Any]) -> np.ndarray:
        rounding = np.where(rows % 1 == 0, 0.5, 0.05)
        return ~telling | (np.abs(rows - statistic(others, axis=1)[:, None]) <= rounding)

    if not name:
        return np.isnan(rows).all(axis=0) | _fit("mean", rows, others)
    for pattern, statistic in STATISTICS.items():
        if re.fullmatch(pattern, name):
            return telling.any(axis=0) & is_close(statistic).all(axis=0)
    above = telling & (rows > np.nanmax(others, axis=1)[:, None])
    # Ratios are often averaged in a row of totals, and it may total nothing but the defects.
    with_means = above.any(axis=0) & (above | is_close(np.nanmean)).all(axis=0)
    mostly = 2 * above.sum(axis=0) >= np.maximum(1, telling.sum(axis=0))
    return mostly | with_means | np.isnan(rows).all(axis=0)


def _sums(values: np.ndarray) -> np.ndarray:
    """Return the position of a row that is the sum of the others in most columns, if any is."""
    half, summed = values.sum(axis=1) / 2, np.count_nonzero(values, axis=1) > 3
    for at in np.flatnonzero(np.isnan(half)):
        half[at], summed[at] = np.nansum(values[at]) / 2, (np.abs(values[at]) > 0).sum() > 3
    # With three values or fewer, a sum can be chance.
    has_half = np.fmax.reduce(values, axis=1) >= 0.999 * half
    possible = np.flatnonzero(summed & has_half & (half > 0))
    votes = np.isclose(values[possible], half[possible, None], rtol=1e-4, atol=0).sum(axis=0)
    return np.flatnonzero(votes > max(1, summed.sum() / 2))[:1]
