import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import sdpkit
from sdpkit._files import kit_folder
from sdpkit.data import load_pairs
from sdpkit.evaluation import evaluate, measure
from sdpkit.ranking._weights import HISTORY
from sdpkit.ranking.model import History, RiskRanker, percentiles


@pytest.fixture(scope="module")
def pair():
    return load_pairs([["synthetic/birch-1", "synthetic/birch-2"]])[0]


def fitted(X, y, **options):
    return RiskRanker(random_state=0, **options).fit(X, y)


@pytest.mark.slow
def test_scikit_learns_checks_pass_but_for_single_rows_and_unclear_labels():
    results = check_estimator(RiskRanker(), on_skip=None, on_fail=None)
    failed = {r["check_name"]: str(r["exception"]) for r in results if r["status"] == "failed"}
    failed = {name for name in failed if "means defective" not in failed[name]}  # such as 1 and 2
    assert failed == {"check_methods_subset_invariance"}


def test_it_needs_no_arguments_in_the_fold_loop(pair):
    pair = replace(pair, test=replace(pair.test, X=pair.test.X.reset_index(drop=True)))
    result = evaluate({"sdpkit": RiskRanker()}, [pair], cache=False)
    direct = fitted(pair.learn.X, pair.learn.y).decision_function(pair.test.X)
    np.testing.assert_allclose(result.predictions["score"], direct)
    assert result.scores["warnings"].item() == ""


def test_percentiles_share_ties_and_leave_gaps_in_the_middle():
    X = np.array([[1, 5, np.nan], [1, 5, np.nan], [9, 5, np.nan], [np.nan, 5, np.nan]])
    expected = np.array([[-1 / 3, 0, 0], [-1 / 3, 0, 0], [2 / 3, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(percentiles(X), expected * 3**0.5)


def test_units_and_the_order_of_the_rows_do_not_count(pair):
    X, y, new = pair.learn.X, pair.learn.y, pair.test.X
    plain = fitted(X, y, history=False).decision_function(new)
    cubed = fitted(X**3, y, history=False).decision_function(new[::-1] ** 3)
    np.testing.assert_array_equal(plain, cubed[::-1])


def test_a_module_alone_is_placed_among_the_earlier_release(pair):
    model = fitted(pair.learn.X, pair.learn.y)
    order = model.decision_function(pair.test.X).argsort()
    assert [model.predict(pair.test.X.iloc[[i]]).item() for i in order[[0, -1]]] == [0, 1]


@pytest.mark.parametrize("other", ["loc", "noise"])
@pytest.mark.parametrize("rate", [0.1, 0.9])
def test_it_finds_a_metric_that_falls_with_risk_through_gaps(other, rate):
    rng = np.random.default_rng(0)
    y = rng.random(800) < rate
    X = pd.DataFrame({other: rng.random(800), "flat": 1.0, "experience": rng.normal(-2.0 * y)})
    X = X.mask(rng.random(X.shape) < 0.05).assign(empty=np.nan)
    assert roc_auc_score(y[400:], fitted(X[:400], y[:400]).risk(X[400:])) > 0.75


@pytest.mark.parametrize("dropped", [[], ["loc"]])
def test_clear_labels_overrule_the_preference_for_size(pair, dropped):
    X, new = (data.X.drop(columns=dropped) for data in (pair.learn, pair.test))
    plain, mirrored = (fitted(sign * X, pair.learn.y).risk(sign * new) for sign in (1, -1))
    assert np.corrcoef(plain, mirrored)[0, 1] > 0.98


def test_two_rows_leave_the_order_to_size():
    model = fitted(pd.DataFrame({"loc": [1.0, 2.0]}), [1, 0])
    assert model.risk(pd.DataFrame({"loc": [5.0, 9.0, 7.0]})).argsort().tolist() == [0, 2, 1]


@pytest.mark.parametrize("classes", [["clean", "buggy"], [-1, 1], [False, True], ["N", "Y"]])
def test_it_finds_the_defective_class_by_any_name(pair, classes):
    X, y, new = pair.learn.X, pair.learn.y, pair.test.X
    plain, named = fitted(X, y), fitted(X, np.array(classes)[y])
    np.testing.assert_array_equal(named.risk(new), plain.risk(new))
    assert named.predict(new).tolist() == np.array(classes)[plain.predict(new)].tolist()
    scores, expected = named.decision_function(new), roc_auc_score(pair.test.y, plain.risk(new))
    assert roc_auc_score(np.array(classes)[pair.test.y], scores) == pytest.approx(expected)


def test_history_by_name():
    names = pd.Index(["a.X", "a.Y", "b.Z", "b.Z"])
    old = History(np.array([[1, 1], [2, np.nan], [3, 3], [3, 3]]), np.array([1, 0, 0, 0]), names)
    new = np.array([[1, 7], [2, np.nan], [9, 9], [9, 9], [9, 9]])
    terms = old.terms(new, pd.Index(["a.X", "a.Y", "b.Z", "a.New", "c.New"]))
    expected = {
        "defective before": [0.75, -0.25, 0, 0, 0],
        "changed": [0.25, -0.25, 0, 0, 0],
        "unchanged": [-0.5, 0.5, 0, 0, 0],
        "new": [-0.6, -0.6, 0.4, 0.4, 0.4],
        "defects in its package": np.array([1, 1, 0, 1, 0]) * 0.5 / 7,
        "new/lasting": np.array([-0.6, -0.6, 0.4, 0.4, 0.4]) * 0.5 * 0.75**4,
        "defective before/lasting": np.array([0.75, -0.25, 0, 0, 0]) * 0.5 * 0.75**4,
        "defective before/unchanged and lasting": [0] * 5,
    }
    pd.testing.assert_frame_equal(terms, pd.DataFrame(expected, dtype=float))


@pytest.mark.parametrize(
    ("old", "new", "rows"),
    [
        ("o.lang.A o.lang.io.B o.lang.x.B", "o.lang3.x.B o.lang3.A o.lang3.C", [2, 0, -1]),
        ("src/a/m.py src/b/m.py src/n.py", r"lib\b\m.py lib\n.py lib\o.py", [1, 2, -1]),
        ("a.X b.X", "c.X", [-1]),
        ("a.X", "a.X b.X", [0, -1]),
        ("src/a.py", "src/b.py", [-1]),
    ],
)
def test_modules_are_followed_through_a_renamed_package(old, new, rows):
    assert History(None, None, pd.Index(old.split())).find(pd.Index(new.split())).tolist() == rows


@pytest.mark.parametrize("persists", [True, False])
def test_a_projects_own_releases_say_how_long_its_defects_last(persists):
    rng = np.random.default_rng(0)
    labels = [rng.random(300) < 0.3 for _ in range(4)]
    labels = [labels[0] ^ (rng.random(300) < 0.02) for _ in range(4)] if persists else labels
    X = pd.DataFrame({"loc": rng.random(1200)}, [f"m{i}" for i in range(300)] * 4)
    model = RiskRanker(random_state=0).fit(X, np.concatenate(labels), np.repeat(range(4), 300))
    move = model.weights_["defective before"] - HISTORY["defective before"]
    assert move > 1 if persists else move < -0.1


def test_without_names_in_common_there_is_no_history(pair):
    X, y, new = pair.learn.X, pair.learn.y, pair.test.X
    plain, named = fitted(X, y, history=False).risk(new), fitted(X, y)
    assert not np.array_equal(named.risk(new), plain)
    np.testing.assert_array_equal(named.risk(new.rename("{}Other".format)), plain)
    np.testing.assert_array_equal(named.risk(new.reset_index(drop=True)), plain)
    X, new = (part.reset_index(drop=True).rename(str) for part in (X, new))
    np.testing.assert_array_equal(fitted(X, y).risk(new), plain)


def test_each_learning_release_has_its_own_scale(pair):
    y, release = np.r_[pair.learn.y, pair.test.y], [0] * len(pair.learn.y) + [1] * len(pair.test.y)
    risks = [
        RiskRanker(history=False, random_state=0)
        .fit(pd.concat([pair.learn.X * scale, pair.test.X]), y, release)
        .risk(pair.test.X)
        for scale in (1, 1024)
    ]
    np.testing.assert_array_equal(*risks)


def test_the_explanation_follows_the_score(pair):
    model = fitted(pair.learn.X, pair.learn.y)
    gains = model.explain(pair.test.X)
    assert list(gains)[:20] == list(pair.test.X) and "defective before" in gains
    assert np.corrcoef(gains.sum(axis=1), model.decision_function(pair.test.X))[0, 1] > 0.97


def test_an_unknown_size_metric_is_named(pair):
    with pytest.raises(sdpkit.DataError, match=r"'locs'\. Did you mean 'loc'"):
        RiskRanker("locs").fit(pair.learn.X, pair.learn.y)


@pytest.mark.slow
def test_the_manuals_figures_on_banps_pairs(public):
    public()
    sources = tomllib.loads((kit_folder() / "published" / "banp.toml").read_text())["datasets"]
    results = []
    for pair in load_pairs(sources.values()):
        score = fitted(pair.learn.X, pair.learn.y).decision_function(pair.test.X)
        results.append(measure(pair.test.y, score, score > 0))
    means = pd.DataFrame(results)[["auc", "binary_auc"]].mean()
    assert means.tolist() == pytest.approx([0.759, 0.693], abs=0.003)
