"""Splits, resampling, cut points and CFS subsets, against Weka's."""

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import sdpkit
from sdpkit._numerics.mdl import mdl_cuts
from sdpkit.evaluation import (
    PercentageSplit,
)
from sdpkit.models import (
    Logistic,
)
from sdpkit.reducers import (
    CFS,
    MultiFilter,
)
from sdpkit.samplers import Resample

NASA = ["CM1", "JM1", "KC1", "KC3", "MC1", "MC2", "MW1", "PC1", "PC2", "PC3", "PC4", "PC5"]
SPLIT = PercentageSplit(70, random_state=1)


@pytest.fixture(params=NASA)
def nasa(request, public):
    public(f"nasa-clean/{request.param}.arff")
    data = sdpkit.load(f"nasa-clean/{request.param}")
    return data.name, data.X.to_numpy(), data.y.to_numpy()


def numbers(text, kind=int):
    return [kind(word) for word in text.split()]


def test_the_test_rows_are_wekas(nasa, reference):
    name, X, y = nasa
    theirs = (
        reference("multifilter-mlp/test_rows").query(f"dataset == {name!r}").groupby("split")["row"]
    )
    assert next(SPLIT.split(X, y))[1].tolist() == theirs.get_group("plain").tolist()
    sampler = Resample()
    test = next(SPLIT.split(*sampler.fit_resample(X, y)))[1]
    assert sampler.sample_indices_[test].tolist() == theirs.get_group("resampled").tolist()


def test_the_cut_points_are_wekas(nasa, reference):
    name, X, y = nasa
    theirs = reference("multifilter-mlp/cut_points").query(f"dataset == {name!r}")["cut_points"]
    for x, cuts in zip(X.T, theirs.fillna(""), strict=True):
        assert mdl_cuts(x, y, candidates=True).tolist() == pytest.approx(numbers(cuts, float))


def test_the_subsets_are_wekas(nasa, reference):
    name, X, y = nasa
    subsets = reference("multifilter-mlp/cfs_subsets").query(f"dataset == {name!r}")
    for which, rows in {"all": slice(None), "train": next(SPLIT.split(X, y))[0]}.items():
        theirs = subsets[subsets["rows"] == which].replace({"search": {"ga": "genetic"}})
        assert len(theirs) == 4
        for row in theirs.itertuples():
            ours = CFS(row.search).fit(X[rows], y[rows])
            assert sorted(ours.searched_) == numbers(row.searched), row.search
            assert sorted(ours.selected_) == numbers(row.features)
        votes = np.bincount(numbers(" ".join(theirs["features"])), minlength=X.shape[1])
        voted = MultiFilter(min_votes=2).fit(X[rows], y[rows])
        assert voted.votes_.tolist() == votes.tolist()
        assert voted.get_support().tolist() == (votes >= 2).tolist()


def test_a_split_always_trains_on_both_classes():
    y = np.arange(10) == 3
    for seed in range(30):
        train, test = next(PercentageSplit(70, seed).split(y, y))
        assert 3 in train and sorted([*train, *test]) == list(range(10))
    with pytest.raises(sdpkit.DataError, match="too few"):
        next(PercentageSplit(100).split(y, y))


def test_the_split_serves_scikit_learn():
    data = sdpkit.load("synthetic/alder-1")
    assert cross_val_score(Logistic(), data.X[["loc"]], data.y, cv=SPLIT).shape == (1,)


@pytest.mark.parametrize("search", ["best_first", "forward", "genetic", "pso"])
def test_a_search_copes_with_one_metric_or_none_that_helps(search):
    y = np.arange(30) % 2
    assert CFS(search).fit(y[:, None], y).selected_ == [0]
    assert len(CFS(search).fit(np.ones((30, 4)), y).selected_) >= 1


def test_the_subsets_of_a_synthetic_set_are_wekas(reference):
    table = reference("synthetic/learn").to_numpy()
    tables = {"all": table, "train": table[next(SPLIT.split(table, table[:, -1]))[0]]}
    for row in reference("synthetic/weka_subsets").itertuples():
        ours = CFS(row.search).fit(tables[row.rows][:, :-1], tables[row.rows][:, -1])
        assert sorted(ours.searched_) == numbers(row.searched)
        assert sorted(ours.selected_) == numbers(row.features)
