from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import sdpkit
from sdpkit._numerics import mic
from sdpkit._numerics.mic import mic_exceeds, mic_matrix, mic_with


@pytest.mark.parametrize("file", ["softlab/ar1.arff", "relink/Safe.arff", "jureczko/ant-1.3.csv"])
def test_the_matrix_equals_minepys(public, reference, file):
    public(file)
    data = sdpkit.load(file.rpartition(".")[0])
    expected = reference(f"hfdra/mic_{data.name}").set_index("metric")
    ours = mic_matrix(data.X.assign(defective=data.y)[expected.columns])
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(mic_with(data.X, data.y), ours[-1, :-1], rtol=0, atol=1e-12)


def test_a_synthetic_matrix_equals_minepys(reference):
    ours = mic_matrix(reference("synthetic/learn").drop(columns="bug"))[np.triu_indices(20, 1)]
    np.testing.assert_allclose(ours, reference("synthetic/minepy")["mic"], rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ["aeeem/ML", "aeeem/JDT"])
def test_pairs_of_large_sets_equal_minepys(public, reference, name):
    public(f"{name}.arff")
    data = sdpkit.load(name)
    table = data.X.assign(defective=data.y)
    pairs = reference("hfdra/mic_pairs_large").query(f"file == '{name}.arff'")
    ours = [mic_with(table[[pair.a]], table[pair.b])[0] for pair in pairs.itertuples()]
    assert len(ours) >= 60
    np.testing.assert_allclose(ours, pairs["mic"], rtol=0, atol=1e-9)


def equipartition(sizes, bins):
    labels, held, target = [], 0, sum(sizes) / bins
    for i, size in enumerate(sizes):
        label = labels[-1] if labels else 0
        if held and held + size / 2 >= target:
            label, held = label + 1, 0
            target = sum(sizes[i:]) / (bins - label)
        labels.append(label)
        held += size
    return np.array(labels)


def plain_mic(x, y):
    """The definition, with no bound and no fixed point."""
    budget, best = max(len(x) ** 0.6, 4), 0
    for a, b in (x, y), (y, x):
        _, group, sizes = np.unique(b, return_inverse=True, return_counts=True)
        for r in range(2, int(budget / 2) + 1):
            columns = int(budget / r)
            table = pd.crosstab(a, equipartition(sizes, r)[group]).to_numpy()
            pure = np.where((table > 0).sum(axis=1) == 1, table.argmax(axis=1), np.nan)
            table = np.add.reduceat(table, np.flatnonzero(np.diff(pure, prepend=np.nan) != 0))
            if len(table) > 15 * columns:
                atoms = equipartition(table.sum(axis=1), 15 * columns)
                table = pd.DataFrame(table).groupby(atoms).sum().to_numpy()
            (p, q), running = table.shape, np.vstack([0 * table[0], table.cumsum(axis=0)])
            s, t = np.triu_indices(p + 1, 1)
            cost = np.where(np.eye(p + 1), 0, np.inf)
            column = running[t] - running[s]
            cost[s, t] = column.sum(axis=1) * entropy(column, axis=1)
            least = cost[0]
            for width in range(2, columns + 1 if q > 1 else 0):
                least = (least[:, None] + cost).min(axis=0)
                best = max(best, (cost[0, p] - least[p]) / (len(x) * np.log(min(width, q))))
    return best


@pytest.mark.parametrize("n", [2, 3, 11, 32, 33, 90, 243, 400])
def test_the_bounds_never_change_the_result(n):
    rng = np.random.default_rng(n)
    x = rng.normal(size=n)
    X = np.c_[x, np.sin(3 * x) + rng.normal(0, 0.5, n), rng.poisson(np.exp(x)), rng.random(n)]
    pairs = list(combinations(range(4), 2))
    expected = [plain_mic(X[:, i], X[:, j]) for i, j in pairs]
    np.testing.assert_allclose([mic_matrix(X)[pair] for pair in pairs], expected, atol=1e-11)


def test_only_the_order_of_values_matters():
    X = sdpkit.load("synthetic/cedar-1").X
    shuffled = np.log1p(X).sample(frac=1, random_state=0)
    assert (mic_matrix(X) == mic_matrix(shuffled)).all()
    assert (mic_matrix(X) == mic_matrix(X).T).all()


def test_constant_and_tied_columns():
    matrix = mic_matrix(np.c_[np.ones(100), np.arange(100) < 10, np.arange(100)])
    assert matrix[0].tolist() == [0, 0, 0]
    assert np.diag(matrix)[1:].tolist() == pytest.approx([entropy([1, 9], base=2), 1])
    assert mic_matrix([[1.0, 2.0]]).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.9])
def test_exceeding_agrees_with_the_matrix(threshold):
    X = sdpkit.load("synthetic/alder-1").X
    expected = (mic_matrix(X) > threshold) & ~np.eye(20, dtype=bool)
    assert expected.any() and (mic_exceeds(X, threshold) == expected).all()


def test_a_matrix_is_computed_once_and_cannot_be_spoilt():
    X = np.random.default_rng(0).random((40, 3))
    mic._remembered.cache_clear()
    mic_matrix(X)[:] = -1
    assert mic_matrix(2 * X).min() > 0
    assert mic._remembered.cache_info().misses == 1


@pytest.mark.parametrize("bad", [[[1, np.nan], [2, 3]], [1, 2, 3], np.empty((0, 2))])
def test_what_cannot_be_ranked_is_refused(bad):
    with pytest.raises(sdpkit.DataError, match="MIC"):
        mic_matrix(bad)


def test_a_table_that_would_take_mic_hours_is_refused():
    with pytest.raises(sdpkit.DataError, match=r"179,700 × 6,000.*sample of 5,564 rows"):
        mic.mic_matrix(np.zeros((6000, 600)))
