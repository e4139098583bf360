"""The classifiers against Weka's scores and counts, and the notebook against the paper."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad
from sklearn.metrics import roc_auc_score

import sdpkit
from sdpkit import models
from sdpkit.evaluation import PercentageSplit
from sdpkit.models import _rbf as rbf

EXACT = {
    "NB": models.NaiveBayes(),
    "kNN": models.NearestNeighbour(growing_ranges=True),
    "kStar": models.KStar(),
    "OneR": models.OneR(),
    "PART": models.PART(),
    "DT": models.C45(),
    "SVM": models.LinearSVM(),
    "MLP": models.MLP(),
}
ALL = [*EXACT.values(), models.RBFNetwork(), models.RandomForest()]
MEASURES = ["f_measure", "accuracy", "roc_area", "mcc"]


@pytest.mark.parametrize("name", ["CM1", "KC3", "MC2", "MW1"])
@pytest.mark.parametrize("method", EXACT)
def test_scores_are_wekas(name, method, public, reference):
    public(f"nasa-clean/{name}.arff")
    data = sdpkit.load(f"nasa-clean/{name}")
    train, test = next(PercentageSplit(70, 1).split(data.X, data.y))
    model = EXACT[method].fit(data.X.iloc[train], data.y.iloc[train])
    theirs = reference("multifilter-mlp/scores_small").query(
        f"dataset == {name!r} and classifier == {method!r} and protocol == 'as_published'"
    )
    ours = model.predict_proba(data.X.iloc[test])[:, 1]
    np.testing.assert_allclose(ours, theirs["score"], rtol=0, atol=1e-11)


@pytest.fixture
def cells(reproduced):
    cells = pd.read_csv(reproduced("multifilter-mlp") / "cells.csv")
    return cells[cells["measure"].isin(MEASURES)]


def test_the_notebook_gives_wekas_measures(cells, reference):
    theirs = reference("multifilter-mlp/metrics").rename(columns={"classifier": "method"})
    theirs["protocol"] = theirs["protocol"].map(
        {"as_published": "as published", "leak_free": "leak-free"}
    )
    keys = ["method", "dataset", "protocol"]
    theirs = theirs.set_index(keys).sort_index()[MEASURES]
    ours = cells.pivot(index=keys, columns="measure", values="value").loc[theirs.index, MEASURES]
    chaotic = [("MLP", "PC3"), ("MLP-FS-ROS", "PC4"), ("SVM", "KC1"), ("SVM", "PC4")]
    exact = theirs.drop(["RBF", "RF"]).drop(chaotic)
    np.testing.assert_allclose(ours.loc[exact.index], exact, atol=1e-6)
    for method, each_set in {"RBF": 0.06, "RF": 0.1, "SVM": 0.011}.items():
        gap = (ours - theirs).loc[method, "roc_area"]
        assert abs(gap.mean()) <= 0.015 and gap.abs().max() <= each_set


def test_the_notebook_reproduces_the_paper(cells, reproduced):
    matched = pd.read_csv(reproduced("multifilter-mlp") / "tables/agreement.csv", index_col=0)
    assert matched["cells"].sum() == 576 and matched["matched"].sum() >= 470
    assert matched.loc[["NB", "kNN", "kStar", "OneR", "PART", "DT"], "matched"].sum() == 288
    f_measure = cells.query("method == 'MLP-FS-ROS' and measure == 'f_measure'")
    assert f_measure.groupby("protocol")["value"].mean().to_dict() == pytest.approx(
        {"as published": 0.755, "leak-free": 0.39}, abs=0.005
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ALL, ids=repr)
@pytest.mark.parametrize("shape", ["constant", "two rows", "one defect", "huge", "adjacent"])
def test_degenerate_tables_give_probabilities(model, shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 3)), np.arange(30) % 2
    X, y = {
        "constant": (0 * X, y),
        "two rows": (X[:2], y[:2]),
        "one defect": (X, np.arange(30) == 7),
        "huge": (X * [1e12, 1e-12, 0], y),
        "adjacent": (1e15 + 0.125 * y[:, None] + 0 * X, y),
    }[shape]
    scores = model.fit(X, y).predict_proba(np.r_[X, 1e6 * rng.normal(size=(5, 3))])
    np.testing.assert_allclose(scores.sum(axis=1), 1)


@pytest.mark.parametrize("model", [models.KStar(), models.NaiveBayes()], ids=repr)
def test_products_over_600_metrics_do_not_underflow(model):
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(y[:, None], size=(80, 600)) * 100
    assert model.fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9


def test_only_growing_ranges_depend_on_the_order_of_the_test_rows():
    X, y, new = [[0, 0], [1, 1]], [0, 1], np.array([[100, 0], [1, 0.2]])
    assert models.NearestNeighbour().fit(X, y).predict(new)[1] == 1
    growing = models.NearestNeighbour(growing_ranges=True).fit(X, y)
    assert (growing.predict(new)[1], growing.predict(new[::-1])[0]) == (0, 1)


def test_the_rbf_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    X = rng.random((20, 3))
    arguments = X, (X**2).sum(axis=1), rng.random((2, 20)), 0.01
    loss, gradient = (lambda flat, i=i: rbf._loss(flat, *arguments)[i] for i in (0, 1))
    assert check_grad(loss, gradient, rng.normal(0, 0.5, 18)) < 1e-5


@pytest.mark.parametrize("name", ["JM1", "KC1"])
def test_naive_bayes_ties_scores_near_one_as_weka_does(name, public, reference):
    public(f"nasa-clean/{name}.arff")
    data = sdpkit.load(f"nasa-clean/{name}")
    train, test = next(PercentageSplit(70, 1).split(data.X, data.y))
    model = models.NaiveBayes().fit(data.X.iloc[train], data.y.iloc[train])
    ours = roc_auc_score(data.y.iloc[test], model.predict_proba(data.X.iloc[test])[:, 1])
    theirs = reference("multifilter-mlp/metrics").query("dataset == @name and classifier == 'NB'")
    assert ours == pytest.approx(theirs["roc_area"].item(), abs=1e-6)
