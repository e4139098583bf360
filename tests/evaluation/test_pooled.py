from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.naive_bayes import GaussianNB

import sdpkit
from sdpkit.data import DEMO_PAIRS, load_pairs
from sdpkit.evaluation import Protocol, evaluate, measure, pooled


def test_protocols_stay_apart_and_synthetic_rows_get_no_size():
    data = [sdpkit.load("synthetic/alder-1")]
    method = Pipeline([("smote", SMOTE()), ("model", GaussianNB())])
    protocols = {"leaky": Protocol(fit_on_all_rows=["smote"]), "sound": Protocol()}
    rows = evaluate({"m": method}, data, protocols).predictions
    table = pooled(rows, data).loc["alder-1", "m", :, 0]
    for name, own in rows.groupby("protocol"):
        assert (
            table.at[name, "auc"] == measure(own["actual"], own["score"], own["predicted"])["auc"]
        )
    assert table["recall@20%loc"].isna().to_dict() == {"leaky": True, "sound": False}


def test_sizes_and_counts_follow_their_rows_in_any_order():
    table = pd.DataFrame({"loc": [15, 15, 15, 15, 40], "bug": [0, 3, 0, 0, 1]})
    rows = {"row": [4, 3, 2, 1, 0], "actual": [1, 0, 0, 1, 0], "score": [5, 4, 3, 2, 1]}
    predictions = pd.DataFrame(rows).assign(dataset="frame", method="m", predicted=1)
    (found,) = pooled(predictions, [sdpkit.load(table)], by=["dataset", "method"]).to_dict(
        "records"
    )
    assert (found["recall@20%modules"], found["recall@20%loc"]) == (0.5, 0.25)
    assert (found["opened@20%loc"], found["ifa"]) == (0.1, 0)
    ours, best, worst = 40 * 0.5 + 30 + 15 * 2.5 + 60, 15 * 1.5 + 40 * 3.5 + 180, 20 + 15 * 2.5
    assert found["popt"] == pytest.approx((ours - worst) / (best - worst))


def test_a_pair_is_also_scored_on_the_modules_not_defective_before():
    (pair,) = load_pairs(DEMO_PAIRS[:1])
    rows = evaluate({"m": GaussianNB()}, [pair]).predictions
    new = rows[pair.learn.y.reindex(pair.test.X.index).to_numpy() != 1]
    assert 0 < len(new) < len(rows)
    expected = measure(new["actual"], new["score"], new["predicted"])["auc"]
    np.testing.assert_allclose(pooled(rows, [pair])["auc_new"], expected)
    assert "auc_new" not in pooled(rows, [replace(pair, learn=replace(pair.learn, named_by=None))])
