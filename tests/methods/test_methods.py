import numpy as np
import pandas as pd
import pytest

from sdpkit import UsageError
from sdpkit.data import DEMO_PAIRS, load_pairs
from sdpkit.methods import (
    BANDIT,
    CLA,
    METHODS,
    ONE,
    DefectiveBefore,
    PercentileLogistic,
    camargo_cruz,
    method,
    turhan,
    watanabe,
)
from sdpkit.samplers import AtMost, ShuffleLabels

(PAIR,) = load_pairs(DEMO_PAIRS[2:3])


@pytest.mark.parametrize("name", sorted(METHODS.keys() - {BANDIT, "random order", "random forest"}))
def test_each_method_flags_the_same_modules_whatever_the_classes_are_called(name):
    def flags(labels):
        pipeline = method(name)
        pipeline.set_params(
            **{key: 0 for key in pipeline.get_params() if key.endswith("random_state")}
        )
        return pipeline.fit(PAIR.learn.X, labels).predict(PAIR.test.X)

    named = flags(PAIR.learn.y.map({0: "clean", 1: "buggy"}))
    assert (named == "buggy").tolist() == (flags(PAIR.learn.y) == 1).tolist()


def test_a_method_is_new_each_time_and_a_wrong_name_gets_the_right_one():
    method("ONE", size_metric="wmc")
    assert method("ONE")[-1].metric is None
    assert method("ONE", size_metric="wmc")[-1].metric == "wmc"
    with pytest.raises(UsageError, match=r"Did you mean 'HFDRA\+SVM'"):
        method("HFDRA")


def order(model, X, y, new=None):
    return np.argsort(-model.fit(X, y).decision_function(X if new is None else new)).tolist()


def test_one_puts_the_largest_fifth_of_the_lines_last():
    X = pd.DataFrame({"loc": [12, 11, *np.linspace(10, 9.1, 10)]})
    assert order(ONE(), X, np.arange(12) % 2) == [*range(2, 12), 1, 0]


def test_cla_counts_the_metrics_above_their_median():
    X = np.array([[1, 1, 1], [9, 1, 1], [9, 9, 9], [1, 9, 9]])
    assert order(CLA(), X, [0, 1, 0, 1]) == [2, 3, 1, 0]
    assert CLA().fit(X, [0, 1, 0, 1]).predict(X).tolist() == [0, 0, 1, 1]


def test_defective_before_goes_by_name_and_then_by_size():
    old = pd.DataFrame({"loc": [1, 2, 3]}, pd.Index(list("abc"), name="module"))
    new = pd.DataFrame({"loc": [9, 8, 2, 1]}, pd.Index(list("xcba"), name="module"))
    assert order(DefectiveBefore(), old, [1, 1, 0], new) == [2, 3, 0, 1]
    unnamed = (each.reset_index(drop=True) for each in (old, new))
    assert order(DefectiveBefore(), next(unnamed), [1, 1, 0], next(unnamed)[::-1]) == [3, 2, 1, 0]


def test_percentiles_are_taken_within_each_release():
    X, y = PAIR.learn.X.to_numpy(), PAIR.learn.y.to_numpy()
    both, release = np.tile(y, 2), np.repeat([0, 1], len(y))
    same, scaled = (
        PercentileLogistic().fit(np.vstack([X, X * n]), both, release) for n in (1, 100)
    )
    np.testing.assert_allclose(same.decision_function(X), scaled.decision_function(X * 7))


def test_the_transfer_methods_by_hand():
    X, y, release = np.expm1(np.arange(12.0))[:, None], np.arange(12) % 2, np.arange(12) // 6
    target = np.expm1([[20.0], [21], [25]])
    assert np.median(camargo_cruz(X, y, release, target)[0]) == pytest.approx(21)
    np.testing.assert_allclose(turhan(X, y, release, target)[0].ravel(), range(2, 12))
    np.testing.assert_allclose(
        watanabe(X, y, release, target)[0].reshape(2, 6).mean(axis=1), target.mean()
    )


def test_a_sample_keeps_a_rare_class_and_every_unlabelled_row():
    y = np.repeat([0, 1, -1], [980, 20, 50])
    rows, kept = AtMost(100, random_state=0).fit_resample(np.arange(len(y))[:, None], y)
    assert np.bincount(kept + 1).tolist() == [50, 98, 10] and (y[rows.ravel()] == kept).all()
    shuffled = ShuffleLabels(random_state=0).fit_resample(rows, kept)[1]
    assert (
        (shuffled != kept).any()
        and sorted(shuffled) == sorted(kept)
        and (shuffled[-50:] == -1).all()
    )
