import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import (
    roc_auc_score,
)

import sdpkit
from sdpkit.models import (
    BinnedForest,
    BoostedStumps,
)
from sdpkit.samplers import Smote


def noise(rows=400, defective=60):
    return np.random.default_rng(0).random((rows, 8)), (np.arange(rows) < defective).astype(int)


def test_a_node_looks_past_metrics_that_cannot_split_it():
    X, y = np.zeros((40, 17)), np.arange(40) % 2
    X[:, 11] = y
    assert (BinnedForest(20, random_state=0).fit(X, y).forest_.out_of_bag == y).all()


@pytest.mark.parametrize(
    "name", ["synthetic/birch-1", "jureczko/lucene-2.4", "jureczko/camel-1.6", "jureczko/poi-2.5"]
)
def test_it_agrees_with_scikit_learns_forest(name, public):
    if name.startswith("jureczko"):
        public(f"{name}.csv")
    data = sdpkit.load(name)
    ours = BinnedForest(300, random_state=0).fit(data.X, data.y).forest_.out_of_bag
    theirs = RandomForestClassifier(300, oob_score=True, random_state=0).fit(data.X, data.y)
    theirs = theirs.oob_decision_function_[:, 1]
    assert roc_auc_score(data.y, ours) == pytest.approx(roc_auc_score(data.y, theirs), abs=0.03)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.9


def test_smotes_children_do_not_give_away_rows_that_are_out_of_bag():
    X, y = noise()
    safe = BinnedForest(balance=True, random_state=0).fit(X, y).forest_.out_of_bag
    naive = (
        BinnedForest(random_state=0)
        .fit(*Smote(random_state=0).fit_resample(X, y))
        .forest_.out_of_bag
    )
    assert roc_auc_score(y, safe) == pytest.approx(0.5, abs=0.1)
    assert roc_auc_score(y, naive[: len(y)]) > 0.75
    assert safe.mean() > BinnedForest(random_state=0).fit(X, y).forest_.out_of_bag.mean() + 0.05


def test_boosted_stumps_rank_new_rows_as_well_as_scikit_learns():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = np.square(X).sum(axis=1) > 2.4  # no single cut comes near
    ours, theirs = (
        roc_auc_score(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1])
        for model in (BoostedStumps(), AdaBoostClassifier())
    )
    assert ours > max(0.95, theirs - 0.02)
