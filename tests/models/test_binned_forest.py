import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import sdpkit
from sdpkit import DataError, UsageError
from sdpkit._numerics import forest
from sdpkit._numerics.forest import BINS, Bags, bin_edges, to_bins
from sdpkit.models._binned_forest import BinnedForest
from sdpkit.samplers._bagging import Bagging
from sdpkit.samplers._smote import Smote, double_minority


def noise(rows=400, defective=60):
    return np.random.default_rng(0).random((rows, 8)), (np.arange(rows) < defective).astype(int)


def bags(X, y, counts):
    edges = bin_edges(X)
    return Bags(to_bins(X, edges), edges, y, np.array(counts), len(y), 0)


def test_scikit_learns_checks_with_smote():
    results = check_estimator(BinnedForest(10, balance=True), on_skip=None)
    failed = {r["check_name"] for r in results if r["status"] != "passed"}
    assert failed <= {"check_array_api_input"}


@pytest.mark.parametrize("seed", range(10))
def test_on_one_metric_the_trees_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.permutation(np.arange(90) % 30)[:, None] * 1.0, rng.integers(0, 2, 90)
    counts = rng.poisson(1, (6, 90))
    trees = [DecisionTreeClassifier().fit(X, y, sample_weight=weights) for weights in counts]
    votes = np.array([tree.predict_proba(X)[:, 1] for tree in trees])
    expected = np.ma.array(votes, mask=counts > 0).mean(axis=0).filled(y.mean())
    ours, column = bags(X, y, counts), np.array([0])
    np.testing.assert_allclose(ours.out_of_bag(column), expected)
    np.testing.assert_allclose(ours.forest(column).out_of_bag, expected)
    np.testing.assert_allclose(ours.forest(column).predict_proba(X)[:, 1], votes.mean(axis=0))


@pytest.mark.parametrize("seed", range(10))
def test_given_every_metric_a_node_takes_scikit_learns_split(seed):
    rng = np.random.default_rng(seed)
    bins, y = rng.integers(0, BINS, (7, 500), np.uint8), rng.integers(0, 2, 500, np.uint8)
    counts, nodes = rng.poisson(1, (1, 500)).astype(np.uint16), np.empty((1000, 3), np.int32)
    forest._grow(bins, y, counts, 7, seed, np.zeros(500), nodes)
    tree = DecisionTreeClassifier(max_depth=1).fit(bins.T, y, sample_weight=counts[0]).tree_
    assert nodes[0, :2].tolist() == [tree.feature[0], int(tree.threshold[0])]


def test_a_node_looks_past_metrics_that_cannot_split_it():
    X, y = np.zeros((40, 17)), np.arange(40) % 2
    X[:, 11] = y
    assert (BinnedForest(20, random_state=0).fit(X, y).out_of_bag_ == y).all()


@pytest.mark.parametrize(
    "name", ["synthetic/birch-1", "jureczko/lucene-2.4", "jureczko/camel-1.6", "jureczko/poi-2.5"]
)
def test_it_agrees_with_scikit_learns_forest(name, public):
    if name.startswith("jureczko"):
        public(f"{name}.csv")
    data = sdpkit.load(name)
    ours = BinnedForest(300, random_state=0).fit(data.X, data.y).out_of_bag_
    theirs = RandomForestClassifier(300, oob_score=True, random_state=0).fit(data.X, data.y)
    theirs = theirs.oob_decision_function_[:, 1]
    assert roc_auc_score(data.y, ours) == pytest.approx(roc_auc_score(data.y, theirs), abs=0.03)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.9


def test_smotes_children_do_not_give_away_rows_that_are_out_of_bag():
    X, y = noise()
    safe = BinnedForest(balance=True, random_state=0).fit(X, y).out_of_bag_
    naive = BinnedForest(random_state=0).fit(*Smote(random_state=0).fit_resample(X, y)).out_of_bag_
    assert roc_auc_score(y, safe) == pytest.approx(0.5, abs=0.1)
    assert roc_auc_score(y, naive[: len(y)]) > 0.75
    assert safe.mean() > BinnedForest(random_state=0).fit(X, y).out_of_bag_.mean() + 0.05


def test_a_mask_scores_the_same_whatever_came_before():
    drawn = Bagging(*noise(), True, 0).draw(10)
    first = drawn.out_of_bag(np.array([1, 2, 5, 6]))
    assert (drawn.out_of_bag(np.array([0, 3])) != first).any()
    assert (drawn.out_of_bag(np.array([1, 2, 5, 6])) == first).all()


def test_bins_keep_rare_values_and_never_exceed_the_limit():
    rng = np.random.default_rng(0)
    rare, skewed = np.arange(3200) == 7, np.maximum(0, rng.normal(-1, 1, 3200))
    X = np.column_stack([rare, rng.random(3200), np.ones(3200), skewed, 1e308 * rng.random(3200)])
    bins = to_bins(X, bin_edges(X))
    assert (bins[0] == rare).all()
    assert np.bincount(bins[1]).tolist() == np.bincount(bins[4]).tolist() == [100] * BINS
    assert not bins[2].any()
    assert ((bins[3] > 0) == (skewed > 0)).all()


def test_what_the_forest_cannot_hold_is_refused():
    with pytest.raises(DataError, match="at most 500,000 rows"):
        BinnedForest().fit(np.zeros((500_001, 1)), np.arange(500_001) % 2)
    with pytest.raises(DataError, match="cannot weigh"):
        bags(*noise(), np.full((1, 400), 6000))
    with pytest.raises(UsageError, match="n_estimators"):
        BinnedForest(0).fit(*noise())


@pytest.mark.parametrize("strategy", ["auto", 0.5, double_minority])
@pytest.mark.parametrize("minority", [0, 1])
def test_smote_is_imbalanced_learns_and_names_each_rows_parents(strategy, minority):
    X, y = noise()
    X, y = pd.DataFrame(X[::-1]).add_prefix("m"), y[::-1] if minority else 1 - y[::-1]
    smote = Smote(sampling_strategy=strategy, random_state=3)
    ours, labels = smote.fit_resample(X, y)
    theirs, _ = SMOTE(sampling_strategy=strategy, random_state=3).fit_resample(X, y)
    pd.testing.assert_frame_equal(ours, theirs)
    assert (labels[smote.parents_] == minority).all()
    child, (a, b) = ours.to_numpy()[400:], X.to_numpy()[smote.parents_.T]
    step = (child - a) / (b - a)
    assert np.allclose(step, step[:, :1]) and (step >= 0).all() and (step <= 1).all()


@pytest.mark.parametrize(("defective", "made"), [(1, 0), (2, 16), (10, 0)])
def test_smote_on_a_tiny_or_equal_minority(defective, made):
    smote = Smote(random_state=0)
    assert len(smote.fit_resample(*noise(20, defective))[1]) == 20 + made
    assert smote.parents_.shape == (made, 2)
