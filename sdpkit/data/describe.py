"""Show how tables were read."""

from collections.abc import Iterable

import pandas as pd

from sdpkit.data.dataset import Dataset


def describe(data: Iterable[Dataset]) -> pd.DataFrame:
    """Return a row for each data set."""
    rows = {
        each.name: {
            "rows": len(each.y),
            "metrics": each.X.shape[1],
            "label": each.label,
            "defective": each.y.sum(),
            "defective_pct": 100 * each.y.mean(),
        }
        for each in data
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("dataset")
