import numpy as np
import pandas as pd
import pytest

from sdpkit import UsageError
from sdpkit.report import Check, Scores, standing
from sdpkit.report._claims import judge

AHEAD, LEVEL, BEHIND = [0.02, 0.03], [-0.001, 0.02], [-0.02, -0.01]


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([True, [True] * 19 + [False], AHEAD], "holds"),
        ([True, False], "partly"),
        ([True, None], "partly"),
        ([True, *[False] * 5], "fails"),
        ([False, None], "fails"),
        ([[True, True, False]], "depends on the seed"),
        ([[True, False], False, False], "fails"),  # the seed could not save it
        ([LEVEL], "tie"),
        ([[0.0, 0.0]], "tie"),
        ([LEVEL, BEHIND], "fails"),
        ([None, pd.array([None, None], "boolean"), [np.nan]], "untestable"),
    ],
)
def test_verdicts(outcomes, verdict):
    assert judge([Check("x", outcome) for outcome in outcomes])[0] == verdict


@pytest.mark.parametrize(
    ("main", "qualifier", "verdict"),
    [
        (True, True, "holds"),
        (True, False, "partly"),
        (False, True, "fails"),
        (None, True, "untestable"),
    ],
)
def test_a_qualifier_cannot_carry_a_claim(main, qualifier, verdict):
    assert judge([Check("x", main), Check("y", qualifier, qualifies=True)])[0] == verdict


def test_a_check_that_the_control_passes_proves_nothing():
    easy = Check("x", AHEAD, control=pd.Series(AHEAD, name="a coin"))
    verdict, evidence = judge([easy])
    assert verdict == "inconclusive"
    assert evidence.endswith("On the control, a coin, it passes too, so it proves nothing.")
    assert judge([easy, Check("y", True, control=False)])[0] == "holds"


def test_readings_that_disagree_say_so():
    one, other = Check("x", AHEAD, reading="A is meant"), Check("x", BEHIND, reading="B is meant")
    verdict, evidence = judge([one, other])
    assert verdict == "depends on the reading"
    assert "If B is meant, the verdict is “fails”." in evidence
    assert judge([one, other._replace(outcomes=True)])[0] == "holds"


def test_evidence_reads_as_sentences():
    wins = pd.Series([13, 11, 14], name="the number of wins").rename_axis("draw")
    assert judge([Check("It wins most", wins > 12, wins)])[1] == (
        "The check “It wins most” passes in 2 of 3 draws. "
        "The number of wins is 12.7 (11.0 to 14.0 over 3 draws)."
    )
    assert [standing(pd.Series(each), 2) for each in ([0.02, 0.04], LEVEL, [-0.5])] == [
        "0.03 ahead of",
        "level with",
        "0.50 behind",
    ]


@pytest.fixture
def auc():
    """Two protocols, 8 sets and 3 seeds. `ours` leads only where there is a leak."""
    levels = [["leaky", "sound"], list("abcdefgh"), range(3)]
    index = pd.MultiIndex.from_product(levels, names=["protocol", "dataset", "seed"])
    noise = pd.DataFrame(
        np.random.default_rng(0).normal(0, 0.01, (48, 4)), index, ["ours", "x", "y", "coin"]
    )
    table = noise + np.array([0.6, 0.7, 0.4, 0.5])
    table.loc["leaky", "ours"] = table["ours"]["leaky"].to_numpy() + 0.2
    return Scores(table, control="coin")


@pytest.mark.parametrize("check", ["leads", "usually_leads", "significantly_leads"])
def test_a_check_is_made_for_each_protocol_and_on_the_control(auc, check):
    hard, easy = (getattr(auc, check)("ours", rivals) for rivals in (["x", "y"], "y"))
    assert [judge([hard.under(p)])[0] for p in ("leaky", "sound")] == ["holds", "fails"]
    assert judge([easy.under("leaky")])[0] == "inconclusive"


def test_the_lead_is_over_the_best_rival(auc):
    np.testing.assert_allclose(auc.lead("ours", ["x", "y"]), [0.1] * 3 + [-0.1] * 3, atol=0.02)
    assert auc.wins("ours", ["x", "y"], at_once=True).tolist() == [8, 8, 8, 0, 0, 0]
    with pytest.raises(UsageError, match="Did you mean 'ours'"):
        auc.leads("our", "x")


def test_too_few_sets_are_untestable_and_not_a_failure(auc):
    few = auc.on(list("abcde"))
    for check in (
        few.significantly_leads("ours", "x", large=True),
        few.no_significant_lead("ours", "x"),
    ):
        assert judge([check.under("leaky")])[0] == "untestable"
    assert judge([auc.no_significant_lead("ours", "x").under("sound")])[0] == "holds"


def test_a_seed_that_a_method_did_not_run_is_not_counted_as_no_wins():
    index = pd.MultiIndex.from_product([[0, 1, 2], ["x", "y"]], names=["seed", "dataset"])
    table = pd.DataFrame({"slow": [0.9] * 4 + [None] * 2, "quick": 0.5}, index)
    assert Scores(table).wins("slow", "quick").to_dict() == {0: 2, 1: 2}
    assert (
        "out of 2, is 2.0 in all 2 seeds"
        in judge([Scores(table).usually_leads("slow", "quick")])[1]
    )
