"""One labelled table of modules, and `load`, which makes one from a name or a path."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from sdpkit.data import synthetic
from sdpkit.data.catalogue import catalogue, fetch, find
from sdpkit.data.columns import find_label, find_metrics
from sdpkit.data.readers import read_table
from sdpkit.errors import DataError, did_you_mean


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The modules of one release, in file order.

    Attributes
    ----------
    name : the short name used in tables, such as ``ant-1.7``.
    source : the catalogue name, or the path, that it was loaded from.
    X : the metrics as float64, with the modules' names as index where the file has them.
    y : 1 for a defective module, 0 for a clean one, -1 for one with no label.
    label : the column that `y` was read from, or None for a release with no bug data.
    set_aside : why each remaining column is not a metric.
    """

    name: str
    source: str
    X: pd.DataFrame
    y: pd.Series
    label: str | None
    set_aside: dict[str, str]

    @property
    def synthetic(self) -> bool:
        return self.source in synthetic.NAMES

    @property
    def sha256(self) -> str:
        """A hash of the metrics' names and values and the labels, whatever the file's format."""
        digest = hashlib.sha256(repr(list(self.X)).encode())
        digest.update(self.X.to_numpy("<f8").tobytes() + self.y.to_numpy("<f8").tobytes())
        return digest.hexdigest()

    def matched_to(self, other: "Dataset") -> "Dataset":
        """Return this set with the metrics of `other`, matched by name and in their order."""
        if missing := [metric for metric in other.X if metric not in self.X]:
            raise DataError(f"{self.source} lacks metrics that {other.source} has: {missing}")
        return replace(self, X=self.X[other.X.columns])

    def __repr__(self) -> str:
        modules, metrics = self.X.shape
        return f"<{self.source}: {modules} modules, {self.y.sum()} defective, {metrics} metrics>"


Source = str | os.PathLike[str] | pd.DataFrame | Dataset


def load(source: Source, *, label: str | Literal[False] | None = None) -> Dataset:
    """Load a public set by its catalogue name, a synthetic release, or a CSV or ARFF file.

    A path to an existing file wins over a name. `label` names the label column where the
    headers leave it open, and is False for a release with no bug data.

    >>> load("synthetic/alder-1").X.shape
    (220, 20)
    """
    if isinstance(source, Dataset):
        return source
    if isinstance(source, pd.DataFrame):
        table = source.reset_index(drop=isinstance(source.index, pd.RangeIndex))
        return _interpret(table.rename(columns=str), "frame", "a data frame", label)
    source = os.fspath(source)
    path = Path(source).expanduser()
    if path.is_file():
        # A user's file must not be taken for the public or synthetic set of the same name.
        source = f"./{source}" if find(source) or source in synthetic.NAMES else source
    elif source in synthetic.NAMES:
        return _interpret(synthetic.release(source), path.name, source, label)
    elif public := find(source):
        source, path = public, fetch(public)
    else:
        hint = did_you_mean(source, [*catalogue().index, *synthetic.NAMES])
        raise DataError(f"{source} is neither a file nor a set that `sdpkit data` lists.{hint}")
    try:
        return _interpret(read_table(path), path.stem, source, label)
    except (DataError, OSError) as error:
        raise DataError(f"Cannot read {source}: {error}") from None


def load_all(sources: Iterable[Source], **options: Any) -> list[Dataset]:
    """Load the data sets of an experiment, each with the options of `load`."""
    return [load(source, **options) for source in sources]


def _interpret(table: pd.DataFrame, name: str, source: str, label: Any) -> Dataset:
    earlier = table.columns.to_series().groupby(level=0).cumcount()
    table = table.set_axis(
        [f"{head} ({n + 1})" if n else head for head, n in earlier.items()], axis=1
    )
    label, y = (None, np.full(len(table), -1)) if label is False else find_label(table, label)
    X, set_aside = find_metrics(table, label)
    for header in earlier.index[earlier > 0]:
        if header in X or header == label:
            raise DataError(f"more than one column is named {header!r}")
    _refuse_totals(X.to_numpy())
    distinct = {
        column: table[column].nunique()
        for column in set_aside
        if pd.to_numeric(table[column].head(), errors="coerce").isna().all()
    }
    if max(distinct.values(), default=0) > len(table) / 2:
        X.index = pd.Index(
            table[max(distinct, key=distinct.__getitem__)].str.strip(), name="module"
        )
    return Dataset(name, source, X, pd.Series(y, X.index, name=label), label, set_aside)


def _refuse_totals(X: np.ndarray) -> None:
    """Refuse a row that is the sum of the others in most columns, as a spreadsheet adds."""
    summed = np.count_nonzero(X, axis=0) > 3  # with fewer values, a sum can be chance
    is_sum = np.isclose(2 * X, np.nansum(X, axis=0), rtol=1e-4, atol=0) & (X != 0) & summed
    if (totals := np.flatnonzero(is_sum.sum(axis=1) > max(1, summed.sum() / 2))).size:
        raise DataError(f"data row {totals[0] + 1} holds the totals of the others; remove it")
