"""Show how tables were read, and what in them could mislead a model."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from sdpkit.data._dataset import Dataset
from sdpkit.data._leaks import give_aways, rank_auc
from sdpkit.data._readers.table import listed

NEARLY = 0.95  # the AUC from which one metric is said to nearly separate the classes


def describe(data: Dataset | Iterable[Dataset]) -> pd.DataFrame:
    """Return a row for each data set. A column of remarks is there only if some set has one.

    `missing` counts cells, and `duplicates` the rows whose metrics and label repeat an earlier
    row's. `nearly_separating` names the metrics whose AUC alone, in either direction, is at least
    0.95: with more than a handful of defective rows, that suggests a copy of the label.

    >>> from sdpkit.data import load
    >>> describe(load("synthetic/alder-1")).at["alder-1", "set_aside"]
    'identifier: name'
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
