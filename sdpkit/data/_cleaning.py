"""The general steps of the data cleaning of Shepperd, Song, Sun and Mair (2013)."""

from dataclasses import replace

import pandas as pd

from sdpkit.data._dataset import Dataset
from sdpkit.errors import DataError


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
