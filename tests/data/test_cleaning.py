from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sdpkit
from sdpkit.data._dataset import clean


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


def test_cleaning_gives_the_reference_sizes(public, reference):
    public()
    for row in reference("hfdra/cleaned_sizes").fillna("").itertuples():
        data = sdpkit.load(row.file.rpartition(".")[0])
        cleaned = clean(data)
        assert (len(cleaned.y), cleaned.y.sum()) == (row.clean_rows, row.clean_defective)
        assert set(data.X) - set(cleaned.X) == set(row.dropped_metrics.split())


def test_cleaning_by_hand(data):
    a = [1, 1, 2, 2, np.nan, np.nan, 3]
    X = pd.DataFrame({"flat": 5.0, "a": a, "empty": np.nan, "copy": a}, index=list("mmnopqr"))
    table = replace(data, X=X, y=pd.Series([0, 0, 0, 1, 1, 1, 1], X.index), set_aside={})
    cleaned = clean(table)
    assert (list(cleaned.X), cleaned.y.to_dict()) == (["a"], {"m": 0, "p": 1, "r": 1})
    assert list(cleaned.set_aside) == ["flat", "empty", "copy"]
    with pytest.raises(sdpkit.DataError, match="every metric is constant"):
        clean(replace(table, X=X[["flat"]]))
    with pytest.raises(sdpkit.DataError, match="every row of one class"):
        clean(replace(table, X=X[:4], y=table.y[:4]))
