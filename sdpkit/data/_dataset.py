"""One table of modules, how it is made from a name, a path or a data frame, and its cleaning."""

import hashlib
import os
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdpkit._settings.options import check_options
from sdpkit.data import _synthetic as synthetic
from sdpkit.data._columns import respelt
from sdpkit.data._interpret import interpret
from sdpkit.data._readers.table import listed
from sdpkit.data._sources import is_kits, open_table, reading
from sdpkit.errors import DataError, UsageError, did_you_mean


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The modules of one release, in file order.

    Attributes
    ----------
    name : the short name used in tables, such as ``ant-1.7``.
    source : the catalogue name, or the path, that it was loaded from. Options that change a
        catalogue set follow its name, so that it is not taken for a paper's data.
    X : the metrics as float64, with the modules' names as index where the file has them.
    y : 1 for a defective module, 0 for a clean one, -1 for one with no label.
    label : the column that `y` was read from, or None for a release with no bug data.
    set_aside : why each remaining column is not a metric.
    notes : what else was decided in reading, such as the rows that were left out.
    named_by : the column that names the modules, or None.
    left_out : the rows that were taken out, counted from 1 as messages count them.
    project : what the releases of one program share. It is `name` unless more is known.
    kept : the metrics named under the option `keep`, which `check_labels` lets pass.
    """

    name: str
    source: str
    X: pd.DataFrame
    y: pd.Series
    label: str | None
    set_aside: dict[str, str]
    notes: tuple[str, ...] = ()
    named_by: str | None = None
    left_out: tuple[int, ...] = ()
    project: str = ""
    kept: tuple[str, ...] = ()
    _counted: tuple[pd.Series, np.ndarray] | None = None  # a y, and the counts that go with it

    def __post_init__(self) -> None:
        object.__setattr__(self, "project", self.project or self.name)

    @property
    def counts(self) -> pd.Series:
        """Each module's number of defects where the table counts them, and otherwise `y`.

        After `y` is replaced, counts are used only if its index finds them and they agree with it.
        """
        y = self.y.astype(float)
        if self._counted is None:
            return y
        counted, numbers = self._counted
        if counted is not self.y:
            if not counted.index.is_unique or y.index.equals(pd.RangeIndex(len(y))):
                return y
            numbers = pd.Series(numbers, counted.index).reindex(y.index).to_numpy()
        agree = np.array_equal(np.sign(numbers), y)
        return pd.Series(numbers, y.index, name=y.name) if agree else y

    def take(self, rows: ArrayLike) -> "Dataset":
        """Return the rows at some positions, or those of a mask, with their counts."""
        rows = np.asarray(rows)
        y = self.y.iloc[rows]
        return replace(self, X=self.X.iloc[rows], y=y, _counted=(y, self.counts.to_numpy()[rows]))

    @property
    def synthetic(self) -> bool:
        return self.source.partition(" with ")[0] in synthetic.NAMES

    @property
    def sha256(self) -> str:
        """A hash of the metrics' names and values and the labels, whatever the file's format."""
        digest = hashlib.sha256(repr(list(self.X)).encode())
        digest.update(self.X.to_numpy("<f8").tobytes() + self.y.to_numpy("<f8").tobytes())
        return digest.hexdigest()

    def matched_to(self, other: "Dataset") -> "Dataset":
        """Return this set with the metrics of `other`, matched by name and in their order."""
        X = self.X.rename(columns=respelt(self.X.columns, other.X.columns))
        extra = [metric for metric in X if metric not in other.X]
        if missing := [metric for metric in other.X if metric not in X]:
            unmatched = [*extra, *(c for c in self.set_aside if c not in other.set_aside)]
            hint = did_you_mean(missing[0], unmatched)
            if reason := self.set_aside.get(missing[0]):
                hint = f" {missing[0]!r} was set aside ({reason})."
            raise DataError(
                f"{self.source} lacks metrics that {other.source} has: "
                f"[{listed(map(repr, missing))}].{hint} "
                "To do without them, drop them from the files that have them with the option drop."
            )
        set_aside = self.set_aside | dict.fromkeys(extra, f"not in {other.name}")
        return replace(self, X=X[other.X.columns], set_aside=set_aside)

    def __repr__(self) -> str:
        modules, metrics = self.X.shape
        defective = f"{(self.y == 1).sum()} defective" if self.label is not None else "no label"
        return f"<{self.source}: {modules} modules, {defective}, {metrics} metrics>"


Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Dataset


def load(source: Source, **options: Any) -> Dataset:
    """Load a public or synthetic set by name, a data frame, or a CSV, ARFF, Excel or Parquet file.

    A path to an existing file wins over a name. A `Dataset` is returned as it is. Whatever is
    ambiguous raises a `DataError` that names the option that settles it. The options are the flags
    of ``sdpkit data --help``, and ``label=False`` reads a release with no bug data.

    >>> load("synthetic/alder-1", drop=["noc", "dit"]).X.shape
    (220, 18)
    """
    return _load(source, check_options(options), None)


def load_like(source: Source, other: Dataset, **options: Any) -> Dataset:
    """Load another release of a project, with the metrics of `other` and its column of names.

    The roles of columns then do not hang on this release's values, which may be very few. Its
    other columns are set aside whatever they hold, and it need not have those listed under `drop`.
    """
    return _load(source, check_options(options), other).matched_to(other)


def _load(source: Source, options: dict[str, Any], like: Dataset | None) -> Dataset:
    if isinstance(source, Dataset):
        return source
    opened = open_table(source, options)
    if "split" in options and not opened.is_part:
        raise UsageError(f"Name one part, as in {opened.source}#2.1, or give split to load_all.")
    with reading(source := opened.source):
        fields = interpret(opened.table, options, like)
    data = Dataset(opened.name, source, project=opened.project, **fields)
    # One of the kit's own sets is marked if the options change it.
    may_differ = options and data.label and is_kits(source)
    if not may_differ or data.sha256 == _load(source, {}, like).sha256:
        return data
    given = ", ".join(f"{option}={value!r}" for option, value in options.items())
    return replace(data, source=f"{source} with {given}", notes=(*data.notes, f"read with {given}"))


def clean(data: Dataset) -> Dataset:
    """Return `data` without what repeats or conflicts.

    It drops, in this order: constant metrics, later copies of a metric, later copies of a row and
    its label, and every row whose metrics occur with both labels. A missing value stays, and counts
    as equal to another. Dropped metrics are listed in `set_aside`.

    The last step reads the labels, and takes out rows that no model could get right. Scores on a
    cleaned set are therefore a little higher than those on the modules as they came.
    """
    constant = data.X.columns[data.X.nunique() < 2]
    X = data.X.drop(columns=constant)
    if X.empty:
        raise DataError(f"Cannot clean {data.source}: every metric is constant.")
    contents = pd.Index([column.tobytes() for column in X.to_numpy().T])
    copies = X.columns[contents.duplicated()]
    X = X.drop(columns=copies)

    same = X.reset_index(drop=True).groupby(list(X), dropna=False).ngroup()
    labels = data.y.reset_index(drop=True).groupby(same)
    keep = (~same.duplicated() & (labels.transform("nunique") == 1)).to_numpy()
    if data.y[keep].nunique() < data.y.nunique():
        raise DataError(
            f"Cannot clean {data.source}: every row of one class has the same metrics as a row of "
            "the other."
        )
    reasons = dict.fromkeys(constant, "constant") | dict.fromkeys(copies, "a copy of a metric")
    return replace(data, X=X, set_aside=data.set_aside | reasons).take(keep)
