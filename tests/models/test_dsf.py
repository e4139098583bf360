from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.dummy import DummyClassifier
from sklearn.metrics import (
    roc_auc_score,
)
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sdpkit
from sdpkit.evaluation import (
    AccumulatingFolds,
    Protocol,
    SizedFolds,
    evaluate,
    pooled,
)
from sdpkit.models import (
    DSF,
    Annotate,
    BinnedForest,
    PickAnnotated,
)
from sdpkit.models._dsf import LABEL, METRICS, ROW, label_rows
from sdpkit.reducers import (
    GeneticSelector,
)

QUICK = GeneticSelector(pool=8, generations=2, n_estimators=10)


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/larch-1")


def noise(rows, defective, metrics=10):
    rng = np.random.default_rng(0)
    return 100 * rng.random((rows, metrics)), rng.permutation(np.arange(rows) < defective) * 1


def test_the_fallback_has_the_best_auc_and_not_the_best_accuracy():
    y = np.array([1, 0, 0, 0, 0, 0])
    held_out = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0]]).T
    labels, fallback = label_rows(held_out, y)
    assert (labels.tolist(), fallback) == ([0, 0, 1, 0, 0, 0], 0)


def test_each_row_gets_the_score_of_the_member_that_is_picked(data):
    dsf = DSF(picker=DecisionTreeClassifier(), search=QUICK, random_state=0).fit(data.X, data.y)
    picks, each = dsf.pick(data.X), dsf.member_proba(data.X)
    assert len(set(picks)) > 1 and np.mean(picks == dsf.labels_) > 0.95
    assert each.index.equals(data.X.index)
    expected = [each[name].iloc[row] for row, name in enumerate(picks)]
    assert dsf.predict_proba(data.X)[:, 1].tolist() == expected


def test_held_out_predictions_of_random_labels_are_near_chance():
    X, y = noise(400, 60)
    held_out = DSF(random_state=0).fit(X, y).held_out_
    assert max(roc_auc_score(y, column) for column in held_out.T) < 0.65


def test_one_label_needs_no_svc(data):
    dsf = DSF(search=QUICK, random_state=0).fit(X := data.X[["loc"]], data.y)
    assert isinstance(dsf.picker_, DummyClassifier)
    assert set(dsf.labels_) == set(dsf.pick(X)) == {"g_mean"}


@pytest.mark.parametrize("defective", [1, 2, 4, 26, 29])
def test_a_handful_of_either_class_is_enough(defective):
    X, y = noise(30, defective)
    X[:, :5] += 1000 * y[:, None]
    scores = DSF(random_state=0).fit(X, y).predict_proba(X)[:, 1]
    assert roc_auc_score(y, scores) == 1


def test_a_grid_search_reaches_the_ga_and_the_picker(data):
    grid = {"search__pool": [4, 6], "picker__C": [2]}
    search = GridSearchCV(DSF(search=QUICK, picker=SVC()), grid, cv=2, error_score="raise")
    assert search.fit(data.X, data.y).best_estimator_.search.pool in (4, 6)


def annotate():
    return Annotate(QUICK, BinnedForest(10), SizedFolds(in_order=True), random_state=0)


def test_repeated_rows_act_as_they_would_on_a_plain_svc():
    X, y = noise(120, 50)
    table = annotate().fit_transform(X, y)
    *_, (train, test) = AccumulatingFolds(in_order=True).split(X, y)
    assert (table[:, ROW] == np.arange(120)).all() and (table[:, METRICS] == X).all()
    ours = PickAnnotated(SVC(gamma=1e-4)).fit(table[train], y[train]).picker_
    plain = SVC(gamma=1e-4).fit(X[train], table[train, LABEL])
    np.testing.assert_allclose(
        ours.decision_function(X[test]), plain.decision_function(X[test]), atol=0.01
    )


def test_the_published_svc_finds_a_signal_in_random_labels(data):
    X, y = noise(400, 200)
    steps = [("annotate", annotate()), ("pick", PickAnnotated(SVC(gamma="auto")))]
    protocols = {
        "clean": Protocol(SizedFolds(in_order=True), fit_on_all_rows=["annotate"]),
        "leaky": Protocol(
            AccumulatingFolds(in_order=True), fit_on_all_rows=["annotate"], train_on_test_rows=True
        ),
    }
    sets = [replace(data, X=pd.DataFrame(X), y=pd.Series(y))]
    auc = pooled(evaluate({"dsf": Pipeline(steps)}, sets, protocols).predictions)["auc"]
    clean, leaky = (
        auc.xs("clean", level="protocol").item(),
        auc.xs("leaky", level="protocol").item(),
    )
    assert clean < 0.6 and leaky > clean + 0.08
