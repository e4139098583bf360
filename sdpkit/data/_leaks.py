"""Find the metrics that give the label away."""

import numpy as np
from numpy.typing import ArrayLike

from sdpkit.data._columns import is_history
from sdpkit.data._dataset import Dataset
from sdpkit.data._labels import chance
from sdpkit.data._readers.table import listed
from sdpkit.errors import DataError

CHANCE = 1e-3  # that any metric of a table looks like a copy of the label by luck
FEW = 10  # with fewer rows in a class, an honest metric can well separate the two
RECURRENCE = 0.7  # how often a module with a history of bugs may honestly be defective again


def check_labels(data: Dataset) -> None:
    """Raise a `DataError` if a metric gives the label away beyond chance.

    A metric does so if it has one value on all clean rows and others only on defective rows, if
    its gaps do that, or if a threshold on it separates the classes. Metrics that were named under
    the option `keep` are exempt.

    >>> from sdpkit.data import load
    >>> check_labels(load("synthetic/alder-1"))
    """
    if found := give_aways(data):
        raise DataError(
            f"Cannot use {data.source}: the label is given away by {found}. If that was not known "
            "before the defects were, leave it out with --drop (drop= in Python); if it was, say "
            "so with --keep (keep=)."
        )


def give_aways(data: Dataset) -> str:
    """Name the metrics that `check_labels` refuses, each with its fault."""
    X, y = data.X.to_numpy(float), data.y.to_numpy()
    defective, clean = X[y == 1], X[y == 0]
    if not (len(defective) and len(clean)):
        return ""
    found = {}
    for kind, ones, zeros in [
        ("gaps", np.isnan(defective), np.isnan(clean)),
        ("values", defective, clean),
    ]:
        low, high = np.fmin.reduce(zeros), np.fmax.reduce(zeros)  # these pass over gaps
        least, most = np.fmin.reduce(ones), np.fmax.reduce(ones)
        for at in np.flatnonzero((least > high) | (most < low) | ((low == high) & (least < most))):
            name, values = data.X.columns[at], ones[:, at][~np.isnan(ones[:, at])]
            sizes = len(values), int(np.sum(~np.isnan(zeros[:, at])))
            telling = int(np.sum((values < low[at]) | (values > high[at])))
            luck = chance(telling, *sizes)
            if low[at] != high[at]:
                luck = 2 * luck if min(sizes) >= FEW else 1
            elif telling < len(values) and is_history(str(name)):
                luck = max(luck, RECURRENCE**telling)
            if luck * X.shape[1] < CHANCE and str(name).lower() not in map(str.lower, data.kept):
                found[name] = (
                    f"{name!r} (its {kind} tell {telling} of the {len(values)} defective rows "
                    "from every clean one)"
                )
    return listed(found.values(), 5)


def rank_auc(defective: ArrayLike, clean: ArrayLike) -> float:
    """Return the chance that a defective module scores above a clean one, or NaN with one class.

    A tie counts half, and a missing score ties with every other.

    >>> rank_auc([3, 2], [1, 2])
    0.875
    """
    ones, zeros = np.asarray(defective, float), np.asarray(clean, float)
    pairs = len(ones) * len(zeros)
    ones, zeros = np.sort(ones[~np.isnan(ones)]), np.sort(zeros[~np.isnan(zeros)])
    lead = np.searchsorted(zeros, ones, "left") + np.searchsorted(zeros, ones, "right") - len(zeros)
    return float((pairs + lead.sum()) / (2 * pairs)) if pairs else np.nan
