import itertools

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from sdpkit.errors import UsageError
from sdpkit.evaluation import posterior, scott_knott, wilcoxon_p
from sdpkit.evaluation._statistics import (
    cliffs_delta,
    friedman,
    versus,
)
from sdpkit.report.plots import critical_difference


@pytest.mark.parametrize("seed", range(6))
def test_p_is_that_of_all_sign_flips_even_with_ties_and_zeros(seed):
    gaps = np.random.default_rng(seed).integers(-2, 5, 11)
    ranks = stats.rankdata(np.abs(gaps[gaps != 0]))
    sums = np.array([*itertools.product([0, 1], repeat=len(ranks))]) @ ranks
    seen = ranks[gaps[gaps != 0] > 0].sum()
    assert wilcoxon_p(gaps, "greater") == pytest.approx(np.mean(sums >= seen))
    assert wilcoxon_p(gaps) == pytest.approx(
        min(1, 2 * np.mean(sums >= seen), 2 * np.mean(sums <= seen))
    )


def test_a_few_differences_among_many_zeros_get_the_exact_p():
    assert wilcoxon_p([1, 1, 1, 1, 0, 0]) == wilcoxon_p([1] * 4 + [0] * 300) == 0.125


@pytest.mark.parametrize("pairs", [20, 400])
def test_each_row_gets_scipys_p_value(pairs):
    rows = np.random.default_rng(0).normal(0.1, 1, (4, pairs)).round(9 if pairs < 50 else 1)
    np.testing.assert_allclose(wilcoxon_p(rows), [stats.wilcoxon(row).pvalue for row in rows])


@pytest.mark.parametrize(
    ("pairs", "verdict"), [(6, "untestable"), (9, "untestable"), (10, "better")]
)
def test_a_test_that_could_not_have_passed_is_untestable(pairs, verdict):
    scores = pd.DataFrame(np.random.default_rng(0).random((pairs, 19))).assign(best=2)
    assert set(versus("best", scores)["verdict"]) == {verdict}


@pytest.mark.parametrize("case", range(1, 13))
def test_scott_knott_groups_are_rs(case, reference):
    scores, groups = (
        reference(f"scott-knott/{n}").query(f"case == {case}") for n in ("scores", "groups")
    )
    ours = scott_knott(scores.pivot(index="dataset", columns="method", values="score"))
    assert ours.to_dict() == groups.set_index("method")["group"].to_dict()


def test_the_posterior_tells_better_from_equal_and_worse(scores):
    chances = posterior("middle", scores.assign(twin=scores["middle"] + 0.001))
    assert chances.idxmax(axis=1).to_dict() == {"best": "worse", "worst": "better", "twin": "equal"}
    assert chances.max(axis=1).min() > 0.99


@pytest.fixture
def scores():
    """22 data sets, on which `best` leads `middle` and `middle` leads `worst`."""
    noise = np.random.default_rng(0).normal(0, 0.01, (22, 3))
    return pd.DataFrame(noise + np.array([0.7, 0.8, 0.6]), columns=["middle", "best", "worst"])


def test_every_statistic_points_the_same_way(scores):
    table = versus("middle", scores)
    columns = ["wins", "draws", "losses", "direction", "delta", "effect"]
    assert table.loc["worst", columns].tolist() == [22, 0, 0, 1, 1, "large"]
    assert table.loc["best", columns].tolist() == [0, 0, 22, -1, -1, "large"]
    assert table.loc["best", "high"] < 0 < table.loc["worst", "low"]
    assert friedman(scores).ranks.to_dict() == {"best": 1, "middle": 2, "worst": 3}


def test_rounding_error_is_a_draw():
    scores = pd.DataFrame({"a": [0.1 + 0.2] * 6, "b": 0.3, "c": 0.3})
    assert versus("a", scores)["draws"].tolist() == [6, 6]
    assert versus("a", scores).loc["b", ["p", "direction", "delta"]].tolist() == [1, 0, 0]
    assert friedman(scores).p == 1


def test_the_interval_is_the_paired_t_tests(scores):
    expected = stats.ttest_rel(scores["best"], scores["worst"]).confidence_interval()
    ours = versus("best", scores).loc["worst", ["low", "high"]]
    assert ours.tolist() == pytest.approx(list(expected))


@pytest.mark.parametrize("seed", range(3))
def test_holms_correction_is_that_of_statsmodels(seed):
    noise = np.random.default_rng(seed).normal(size=(12, 8)) - np.arange(8) / 4
    table = versus("a", pd.DataFrame(noise, columns=list("abcdefgh")))
    np.testing.assert_allclose(table["p_holm"], multipletests(table["p"], method="holm")[1])


def test_holm_counts_only_the_tests_that_could_be_made():
    gaps = np.arange(1.0, 9)
    scores = pd.DataFrame({"a": 0, "b": -gaps, "c": np.r_[1, -gaps[1:]], "absent": np.nan})
    table = versus("a", scores)
    np.testing.assert_allclose(table["p"], [2 / 256, 4 / 256, np.nan])
    np.testing.assert_allclose(table["p_holm"], [4 / 256, 4 / 256, np.nan])


def test_the_direction_follows_the_ranks_and_not_the_means():
    row = versus("a", pd.DataFrame({"a": np.r_[np.arange(1, 14) / 1000, -0.3], "b": 0})).loc["b"]
    assert row["difference"] < 0 and row["direction"] == 1 and row["p"] < 0.05


@pytest.mark.parametrize(
    ("higher", "effect"),
    [(146, "negligible"), (147, "small"), (330, "medium"), (473, "medium"), (474, "large")],
)
def test_cliffs_levels(higher, effect):
    scores = pd.DataFrame({"a": np.arange(1000) < higher, "b": 0})
    assert cliffs_delta("a", scores).loc["b"].tolist() == [pytest.approx(higher / 1000), effect]
    assert cliffs_delta("b", scores).loc["a"].tolist() == [pytest.approx(-higher / 1000), effect]


def test_friedman_and_nemenyi_for_8_methods_on_22_sets():
    scores = pd.DataFrame(np.random.default_rng(0).random((22, 8)).round(1))
    ranking = friedman(scores)
    assert ranking.p == pytest.approx(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)
    assert ranking.critical_difference == pytest.approx(3.031 * (72 / 132) ** 0.5, abs=1e-3)


def test_a_missing_score_costs_only_its_own_pairs(scores):
    holed = scores.copy()
    holed.loc[0, "worst"] = np.nan
    columns = ["wins", "difference", "low", "p", "delta"]
    for other, whole in {"worst": scores[1:], "middle": scores}.items():
        expected = versus("best", whole).loc[other, columns].tolist()
        assert versus("best", holed).loc[other, columns].tolist() == pytest.approx(expected)
    assert friedman(holed).datasets == 21


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("datasets", [0, 1, 5])
def test_too_few_data_sets_give_nan(scores, datasets):
    table, ranking = versus("best", scores[:datasets]), friedman(scores[:datasets])
    assert table["wins"].tolist() == [datasets] * 2
    assert table[["p", "p_holm"]].isna().all(axis=None)
    assert table["low"].isna().all() == (datasets < 2)
    assert np.isnan([ranking.p, ranking.critical_difference]).all()
    critical_difference(scores[:datasets], ax := matplotlib.figure.Figure().subplots())
    assert "No test" in ax.get_xlabel()


def test_a_lone_or_unknown_method(scores):
    assert versus("best", scores[["best"]]).empty
    with pytest.raises(UsageError, match="no method 'bets'"):
        versus("bets", scores)


def test_the_diagram_joins_only_the_methods_that_cannot_be_told_apart():
    scores = pd.DataFrame({"a": [3, 2] * 6, "b": [2, 3] * 6, "c": 1, "d": 0})
    scores.loc[0, "b"] = 4
    critical_difference(scores, ax := matplotlib.figure.Figure().subplots())
    bars = [sorted(line.get_xdata()) for line in ax.lines if line.get_linewidth() == 3]
    assert np.allclose(sorted(bars), [[17 / 12, 19 / 12], [3, 4]])
