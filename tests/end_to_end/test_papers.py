"""What a real run of each notebook must show, whatever is committed in figures/."""

import json

import numpy as np
import pandas as pd
import pytest

PROTOCOLS = ["as published", "leak-free"]
MLP_MEASURES = ["f_measure", "accuracy", "roc_area", "mcc"]


@pytest.fixture
def cells(reproduced):
    return lambda name: pd.read_csv(reproduced(name) / "cells.csv").eval("error = value - printed")


@pytest.fixture
def verdicts(reproduced):
    keys = ["claim", "protocol"]
    return lambda name: pd.read_csv(reproduced(name) / "claims.csv", index_col=keys)["verdict"]


def means(cells, *keys):
    return cells.groupby([*keys, "protocol"])["value"].mean().unstack()[PROTOCOLS]


def test_banps_56_arms_match_and_its_bandit_only_ties(cells, verdicts):
    table = cells("banp").query("table == 'table3'")
    arms = table.query("method in ['C1', 'C2', 'A1', 'A2']")
    assert len(arms) == 56 and arms["error"].abs().max() <= 0.005 + 1e-9  # printed to 0.01
    assert table.query("method == 'B'")["error"].abs().mean() < 0.015
    assert verdicts("banp")["RQ2"].tolist() == ["tie"]


def test_hfdra_has_every_table_figure_and_printed_number(reproduced, cells):
    files = {f"tables/table{n}.{kind}" for n in range(1, 9) for kind in ("csv", "tex")}
    files |= {f"figures/figure{n}.{kind}" for n in range(1, 9) for kind in ("png", "pdf")}
    assert files <= set(json.loads((reproduced("hfdra") / "run.json").read_text())["files"])
    assert cells("hfdra").query("table == 'scores'")["value"].count() == 22 * 19 * 3 * 2
    errors = cells("hfdra")["error"].dropna()
    assert len(errors) == 12 + 22 and errors.abs().max() <= 0.005


def test_hfdras_lead_comes_from_the_order_of_the_steps(cells):
    auc = means(cells("hfdra").query("table == 'scores' and measure == 'auc'"), "method")
    assert auc.loc["HFDRA+SVM"].tolist() == pytest.approx([0.916, 0.762], abs=0.01)
    leaky, sound = auc.loc["HFDRA+SVM"] - auc.loc["ALL+SVM"]
    assert leaky > 0.02 and abs(sound) < 0.015
    control = means(cells("hfdra").query("table == 'control'"), "measure", "method")
    leaky, sound = control.loc["mean_auc", "HFDRA, shuffled"]
    assert leaky > 0.7 and abs(sound - 0.5) < 0.05


def test_dsf_agrees_with_the_repository_and_loses_its_lead_with_a_clean_svc(cells):
    by_set = cells("dsf-ga").query("measure == 'auc'")
    error = by_set.query("protocol == 'as published'").dropna().groupby("method")["error"]
    assert error.count().tolist() == [24] * 4
    assert error.agg(lambda each: each.abs().mean()).max() <= 0.04
    assert error.mean().abs().max() <= 0.025
    wins = cells("dsf-ga").query("table == 'wins' and protocol == 'as published'")
    leaky, clean = wins.set_index("method")["value"][["dsf", "dsf, clean SVC"]]
    assert leaky >= 10 and clean <= 3
    mean = by_set.groupby(["protocol", "method"])["value"].mean()
    assert mean["as described", "dsf"] == pytest.approx(0.94, abs=0.01)
    nested = mean["leak-free"]
    assert nested["dsf"] == pytest.approx(0.77, abs=0.02)
    singles = nested[["accuracy", "f_measure", "g_mean"]]
    assert nested["dsf"] == pytest.approx(singles.mean(), abs=0.01)
    assert nested["dsf"] <= nested["forest"] + 0.005


def test_the_semi_supervised_cells_are_near_the_printed_ones(reproduced, cells, verdicts):
    learners = ["LDS", "SVM", "CMN", "EM-SEMI"]
    ours = cells("semi-supervised").query("method in @learners and table.str.startswith('table')")
    assert len(ours) == ours["error"].count() == 96
    published = ours.query("protocol == 'as published'").eval("error = abs(error)")
    mean = published.groupby("method")[["error", "value"]].mean().loc[learners]
    assert (mean["error"] <= [0.035, 0.035, 0.05, 0.15]).all()
    assert ((mean["value"] - [0.737, 0.772, 0.703, 0.504]).abs() <= [0.02, 0.02, 0.02, 0.04]).all()
    run = json.loads((reproduced("semi-supervised") / "run.json").read_text())
    assert sum(run["agreement"].values()) == 48 and run["agreement"]["miss"] <= 10
    assert verdicts("semi-supervised")["Large sets", "as published"] == "depends on the reading"


def test_the_mlp_paper_is_matched_cell_by_cell(reproduced, cells):
    tally = pd.read_csv(reproduced("multifilter-mlp") / "tables/agreement.csv", index_col=0)
    assert tally["cells"].sum() == 576 and tally["matched"].sum() >= 510
    assert tally.loc[["NB", "kNN", "kStar", "OneR", "PART", "DT"], "matched"].sum() == 288
    assert tally.at["RF", "matched"] == 48
    f_measure = means(cells("multifilter-mlp").query("measure == 'f_measure'"), "method")
    assert f_measure.loc["MLP-FS-ROS"].tolist() == pytest.approx([0.755, 0.39], abs=0.005)


def test_the_mlp_notebook_gives_wekas_measures(cells, reference):
    keys = ["method", "dataset", "protocol"]
    theirs = reference("multifilter-mlp/metrics").rename(columns={"classifier": "method"})
    theirs = theirs.replace({"as_published": PROTOCOLS[0], "leak_free": PROTOCOLS[1]})
    theirs = theirs.set_index(keys).sort_index()[MLP_MEASURES]
    ours = cells("multifilter-mlp").query("measure in @MLP_MEASURES")
    ours = ours.pivot(index=keys, columns="measure", values="value").loc[theirs.index, MLP_MEASURES]
    chaotic = [("MLP", "PC3"), ("MLP-FS-ROS", "PC4"), ("SVM", "KC1"), ("SVM", "PC4")]
    exact = theirs.drop("RBF").drop(chaotic)
    np.testing.assert_allclose(ours.loc[exact.index], exact, atol=1e-6)
    for method, each_set in {"RBF": 0.06, "SVM": 0.011}.items():
        gap = (ours - theirs).loc[method, "roc_area"]
        assert abs(gap.mean()) <= 0.015 and gap.abs().max() <= each_set


def test_the_leaderboards_references_have_their_known_scores(cells):
    scores = cells("leaderboard").query("table == 'scores'").groupby(["method", "measure"])["value"]
    mean = scores.mean()
    assert scores.size()["sdpkit", "auc"] == 14
    assert mean["size, largest first", "auc"] == pytest.approx(0.716, abs=0.001)
    assert mean["random order"][["auc", "recall@20%loc"]].tolist() == pytest.approx([0.5, 0.2])
    assert mean["BANP bandit", "binary_auc"] == pytest.approx(0.657, abs=0.006)
    assert mean["sdpkit", "auc"] > mean["size, largest first", "auc"] + 0.02


def test_herbolds_benchmark_is_matched(cells):
    error = (
        cells("cross-project").query("table == 'sets'").set_index(["method", "measure"])["error"]
    )
    error = error.abs().groupby(["method", "measure"])
    equal = error.agg(lambda each: (each < 1e-4).sum())
    assert (equal.loc[["ALL-NB", "ALL-DT"], ["auc", "mcc"]] >= 60).all()
    assert error.mean()[:, "auc"].max() <= 0.005 and set(error.count()) == {62}
