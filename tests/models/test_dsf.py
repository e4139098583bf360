import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline, make_pipeline
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import sdpkit
from sdpkit import DataError, UsageError
from sdpkit._numerics.forest import Bags
from sdpkit.data import Dataset
from sdpkit.evaluation import Protocol, evaluate
from sdpkit.evaluation._pooling import pooled
from sdpkit.evaluation._sized_folds import AccumulatingFolds, SizedFolds
from sdpkit.models._binned_forest import BinnedForest
from sdpkit.models._dsf import DSF, label_rows
from sdpkit.models._dsf_unnested import LABEL, METRICS, ROW, Annotate, PickAnnotated
from sdpkit.reducers._genetic import FITNESS, Confusions, GeneticSelector, _parents
from sdpkit.samplers._bagging import Bagging
from sdpkit.samplers._smote import Smote

QUICK = GeneticSelector(pool=8, generations=2, n_estimators=10)


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/larch-1")


def noise(rows, defective, metrics=10):
    rng = np.random.default_rng(0)
    return 100 * rng.random((rows, metrics)), rng.permutation(np.arange(rows) < defective) * 1


@pytest.mark.parametrize(
    "estimator",
    [
        QUICK,
        DSF(search=QUICK, n_estimators=20),
        DSF({"a": GaussianNB(), "b": BinnedForest(9, random_state=0)}),
    ],
    ids=["selector", "default members", "own members"],
)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    failed = {r["check_name"] for r in results if r["status"] != "passed"}
    assert failed <= {"check_array_api_input"}


def test_the_fitness_functions_equal_scikit_learns(data):
    y, masks = data.y.to_numpy(), np.array([np.arange(20) < 6, np.zeros(20, bool)])
    bags = Bagging(data.X.to_numpy(), y, True, 0).draw(25)
    flagged = bags.out_of_bag(np.arange(6)) > 0.5
    expected = {
        "accuracy": accuracy_score(y, flagged),
        "f_measure": f1_score(y, flagged),
        "g_mean": (precision_score(y, flagged) * recall_score(y, flagged)) ** 0.5,
    }
    for name in FITNESS:
        assert Confusions(bags).fitness(masks, name) == pytest.approx([expected[name], 0])


def test_dsf_finds_what_three_selectors_do_with_one_forest_per_mask(data, monkeypatch):
    alone = {name: GeneticSelector(name, random_state=1).fit(data.X, data.y) for name in FITNESS}
    grown, grow = [], Bags.out_of_bag
    monkeypatch.setattr(Bags, "out_of_bag", lambda b, c: grown.append(tuple(c)) or grow(b, c))
    dsf = DSF(random_state=1).fit(data.X, data.y)
    assert sorted(grown) == sorted({mask for each in alone.values() for mask in each.confusions_})
    for name, selector in alone.items():
        assert (dsf.masks_[name] == selector.get_support()).all()
        assert (dsf.progress_[name] == selector.progress_).all()


def test_the_best_mask_survives_and_is_the_answer(data):
    selector = GeneticSelector(random_state=0).fit(data.X, data.y)
    f1 = {mask: 2 * c[3] / (2 * c[3] + c[1] + c[2]) for mask, c in selector.confusions_.items()}
    best, mean = selector.progress_.T
    assert len(best) == 11 and (np.diff(best) >= 0).all() and mean[-1] > mean[0]
    assert f1[tuple(selector.selected_)] == best[-1] == max(f1.values())


@pytest.mark.parametrize(("crossover", "mutation"), [(0, 0), (1, 0), (0, 0.1)])
def test_only_crossover_and_mutation_make_new_masks(data, crossover, mutation):
    selector = GeneticSelector(pool=10, crossover=crossover, mutation=mutation, random_state=0)
    assert (len(selector.fit(data.X, data.y).confusions_) > 10) == bool(crossover or mutation)


def test_parents_differ_and_come_in_proportion_to_fitness():
    weights = np.array([0.1, 0.2, 0.3, 0.4])
    pairs = _parents(weights, *np.random.default_rng(0).random((2, 100_000)))
    expected = np.outer(weights / (1 - weights), weights) * (1 - np.eye(4))
    shares = np.bincount(pairs @ [4, 1], minlength=16).reshape(4, 4) / len(pairs)
    assert not shares.trace()
    np.testing.assert_allclose(shares, expected, atol=0.005)


def test_one_seed_gives_each_fold_its_own_first_population(data):
    selector = GeneticSelector(generations=0, random_state=0)
    first, second = (set(selector.fit(data.X[n:], data.y[n:]).confusions_) for n in (0, 1))
    assert not first & second


@pytest.mark.parametrize(
    "option",
    [{"fitness": "auc"}, {"pool": 1}, {"generations": 1.5}, {"elite": 51}, {"mutation": "0.1"}],
)
def test_a_bad_setting_is_named(data, option):
    with pytest.raises(UsageError, match=f"{min(option)} must be"):
        GeneticSelector(**option).fit(data.X, data.y)


def test_the_fallback_has_the_best_auc_and_not_the_best_accuracy():
    y = np.array([1, 0, 0, 0, 0, 0])
    held_out = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0]]).T
    labels, fallback = label_rows(held_out, y)
    assert (labels.tolist(), fallback) == ([0, 0, 1, 0, 0, 0], 0)


def test_dsf_learns_where_each_member_is_right():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 3)), columns=["side", "a", "b"])
    X["side"] = np.sign(X["side"])
    y = np.where(X["a"].where(X["side"] < 0, X["b"]) > 0, "faulty", "clean")
    members = {
        name: make_pipeline(make_column_transformer(("passthrough", [name])), LogisticRegression())
        for name in "ab"
    }
    dsf, test = DSF(members, random_state=0).fit(X[:600], y[:600]), X[600:]
    picks, each = dsf.pick(test), dsf.member_proba(test)
    assert set(picks) == {"a", "b"} and each.index.equals(test.index)
    assert (dsf.predict_proba(test)[:, 1] == each["a"].where(picks == "a", each["b"])).all()
    assert dsf.score(test, y[600:]) > 0.9
    assert (each > 0.5).eq(y[600:] == "faulty", axis=0).mean().max() < 0.82


@pytest.mark.parametrize("members", [None, {"a": make_pipeline(Smote(), KNeighborsClassifier())}])
def test_held_out_predictions_of_random_labels_are_near_chance(members):
    X, y = noise(400, 60)
    held_out = DSF(members, random_state=0).fit(X, y).held_out_
    assert max(roc_auc_score(y, column) for column in held_out.T) < 0.65


@pytest.mark.parametrize("defective", [1, 2, 4, 26, 29])
def test_a_handful_of_either_class_is_enough(defective):
    X, y = noise(30, defective)
    X[:, :5] += 1000 * y[:, None]
    scores = DSF(random_state=0).fit(X, y).predict_proba(X)[:, 1]
    assert roc_auc_score(y, scores) == 1


def test_one_label_needs_no_svc(data):
    dsf = DSF({"first": GaussianNB(), "same": GaussianNB()}).fit(data.X, data.y)
    assert isinstance(dsf.picker_, DummyClassifier)
    assert set(dsf.labels_) == set(dsf.pick(data.X)) == {"same"}


@pytest.mark.parametrize(
    ("members", "defective", "error", "cause"),
    [
        ({}, 9, UsageError, "by name"),
        ([GaussianNB()], 9, UsageError, "by name"),
        ({"svm": SVC()}, 9, UsageError, "'svm' has no predict_proba"),
        ({"nb": GaussianNB()}, 1, DataError, "2 rows of each class"),
    ],
)
def test_members_that_cannot_work_are_refused(members, defective, error, cause):
    with pytest.raises(error, match=cause):
        DSF(members).fit(*noise(30, defective))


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


def test_the_published_svc_finds_a_signal_in_random_labels():
    X, y = noise(400, 200)
    steps = [("annotate", annotate()), ("pick", PickAnnotated(SVC(gamma="auto")))]
    protocols = {
        "clean": Protocol(SizedFolds(in_order=True), fit_on_all_rows=["annotate"]),
        "leaky": Protocol(
            AccumulatingFolds(in_order=True), fit_on_all_rows=["annotate"], train_on_test_rows=True
        ),
    }
    sets = [Dataset("noise", "", pd.DataFrame(X), pd.Series(y), "", {})]
    auc = pooled(evaluate({"dsf": Pipeline(steps)}, sets, protocols).predictions)["auc"]
    clean, leaky = (
        auc.xs("clean", level="protocol").item(),
        auc.xs("leaky", level="protocol").item(),
    )
    assert clean < 0.6 and leaky > clean + 0.08


def test_the_notebook_reproduces_the_article(reproduced):
    folder = reproduced("dsf-ga")
    cells = pd.read_csv(folder / "cells.csv")
    by_set = cells.query("measure == 'auc'")
    auc = by_set.pivot(index=["protocol", "dataset"], columns="method", values="value")
    assert auc.shape == (3 * 24, 7) and auc.notna().all(axis=None)
    mean, singles = auc.groupby("protocol").mean(), list(FITNESS)

    published = by_set.query("table == 'table1' and protocol == 'as published'")
    error = (published["value"] - published["printed"]).groupby(published["method"])
    assert error.count().tolist() == [24] * 4
    assert error.agg(lambda each: each.abs().mean()).max() <= 0.04
    assert error.mean().abs().max() <= 0.025
    wins = cells.query("table == 'wins' and protocol == 'as published'").set_index("method")
    assert wins.at["dsf", "value"] >= 10 and wins.at["dsf, clean SVC", "value"] <= 3

    assert mean.at["as described", "dsf"] == pytest.approx(0.94, abs=0.01)
    nested = mean.loc["leak-free"]
    assert nested["dsf"] == pytest.approx(0.77, abs=0.02)
    assert nested["dsf"] == pytest.approx(nested[singles].mean(), abs=0.01)
    assert nested["dsf"] <= nested["forest"] + 0.005

    verdicts = pd.read_csv(folder / "claims.csv").set_index(["claim", "protocol"])["verdict"]
    assert len(verdicts) == 12 and "untestable" not in set(verdicts)
    assert verdicts["DSF", "as published"] != verdicts["DSF", "leak-free"] == "fails"
