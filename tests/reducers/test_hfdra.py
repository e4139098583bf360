"""HFDRA and kernel PCA."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.decomposition import KernelPCA
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sdpkit
from sdpkit import UsageError
from sdpkit._numerics import mic
from sdpkit.evaluation import (
    Protocol,
    Redundancy,
    evaluate,
)
from sdpkit.reducers import (
    HFDRA,
    KPCA,
    TopIG,
)
from sdpkit.reducers._base import shares
from sdpkit.reducers._hfdra import k_medoids
from sdpkit.samplers import Smote


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


def pipeline(reducer):
    steps = {"scale": StandardScaler(), "reduce": reducer, "balance": Smote(), "model": SVC()}
    return Pipeline(list(steps.items()))


def test_the_toy_example_gives_its_printed_digits():
    toy = json.loads((Path(__file__).parents[1] / "reference/hfdra/toy_example.json").read_text())
    printed = toy["printed"]
    hfdra = HFDRA(n_components=4, clusters=printed["clusters"], standardize=False)
    output = hfdra.fit_transform(toy["reconstructed_input"], [0, 1, 0])
    assert output.round(2).tolist() == printed["output"]
    assert not output[:, 3].any()


@pytest.mark.parametrize("reducer", [HFDRA(), HFDRA(3, 1.0), KPCA()], ids=repr)
def test_each_cluster_equals_scikit_learns_kernel_pca_on_old_and_new_rows(reducer, data):
    old, new = data.X[:301], data.X[301:]
    ours = np.vstack([reducer.fit_transform(old, data.y[:301]), reducer.transform(new)])
    Z = StandardScaler().fit(old).transform(data.X)
    theirs = [
        KernelPCA(d, kernel="rbf", eigen_solver="dense")
        .fit(Z[:301, members])
        .transform(Z[:, members])
        for members, d in zip(reducer.members_, reducer.dimensions_, strict=True)
    ]
    np.testing.assert_allclose(ours, np.hstack(theirs), rtol=0, atol=1e-8)
    np.testing.assert_allclose(reducer.transform(old), ours[:301], rtol=0, atol=1e-10)


def test_the_default_is_blind_to_units_and_names_its_clusters(data):
    hfdra = HFDRA().set_output(transform="pandas")
    output = hfdra.fit_transform(data.X, data.y)
    assert len(hfdra.clusters_) == 10
    assert sorted(name for cluster in hfdra.clusters_ for name in cluster) == sorted(data.X)
    assert any({"ic", "cbm"} <= set(cluster) for cluster in hfdra.clusters_)
    assert output.columns[0] == f"{hfdra.clusters_[0][0]}_kpc1"
    rescaled = data.X * np.geomspace(1e-3, 1e6, 20) - 5
    np.testing.assert_allclose(HFDRA().fit_transform(rescaled, data.y), output, atol=1e-8)


def test_a_grid_search_and_a_fold_loop_compute_each_folds_mic_once(data):
    mic._remembered.cache_clear()
    methods = {k: pipeline(HFDRA(k)) for k in (2, 5)} | {"FR": pipeline(Redundancy(TopIG()))}
    evaluate(methods, [data], cache=False)
    assert mic._remembered.cache_info()[:2] == (20, 10)
    search = GridSearchCV(methods[2], {"reduce__n_clusters": [2, 5]}, cv=2, scoring="roc_auc")
    assert search.fit(data.X, data.y).best_score_ > 0.5
    assert mic._remembered.cache_info().misses == 10 + 2 + 1


def test_ties_go_to_the_earlier_cluster_and_the_current_medoid():
    assert k_medoids(np.full((4, 4), 0.3), [2, 1]) == [[2, 0, 3], [1]]
    assert k_medoids(np.ones((3, 3)) - np.eye(3), [0, 1, 2]) == [[0], [1], [2]]


def test_shares_round_to_nearest_and_are_at_least_one():
    assert shares([[0], [1, 2], [3, 4, 5], [6, 7, 8, 9, 10, 11]], 3) == [1, 1, 1, 2]


def test_a_cluster_of_one_metric_is_mapped_and_not_copied(data):
    output = HFDRA().fit_transform(data.X[["loc"]], data.y)
    assert output.shape == (340, 1)
    assert 0.5 < abs(np.corrcoef(output[:, 0], data.X["loc"])[0, 1]) < 0.99


@pytest.mark.filterwarnings("error")
def test_components_that_the_rows_lack_are_zero_columns():
    two_rows = np.tile([[0.0, 1, 2, 3, 4, 5], [1, 0, 3, 2, 5, 4]], (150, 1))
    nearly_one = np.random.default_rng(0).normal(0, 1e-9, (300, 6))
    for X, real in (two_rows, 1), (np.ones((300, 6)), 0), (nearly_one, 0):
        kpca = KPCA(standardize=False)
        for output in kpca.fit_transform(X), kpca.transform(X + 1):
            assert output.any(axis=0).tolist() == [True] * real + [False] * (4 - real)


@pytest.mark.parametrize(("rows", "components"), [(30, 1), (79, 1), (200, 1), (200, 20)])
def test_equal_eigenvalues_are_all_found(rows, components):
    output = KPCA(components, standardize=False).fit_transform(np.eye(rows))
    expected = -np.expm1(-2 / rows) * np.eye(components)
    np.testing.assert_allclose(output.T @ output, expected, atol=1e-10)


@pytest.mark.filterwarnings("error")
def test_a_constant_metric_has_no_gain_and_no_effect(data):
    X = data.X[["loc", "wmc"]].assign(flat=0.1)
    hfdra = HFDRA(clusters=[[0, 1], [2]]).fit(X, data.y)
    assert hfdra.gain_[2] == 0 and not hfdra.transform(X.assign(flat=7.0))[:, -1].any()


@pytest.mark.parametrize(
    "reducer",
    [HFDRA(0), HFDRA(21), HFDRA(1.5), HFDRA(n_components="all"), HFDRA(clusters=[[0], [0, 1]])],
    ids=repr,
)
def test_a_bad_size_is_refused(reducer, data):
    with pytest.raises(UsageError, match="must"):
        reducer.fit(data.X, data.y)


def test_too_many_distinct_rows_are_sampled_and_repeated_ones_are_not(monkeypatch):
    X = np.random.default_rng(0).normal(size=(1200, 2)) * [1, 0.3]
    reducer = KPCA(1, standardize=False)
    whole, rounded = reducer.fit_transform(X), reducer.fit_transform(X.round())
    monkeypatch.setattr("sdpkit.reducers._hfdra.MOST_ROWS", 400)
    np.testing.assert_array_equal(reducer.fit_transform(X.round()), rounded)
    sampled = reducer.fit_transform(X)
    assert len(reducer.components_[0].rows) == 400
    assert abs(np.corrcoef(whole.T, sampled.T)[0, 1]) > 0.98


@pytest.mark.parametrize("defective", [2, 3, 6])
def test_a_handful_of_defective_rows_gives_as_many_folds(data, defective):
    few = replace(data, X=data.X[:60], y=pd.Series(np.arange(60) < defective, dtype=int))
    scores = evaluate({"HFDRA": pipeline(HFDRA())}, [few], cache=False).scores
    assert len(scores) == defective and scores["auc"].notna().all()


def test_one_defective_row_is_refused(data):
    lone = replace(data, y=pd.Series(np.arange(340) < 1, dtype=int))
    with pytest.raises(sdpkit.DataError, match="1 defective"):
        evaluate({"HFDRA": pipeline(HFDRA())}, [lone], cache=False)


def test_shuffled_labels_score_well_only_as_published(data):
    shuffled = replace(data, y=data.y.sample(frac=1, random_state=0))
    protocols = {
        "leaky": Protocol(fit_on_all_rows=["scale", "reduce", "balance"]),
        "sound": Protocol(),
    }
    scores = evaluate({"HFDRA": pipeline(HFDRA())}, [shuffled], protocols, cache=False).scores
    auc = scores.groupby("protocol")["auc"].mean()
    assert auc["leaky"] > 0.75 and abs(auc["sound"] - 0.5) < 0.1


def test_redundancy_counts_the_related_pairs_of_the_output():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    X, y = np.c_[x, -x, np.cos(x), noise], x > 0
    everything, best_two = Redundancy().fit(X), Redundancy(TopIG(2)).fit(X, y)
    assert (everything.mic_, everything.pearson_) == (3 / 6, 1 / 6)
    assert (best_two.mic_, best_two.width_, Redundancy(TopIG(1)).fit(X, y).mic_) == (1, 2, 0)
    apart = Redundancy(HFDRA(clusters=[[0], [1], [2], [3]])).fit(X, y)
    assert apart.mic_ == Redundancy().fit(apart.transform(X)).mic_ > 0
