import numpy as np
import pytest
from numba import njit
from sklearn.tree import DecisionTreeClassifier

from sdpkit import DataError, UsageError
from sdpkit._numerics import forest
from sdpkit._numerics.forest import BINS, Bags, _lowest_bit, bin_edges, to_bins
from sdpkit.models import (
    BinnedForest,
)
from sdpkit.samplers._bagging import Bagging


def noise(rows=400, defective=60):
    return np.random.default_rng(0).random((rows, 8)), (np.arange(rows) < defective).astype(int)


def bags(X, y, counts):
    edges = bin_edges(X)
    return Bags(to_bins(X, edges), edges, y, np.array(counts), len(y), 0)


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


def test_numbas_private_count_of_trailing_zeros_finds_each_bit():
    lowest = njit(lambda word: _lowest_bit(word))
    assert [lowest(np.uint64(2**63 | 2**bit)) for bit in range(64)] == list(range(64))
