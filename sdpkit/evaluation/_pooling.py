"""Measures of all held-out predictions at once, for folds too small to have their own."""

import pandas as pd

from sdpkit.evaluation._loop import KEYS
from sdpkit.evaluation._measures import measure


def pooled(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the measures of `evaluate`'s predictions by dataset, method, protocol and repeat.

    The folds' rows are put together first, so leave-one-out has an AUC. That compares the scores
    of different fits, which must be on one scale. It is pessimistic for a model that leans on the
    class prior, as holding out a defective row lowers that prior.
    """
    keys = [key for key in KEYS if key != "fold"]
    measures = {
        key: measure(rows["actual"], rows["score"], rows["predicted"])
        for key, rows in predictions.groupby(keys, sort=False)
    }
    return pd.DataFrame(measures.values(), pd.MultiIndex.from_tuples(measures, names=keys))
