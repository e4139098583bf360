"""The faster forms of scikit-learn's SVC, forest, imputer and input checks, against those."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy
from sklearn.base import BaseEstimator
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import validate_data

import sdpkit
from sdpkit._numerics import cart, gaussian
from sdpkit._numerics.validation import rows_and_labels, rows_to_score
from sdpkit.evaluation import evaluate
from sdpkit.models import KernelSVM, NaiveBayes, RandomForest
from sdpkit.preprocessing import imputer

DATA = sdpkit.load("synthetic/birch-1")
X, Y = DATA.X.to_numpy(), DATA.y.to_numpy()
NEW = sdpkit.load("synthetic/birch-2").X.to_numpy()


@pytest.mark.parametrize("seed", range(12))
def test_the_svms_scores_are_svcs(seed):
    rng = np.random.default_rng(seed)
    rows, metrics = rng.integers(20, 400), rng.integers(1, 20)
    table = scale(X[:, :metrics]) if seed % 3 else X[:, :metrics]
    drawn = np.r_[Y.argmax(), Y.argmin(), rng.integers(len(Y), size=rows)]  # many are repeated
    fit = table[drawn], Y[drawn], rng.integers(1, 4, len(drawn)) if seed % 2 else None
    settings = {"C": [0.01, 1, 30][seed // 4], "gamma": ["scale", "auto", 0.3, "scale"][seed % 4]}
    ours = KernelSVM(scale=None, **settings).fit(*fit).decision_function(table)
    theirs = SVC(tol=1e-6, **settings).fit(*fit).decision_function(table)
    np.testing.assert_allclose(ours, theirs, atol=0.01)
    assert np.median(np.abs(ours - theirs)) < 1e-3


def test_with_more_classes_the_svm_votes_as_svc_does():
    table, classes = scale(np.log1p(X)), np.array(list("dcba"))[2 * (X[:, 3] > 5) + (X[:, 0] > 6)]
    ours = KernelSVM().fit(X, classes).predict(X)
    assert len(set(ours)) == 4 and (ours == SVC().fit(table, classes).predict(table)).all()


def test_the_svms_scores_depend_neither_on_its_memory_nor_on_a_rows_place(monkeypatch):
    rows = np.vstack([NEW, NEW[::-1]])
    expected = KernelSVM(C=10).fit(X, Y).decision_function(rows)
    monkeypatch.setattr(gaussian, "KEPT_VALUES", 0)
    np.testing.assert_array_equal(KernelSVM(C=10).fit(X, Y).decision_function(rows), expected[::-1])


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_the_svm_refuses_a_bad_weight(weight):
    with pytest.raises(sdpkit.DataError, match="sample_weight must"):
        KernelSVM().fit(X, Y, np.r_[weight, np.ones(len(Y) - 1)])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("unit", [1e-160, 1e160])
def test_the_svm_refuses_metrics_whose_variance_no_float_holds(unit):
    with pytest.raises(sdpkit.DataError, match="too large or too small"):
        KernelSVM(scale=None).fit(X * unit, Y)
    rescaled, plain = (KernelSVM(scale="minmax").fit(t, Y).predict(t) for t in (X * unit, X))
    assert (rescaled == plain).all()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(("rows", "values"), [(60, 8), (500, 200), (9000, 10**9)])
def test_every_node_of_a_tree_takes_a_best_cut_midway_between_its_rows(criterion, rows, values):
    rng = np.random.default_rng(0)
    table = rng.integers(values, size=(rows, 3)).astype(float)
    y = (table[:, 1] > 0.6 * values) ^ (rng.random(rows) < 12 / rows)
    (tree,) = cart.grow_trees(table, y, 1, 3, criterion == "entropy", np.random.default_rng(1))

    def impurity(*sides):
        shares = [np.bincount(y[side]) / len(side) for side in sides]
        each = [1 - p @ p if criterion == "gini" else -xlogy(p, p).sum() for p in shares]
        return np.dot(each, [len(side) for side in sides])

    held = {0: np.random.default_rng(1).integers(rows, size=rows)}
    for node, ((metric, child), value) in enumerate(zip(*tree, strict=True)):
        own = held[node]
        if metric < 0:
            assert value == y[own].mean() and (value in (0, 1) or not np.ptp(table[own], 0).any())
            assert (tree.score(table[own]) == value).all()
            continue
        sides = own[table[own, metric] <= value], own[table[own, metric] > value]
        held[child], held[child + 1] = sides
        assert value == (table[sides[0], metric].max() + table[sides[1], metric].min()) / 2
        ranks = np.column_stack([np.unique(x, return_inverse=True)[1] for x in table[own].T])
        leaves = DecisionTreeClassifier(criterion=criterion, max_depth=1).fit(ranks, y[own])
        left = leaves.apply(ranks) == 1
        assert impurity(*sides) == pytest.approx(impurity(own[left], own[~left]))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (RandomForest(400), RandomForestClassifier(400, criterion="entropy", max_features=5)),
        (RandomForest(400, criterion="gini", max_features="all"), BaggingClassifier(None, 400)),
    ],
)
def test_a_forest_differs_from_scikit_learns_by_its_random_numbers_alone(ours, theirs):
    theirs.set_params(random_state=0)
    a, b = (each.fit(X, Y).predict_proba(NEW)[:, 1] for each in (ours, theirs))
    assert np.std(a - b) < 1.2 * np.sqrt(2 * np.mean(b * (1 - b)) / 400)


def test_a_forest_looks_past_metrics_that_cannot_split_a_node():
    table, y = np.zeros((40, 17)), np.arange(40) % 2
    table[:, 11] = np.nextafter(1, 1 + y)
    assert (RandomForest(5, max_features=1).fit(table, y).predict_proba(table)[:, 1] == y).all()


@pytest.mark.parametrize("rows", [1, 2, 7, 50])
def test_the_imputer_is_scikit_learns(rows):
    gaps = DATA.X.mask(np.random.default_rng(0).random(X.shape) < np.linspace(0, 1, 20))
    theirs = SimpleImputer(strategy="median", keep_empty_features=True).set_output(
        transform="pandas"
    )
    for table in gaps, gaps.to_numpy(), gaps.astype("Float64"):
        pd.testing.assert_frame_equal(
            imputer().fit(table[:rows]).transform(table), theirs.fit(table[:rows]).transform(table)
        )


TABLES = {
    "frame": DATA.X,
    "array": X,
    "reordered": DATA.X.iloc[:, ::-1],
    "narrower": DATA.X.iloc[:, 1:],
    "narrower array": X[:, 1:],
    "numbered": pd.DataFrame(X),
    "mixed names": DATA.X.rename(columns={"loc": 0}),
    "repeated names": DATA.X.rename(columns={"loc": "wmc"}),
    "some whole": DATA.X.astype({"loc": int}),
    "text": DATA.X.assign(loc="many"),
    "gap": DATA.X.assign(loc=np.nan),
    "infinite": np.where(X > 99, np.inf, X),
    "no rows": DATA.X[:0],
    "one line": X[:, 0],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", ["frame", "array"])
@pytest.mark.parametrize("name", TABLES)
def test_the_short_cut_accepts_and_refuses_what_scikit_learn_does(first, name):
    def outcomes(fit, score):
        estimator, found = BaseEstimator(), []
        estimator.fit = None
        fit(estimator, TABLES[first], Y)
        for call in lambda t: score(estimator, t), lambda t: fit(estimator, t, DATA.y)[0]:
            try:
                values = call(TABLES[name]).tolist()
                found.append((values, {key: repr(value) for key, value in vars(estimator).items()}))
            except Exception as error:
                found.append(type(error))
        return found

    validate = partial(validate_data, dtype=np.float64)
    expected = outcomes(validate, partial(validate, reset=False))
    assert outcomes(rows_and_labels, rows_to_score) == expected
    with pytest.raises(NotFittedError):
        rows_to_score(KernelSVM(), TABLES[name])


def test_the_fold_loop_calls_a_predict_that_a_subclass_has_replaced():
    class Contrary(NaiveBayes):
        def predict(self, X):
            return 1 - super().predict(X)

    rows = evaluate({"plain": NaiveBayes(), "contrary": Contrary()}, [DATA]).predictions
    plain, contrary = (part.predicted.to_numpy() for _, part in rows.groupby("method", sort=False))
    assert (plain == (rows.score[: len(Y)] >= 0.5)).all() and (contrary == 1 - plain).all()


def test_the_fold_loop_takes_a_wrapper_whose_class_has_no_predict():
    class Wrapper(BaseEstimator):
        def fit(self, X, y):
            self.model_ = NaiveBayes().fit(X, y)
            return self

        def __getattr__(self, name):
            if name in ("predict", "predict_proba", "classes_"):
                return getattr(self.model_, name)
            raise AttributeError(name)

    rows = evaluate({"plain": NaiveBayes(), "wrapped": Wrapper()}, [DATA], cache=False).predictions
    plain, wrapped = (part.predicted.to_numpy() for _, part in rows.groupby("method"))
    assert (wrapped == plain).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-200, 1e160])
def test_z_scores_do_not_depend_on_a_metrics_unit(unit):
    found, expected = (KernelSVM(scale="standard").fit(t, Y) for t in (X * unit, X))
    np.testing.assert_allclose(found.support_vectors_, expected.support_vectors_, atol=1e-12)


def test_the_fold_loop_takes_a_model_that_is_already_fitted():
    fitted = NaiveBayes().fit(DATA.X, Y)
    rows = evaluate({"frozen": FrozenEstimator(fitted)}, [DATA]).predictions.sort_values("row")
    np.testing.assert_allclose(rows.score, fitted.predict_proba(DATA.X)[:, 1])
