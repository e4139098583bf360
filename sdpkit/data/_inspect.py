"""Show how tables were read, and find what in them could mislead a model or give the label away."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdpkit.data._columns import is_history
from sdpkit.data._dataset import Dataset
from sdpkit.data._labels import chance
from sdpkit.data._readers.table import listed
from sdpkit.errors import DataError

NEARLY = 0.95  # the AUC from which one metric is said to nearly separate the classes


def describe(data: Dataset | Iterable[Dataset]) -> pd.DataFrame:
    """Return a row for each data set. A column of remarks is there only if some set has one.

    `missing` counts cells, and `duplicates` the rows whose metrics and label repeat an earlier
    row's. `nearly_separating` names the metrics whose AUC alone, in either direction, is at least
    0.95: with more than a handful of defective rows, that suggests a copy of the label.
    """
    data = [data] if isinstance(data, Dataset) else list(data)
    names = pd.Index([each.name for each in data], name="dataset")
    table = pd.DataFrame([*map(_facts, data)], names)
    remarks = table.filter(["set_aside", "nearly_separating", "notes"])
    return table.drop(columns=remarks.columns[(remarks == "").all()])


def explain(data: Dataset) -> str:
    """Return a set's row of `describe` as lines of text, with the metrics' names and gaps."""
    facts, gaps = _facts(data), data.X.isna().sum()
    defective = f", {facts['defective']} defective ({facts['defective_pct']:.1f}%)"
    by_metric = listed(f"{metric}: {count}" for metric, count in gaps[gaps > 0].items())
    lines = {
        data.source: f"{facts['rows']} modules{defective if (data.y >= 0).any() else ''}",
        "Label": facts["label"],
        "Module names": "" if data.named_by is None else data.named_by or "the unnamed column",
        f"Metrics ({facts['metrics']})": listed(data.X, 50),
        **{f"Set aside ({why})": names for why, names in _set_aside(data).items()},
        "Missing cells": f"{facts['missing']} ({by_metric})".removesuffix(" ()"),
        "Duplicate rows": facts["duplicates"],
        "Nearly separating": facts["nearly_separating"],
        **({"Gives the label away": found} if (found := give_aways(data)) else {}),
        "Notes": facts["notes"],
    }
    return "\n".join(f"{key}: {'none' if text == '' else text}" for key, text in lines.items())


def _facts(data: Dataset) -> dict[str, Any]:
    rows = pd.DataFrame(np.column_stack([data.X, data.y]))
    return {
        "rows": len(data.y),
        "metrics": data.X.shape[1],
        "label": "none" if data.label is None else data.label,
        "defective": (data.y == 1).sum(),
        "defective_pct": 100 * data.y[data.y >= 0].mean(),
        "missing": data.X.isna().to_numpy().sum(),
        "duplicates": rows.duplicated().sum(),
        "set_aside": "; ".join(f"{why}: {names}" for why, names in _set_aside(data).items()),
        "nearly_separating": nearly_separating(data),
        "notes": "; ".join(data.notes),
    }


def _set_aside(data: Dataset) -> dict[str, str]:
    reasons: dict[str, list[str]] = {}
    for column, reason in data.set_aside.items():
        reasons.setdefault(reason, []).append(column.strip() or "unnamed")
    return {reason: listed(columns) for reason, columns in reasons.items()}


def nearly_separating(data: Dataset) -> str:
    """Name the metrics that nearly separate the classes, by their values or by their gaps."""
    y, found = data.y.to_numpy(), {}
    for metric, values in zip(data.X, data.X.to_numpy().T, strict=True):
        gaps = {f"gaps in {metric}": np.isnan(values)} if np.isnan(values).any() else {}
        for name, scores in {metric: values, **gaps}.items():
            found[name] = max(auc := rank_auc(scores[y == 1], scores[y == 0]), 1 - auc)
    best = sorted((name for name in found if found[name] >= NEARLY), key=lambda name: -found[name])
    return listed((f"{name} (AUC {found[name]:.2f})" for name in best), 3)


CHANCE = 1e-3  # that any metric of a table looks like a copy of the label by luck
FEW = 10  # with fewer rows in a class, an honest metric can well separate the two
RECURRENCE = 0.7  # how often a module with a history of bugs may honestly be defective again


def check_labels(data: Dataset) -> None:
    """Raise a `DataError` if a metric that is not `kept` gives the label away beyond chance.

    It does so if it has one value on all clean rows and others only on defective rows, if its gaps
    do that, or if a threshold on it separates the classes.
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
    """
    ones, zeros = np.asarray(defective, float), np.asarray(clean, float)
    pairs = len(ones) * len(zeros)
    ones, zeros = np.sort(ones[~np.isnan(ones)]), np.sort(zeros[~np.isnan(zeros)])
    lead = np.searchsorted(zeros, ones, "left") + np.searchsorted(zeros, ones, "right") - len(zeros)
    return float((pairs + lead.sum()) / (2 * pairs)) if pairs else np.nan
