"""The classifiers against Weka's scores."""

import numpy as np
import pytest
from scipy.optimize import check_grad
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import (
    roc_auc_score,
)
from sklearn.tree import DecisionTreeClassifier

import sdpkit
from sdpkit import models
from sdpkit._numerics.java import JavaRandom
from sdpkit.evaluation import (
    PercentageSplit,
)
from sdpkit.models import (
    MLP,
    RandomForest,
)
from sdpkit.models import _shallow as rbf
from sdpkit.reducers import (
    MultiFilter,
)
from sdpkit.samplers import Resample

EXACT = {
    "NB": models.NaiveBayes(),
    "kNN": models.NearestNeighbour(growing_ranges=True),
    "kStar": models.KStar(),
    "OneR": models.OneR(),
    "PART": models.PART(),
    "DT": models.C45(),
    "SVM": models.LinearSVM(),
    "RF": models.RandomForest(),
    "MLP": models.MLP(),
}
ALL = [*EXACT.values(), models.RBFNetwork()]
NASA = ["CM1", "JM1", "KC1", "KC3", "MC1", "MC2", "MW1", "PC1", "PC2", "PC3", "PC4", "PC5"]
TUNED = MLP((10, 10), learning_rate=0.1, momentum=0.3)
# Training is chaotic on the first, and Weka's SVM stops short of the optimum on the others.
INEXACT = [("MLP", "PC3"), ("SVM", "KC1"), ("SVM", "PC4")]


def fit_on_split(model, X, y):
    """Return the test rows of Weka's split, and a copy of the model that is fitted on the rest."""
    train, test = next(PercentageSplit(70, 1).split(X, y))
    return test, clone(model).fit(X[train], y[train])


def nasa(name, public):
    public(f"nasa-clean/{name}.arff")
    data = sdpkit.load(f"nasa-clean/{name}")
    return data.X.to_numpy(), data.y.to_numpy()


@pytest.mark.parametrize("method", [*EXACT, "MLP-FS", "MLP-FS-ROS"])
def test_scores_on_a_synthetic_set_are_wekas(method, reference):
    table = reference("synthetic/learn").to_numpy()
    X, y, rows = table[:, :-1], table[:, -1], np.arange(len(table))
    if "FS" in method:
        X = MultiFilter(["best_first", "forward"]).fit_transform(X, y)
    if "ROS" in method:
        X, y = (sampler := Resample()).fit_resample(X, y)
        rows = sampler.sample_indices_
    test, model = fit_on_split(EXACT.get(method, TUNED), X, y)
    theirs = reference("synthetic/weka_scores").query("classifier == @method")
    assert rows[test].tolist() == theirs["row"].tolist()
    np.testing.assert_allclose(model.predict_proba(X[test])[:, 1], theirs["score"], atol=1e-9)


@pytest.mark.parametrize("name", ["CM1", "KC3", "MC2", "MW1"])
@pytest.mark.parametrize("method", EXACT)
def test_scores_on_small_nasa_sets_are_wekas(name, method, public, reference):
    X, y = nasa(name, public)
    test, model = fit_on_split(EXACT[method], X, y)
    theirs = reference("multifilter-mlp/scores_small").query(
        "dataset == @name and classifier == @method and protocol == 'as_published'"
    )
    np.testing.assert_allclose(model.predict_proba(X[test])[:, 1], theirs["score"], 0, 1e-11)


@pytest.mark.slow
@pytest.mark.parametrize("name", NASA)
@pytest.mark.parametrize("method", [*EXACT, "RBF"])
def test_counts_and_roc_area_on_all_nasa_sets_are_wekas(name, method, public, reference):
    X, y = nasa(name, public)
    test, model = fit_on_split(EXACT.get(method, models.RBFNetwork()), X, y)
    theirs = reference("multifilter-mlp/metrics").set_index(["dataset", "classifier"]).loc[name]
    theirs, exact = theirs.loc[method], method != "RBF" and (method, name) not in INEXACT
    area = roc_auc_score(y[test], model.predict_proba(X[test])[:, 1])
    assert area == pytest.approx(theirs["roc_area"], abs=1e-6 if exact else 0.05)
    if exact:
        counts = np.bincount(2 * y[test] + model.predict(X[test]), minlength=4)
        assert counts.tolist() == theirs[["tn", "fp", "fn", "tp"]].tolist()


@pytest.mark.parametrize("name", ["synthetic", "CM1", "KC3", "MC2", "MW1", "PC1", "PC2"])
def test_the_last_bit_of_the_metrics_does_not_move_the_rbf_network(name, public, reference):
    table = reference("synthetic/learn").to_numpy()
    X, y = (table[:, :-1], table[:, -1]) if name == "synthetic" else nasa(name, public)
    nudged = X * (1 + 2e-16 * np.random.default_rng(0).integers(-1, 2, X.shape))
    for seed in range(3):
        a, b = (fit_on_split(models.RBFNetwork(random_state=seed), t, y)[1] for t in (X, nudged))
        np.testing.assert_allclose(a.predict_proba(X), b.predict_proba(X), rtol=0, atol=2e-5)


@pytest.mark.parametrize("hidden", [(), (1,), (4, 8), (13, 5, 3)])
def test_backpropagation_equals_the_rule_applied_row_by_row(hidden):
    X, y = np.random.default_rng(0).uniform(-1, 1, (7, 3)), np.arange(7) % 2
    X[:2] = [[-1], [1]]  # so that scaling changes nothing
    weights = MLP(hidden, learning_rate=0, epochs=1).fit(X, y).weights_
    moves = [0] * len(weights)
    for row in [*JavaRandom(0).permutation(7)] * 30:
        values = [X[row]]
        for layer in weights:
            values.append(expit(layer[0] + values[-1] @ layer[1:]))
        error = [y[row], 1 - y[row]] - values[-1]
        for k in reversed(range(len(weights))):
            delta = error * values[k + 1] * (1 - values[k + 1])
            error = weights[k][1:] @ delta
            moves[k] = 0.3 * np.outer([1, *values[k]], delta) + 0.2 * moves[k]
            weights[k] = weights[k] + moves[k]
    for ours, expected in zip(MLP(hidden, epochs=30).fit(X, y).weights_, weights, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-13)


def test_a_forest_on_all_metrics_differs_from_bagging_by_its_random_numbers_alone(reference):
    learn, new = (reference(f"synthetic/{name}").to_numpy() for name in ("learn", "test"))
    theirs = BaggingClassifier(DecisionTreeClassifier(criterion="entropy"), 200, random_state=0)
    a, b = (
        each.fit(learn[:, :-1], learn[:, -1]).predict_proba(new[:, :-1])[:, 1]
        for each in (RandomForest(200, max_features="all"), theirs)
    )
    assert np.std(a - b) < 1.2 * np.sqrt(2 * np.mean(b * (1 - b)) / 200)


def test_a_forest_looks_past_metrics_that_cannot_split_a_node():
    table, y = np.zeros((40, 17)), np.arange(40) % 2
    table[:, 11] = np.nextafter(1, 1 + y)
    assert (RandomForest(5, max_features=1).fit(table, y).predict_proba(table)[:, 1] == y).all()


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
