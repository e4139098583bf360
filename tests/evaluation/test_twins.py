"""Rows with equal metrics, or of one module, stay on one side unless a protocol declares a leak."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

import sdpkit
from sdpkit.data import make_releases
from sdpkit.evaluation import (
    Bootstrap,
    PercentageSplit,
    Protocol,
    SizedFolds,
    StratifiedFolds,
    Together,
    evaluate,
    twins,
)
from sdpkit.models import BinnedForest
from sdpkit.semisupervised import StratifiedDraws

SPLITS = [
    None,
    SizedFolds(most_rows=120),
    PercentageSplit(),
    Bootstrap(3),
    StratifiedDraws(0.7, 3),
    model_selection.KFold(4),
    model_selection.StratifiedGroupKFold(4),
    model_selection.RepeatedStratifiedKFold(n_splits=2, n_repeats=2),
    model_selection.PredefinedSplit(np.arange(360) % 7),
]


def stacked(named):
    """120 modules with random labels, three times: under their names, or with equal metrics."""
    rng = np.random.default_rng(0)
    one = make_releases(120)[0].assign(bug=rng.integers(2, size=120))
    releases = [one.assign(amc=one["amc"] + n * 1e-3 * named) for n in range(3)]
    table = pd.concat(releases, ignore_index=True)
    return sdpkit.load(table if named else table.drop(columns="name"))


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("split", SPLITS, ids=lambda split: type(split).__name__)
def test_stacked_releases_with_random_labels_score_chance(split, named):
    rows = evaluate(
        {"m": KNeighborsClassifier(1)}, [stacked(named)], {"p": Protocol(split)}
    ).predictions
    assert (rows["actual"] == rows["predicted"]).mean() < 0.65
    assert set(rows.groupby(["fold", rows["row"] % 120]).size()) == {3}


@pytest.mark.parametrize("leak", [{"split_twins": True}, {"train_on_test_rows": True}])
def test_a_protocol_that_declares_a_leak_keeps_the_papers_split(leak):
    scores = evaluate(
        {"m": KNeighborsClassifier(1)}, [stacked(True)], {"p": Protocol(**leak)}
    ).scores
    assert scores["auc"].mean() > 0.95


def test_a_table_without_twins_is_split_as_before():
    data, folds = sdpkit.load("synthetic/alder-1"), StratifiedFolds(5, 3)
    np.testing.assert_equal(
        [*Together(folds).split(data.X, data.y)], [*folds.split(data.X, data.y)]
    )


def test_twins_are_joined_through_each_other_but_not_by_a_blank_name():
    table = pd.DataFrame({"a": [1, 2, 2, 3, 4, np.nan, -np.nan, 0.0, -0.0]})
    names = ["x", "x", "y", "", "", "p", "q", "r", "s"]
    assert twins(table.set_axis(names)).tolist() == [0, 0, 0, 1, 2, 3, 3, 4, 4]


def test_a_forest_on_prop_6_falls_once_equal_rows_stay_together(public):
    public("jureczko/prop-6.csv")
    protocols = {"leaky": Protocol(split_twins=True, repeats=3), "sound": Protocol(repeats=3)}
    scores = evaluate({"m": BinnedForest()}, [sdpkit.load("jureczko/prop-6")], protocols).scores
    leaky, sound = scores.groupby("protocol")["auc"].mean()
    assert leaky - sound > 0.04


@pytest.mark.parametrize("extra", ["commit", "folder"])
def test_a_commit_or_a_folder_for_each_release_does_not_hide_a_module(extra):
    rng, one = np.random.default_rng(0), make_releases(120)[0].rename(columns={"name": "file"})
    table = pd.concat(one.assign(release=f"1.{n}", amc=one["amc"] + n) for n in range(3))
    if extra == "commit":
        table["commit"] = [f"f{rng.bytes(7).hex()}" for _ in range(len(table))]
    else:
        table["file"] = "shop-" + table["release"] + "/src/" + table["file"]
    assert twins(sdpkit.load(table.reset_index(drop=True)).X).tolist() == [*range(120)] * 3


def test_a_protocol_that_leaks_cannot_be_named_leak_free():
    protocols = {"leak-free": Protocol(split_twins=True)}
    with pytest.raises(sdpkit.UsageError, match="declares a leak"):
        evaluate({"m": KNeighborsClassifier(1)}, [stacked(True)], protocols)
