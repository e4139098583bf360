import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sdpkit import DataError, UsageError
from sdpkit.bandit import (
    BANP,
    UCB,
    Campaign,
    EpsilonGreedy,
    Overlooking,
    Thompson,
    forcing_budget,
    simulate,
)
from sdpkit.evaluation import evaluate_bandits

ARMS = ["C1", "C2", "A1", "A2"]
POLICIES = [EpsilonGreedy(0.3), UCB(), Thompson(), BANP(), BANP(Thompson(), 9, "forced")]
PERFECT_TESTS = Overlooking(0, 0)


@pytest.fixture(scope="module")
def release():
    """Three arms that are wrong about 45, 30 and 5% of 200 modules, and the truth."""
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.25
    votes = truth[:, None] ^ (rng.random((200, 3)) < [0.45, 0.3, 0.05])
    return pd.DataFrame(votes, [f"m{i}" for i in range(200)], ["poor", "fair", "good"]), truth


@pytest.mark.parametrize(
    ("figure", "policy", "first_arm"),
    [
        (1, EpsilonGreedy(0), "a"),
        (2, EpsilonGreedy(0), "b"),
        (3, BANP(budget=4, counts="forced"), None),
    ],
)
def test_the_papers_traces_replay(reference, figure, policy, first_arm):
    printed = reference(f"banp/figure{figure}").dropna(subset="pred").set_index("module")
    votes = printed.filter(regex="^._pred").rename(columns=lambda name: name[0])
    actual = [
        None if np.isnan(v) else int(v) for v in printed.get("actual", printed["test_result"])
    ]
    campaign = Campaign(votes, policy, first_arm=first_arm)
    for (module, row), defective in zip(printed.iterrows(), actual, strict=True):
        advice = campaign.ask(module)
        assert (advice.flagged, advice.forced) == (row["pred"], row.get("forced", False))
        assert advice.forced or advice.arm == row["selected"]
        if defective is not None:
            campaign.tell(module, defective=row["test_result"])
            expected = row[[f"{arm}_auc" for arm in votes]].to_numpy(float)
            np.testing.assert_allclose(campaign.tentative_auc, expected, atol=0.0051)


def test_the_budgets(reference):
    projects = reference("banp/test_predictions").groupby("project")
    budgets = [forcing_budget(rows[ARMS]) for _, rows in projects]
    assert budgets == [63, 96, 3, 28, 49, 19, 0, 0, 0, 66, 15, 0, 25, 59]
    assert forcing_budget([[1, 0]] * 50) == 0  # an arm with no negative prediction


def test_the_simulator_agrees_with_an_independent_one(reference):
    wide = reference("banp/test_predictions").rename(
        columns={"project": "dataset", "defective": "actual"}
    )
    long = wide.melt(["dataset", "row", "actual"], var_name="method", value_name="predicted")
    policies = {f"E{k}": EpsilonGreedy(k / 10) for k in range(4)} | {
        "U": UCB("updates"),
        "B": BANP(),
    }
    runs = evaluate_bandits(policies, long, ARMS, repeats=1000)
    expected = reference("banp/simulation").set_index(["project", "method"])
    ours = runs.auc.mean(axis=1).droplevel("seed").loc[expected.index]
    standard_error = expected["auc_seed_sd"] * np.sqrt(40 / 1000 + 40 / 8000)
    assert (np.abs(ours.to_numpy() - expected["auc"]) < 4 * standard_error + 1e-4).all()
    rates = expected[["best_pct", "best_two_pct"]].dropna()
    np.testing.assert_allclose(runs.selection.droplevel("seed").loc[rates.index], rates, atol=5)


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
def test_a_policy_learns_the_best_arm_and_is_seeded(release, policy):
    run = simulate(*release, policy, overlooking=PERFECT_TESTS)
    assert run.steps_following(3).argmax() == 2
    assert (run.arm == simulate(*release, policy, overlooking=PERFECT_TESTS).arm).all()
    assert (run.module != simulate(*release, policy, seed=1).module).any()


def test_textbook_ucb_tries_every_arm_first(release):
    assert (np.sort(simulate(*release, UCB()).arm[:, :3]) == [0, 1, 2]).all()


def test_both_kinds_of_overlooking(release):
    run = simulate(*release, EpsilonGreedy(1), overlooking=Overlooking(0.7, 0.2), repeats=200)
    assert not run.found[~run.defective].any()
    assert run.found[run.defective & run.flagged].mean() == pytest.approx(0.8, abs=0.02)
    assert run.found[run.defective & ~run.flagged].mean() == pytest.approx(0.3, abs=0.03)


def test_the_two_ways_to_spend_the_budget(release):
    disputed = (release[0].nunique(axis=1) > 1).to_numpy()
    run = simulate(*release, BANP(budget=10))
    assert (run.forced == disputed[run.module] & (np.arange(200) < 10)).all()
    assert run.flagged[run.forced].all()
    assert set(simulate(*release, BANP(budget=10, counts="forced")).forced.sum(axis=1)) == {10}


@pytest.mark.parametrize("policy", [UCB(), BANP(budget=20), BANP(UCB(), 9, "forced")], ids=repr)
def test_a_campaign_does_what_the_simulator_does(release, policy):
    votes, truth = release
    run = simulate(votes, truth, policy, repeats=1)
    campaign = Campaign(votes, policy, first_arm=votes.columns[run.arm[0, 0]])
    for module, found in zip(votes.index[run.module[0]], run.found[0], strict=True):
        campaign.ask(module)
        campaign.tell(module, defective=found)
    assert campaign.history["arm"].tolist() == votes.columns[run.arm[0]].tolist()
    assert campaign.history["forced"].tolist() == run.forced[0].tolist()
    assert campaign.history["flagged"].tolist() == run.flagged[0].tolist()


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
@pytest.mark.parametrize("named", [True, False])
def test_saving_at_every_step_changes_nothing(release, tmp_path, policy, named):
    votes, truth = release
    votes = votes if named else pd.DataFrame(votes.to_numpy())
    modules, file = votes.index.to_numpy(), tmp_path / "campaign.json"
    straight, resumed = Campaign(votes, policy, seed=5), Campaign(votes, policy, seed=5)
    for i in range(25):
        for campaign in (straight, resumed):
            campaign.ask(modules[i])
            campaign.ask(modules[i + 1])  # still under test when the state is saved
            campaign.tell(modules[i], defective=truth[i])
        resumed.save(file)
        resumed = Campaign.load(file)
    assert resumed.history.values.tolist() == straight.history.values.tolist()
    assert resumed.tentative_auc.equals(straight.tentative_auc)


def test_a_format_1_file_opens():
    campaign = Campaign.load(Path(__file__).parents[1] / "stored" / "campaign-1.json")
    assert campaign.policy == BANP(EpsilonGreedy(0), 1, "forced")
    assert campaign.tentative_auc.to_dict() == {"forest": 1.0, "size": 0.0}
    assert campaign.ask("Util") == ("Util", True, "size", False)
    assert campaign.ask("Parser") == ("Parser", False, "forest", False)


@pytest.mark.parametrize("policy", POLICIES, ids=repr)
def test_a_corrected_campaign_goes_on_as_if_the_result_had_been_right(release, policy, tmp_path):
    votes, truth = release
    right, late = Campaign(votes, policy), Campaign(votes, policy)
    for campaign, results in [(right, truth), (late, np.logical_not(truth))]:
        asked = [campaign.ask(module).module for module in votes.index[:12]]
        for module, result in zip(asked, results, strict=False):
            campaign.tell(module, defective=result)
    assert not late.tentative_auc.equals(right.tentative_auc)
    for module, result in [*zip(asked, truth, strict=False)] * 2:
        late.correct(module, defective=result)
    late.save(tmp_path / "campaign.json")
    for campaign in (late, Campaign.load(tmp_path / "campaign.json")):
        assert campaign.tentative_auc.equals(right.tentative_auc)
        assert all(campaign.ask(module) == right.ask(module) for module in votes.index)
        assert campaign.history.values.tolist()[:12] == right.history.values.tolist()[:12]


def test_only_a_result_can_be_corrected_and_only_by_another(release):
    campaign = Campaign(release[0])
    campaign.ask("m0")
    with pytest.raises(UsageError, match="no result to correct"):
        campaign.correct("m0", defective=True)
    campaign.tell("m0", defective=False)
    before = campaign.tentative_auc
    with pytest.raises(UsageError, match="True or False"):
        campaign.correct("m0", defective="yes")
    assert campaign.tentative_auc.equals(before)


def test_a_damaged_or_newer_file_is_refused(release, tmp_path):
    Campaign(release[0]).save(file := tmp_path / "campaign.json")
    text = file.read_text()
    for content in [text[:99], "[]", "{}", json.dumps(json.loads(text) | {"format": 2})]:
        file.write_text(content)
        with pytest.raises(DataError, match=r"campaign\.json"):
            Campaign.load(file)


def test_a_mistake_leaves_the_campaign_as_it_was(release):
    campaign = Campaign(release[0])
    campaign.ask("m0")
    campaign.tell("m0", defective=True)
    campaign.ask("m1")
    before = campaign.tentative_auc
    for module, result, cause in [
        ("m0", False, "already"),
        ("m2", True, "Ask"),
        ("m1", "no", "True or False"),
    ]:
        with pytest.raises(UsageError, match=cause):
            campaign.tell(module, defective=result)
    with pytest.raises(UsageError, match="no module"):
        campaign.ask("x")
    assert campaign.tentative_auc.equals(before)


@pytest.mark.parametrize(
    ("votes", "actual", "cause"),
    [
        ([[0.7, 0.2]], [1], "0 or 1"),
        ([[1, np.nan]], [1], "0 or 1"),
        ([[1, 0]], [3], "0 or 1"),
        ([1, 0], [1, 0], "column per arm"),
        ([[1, 0]], [1, 0], "1 modules and actual has 2"),
    ],
)
def test_bad_input_is_refused(votes, actual, cause):
    with pytest.raises(DataError, match=cause):
        simulate(votes, actual)


def test_a_campaign_explores_with_fresh_draws(release):
    campaign = Campaign(release[0], EpsilonGreedy(1))
    assert {campaign.ask(module).arm for module in release[0].index} == set(release[0])


def test_saving_follows_links_and_keeps_the_files_mode(release, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (real := tmp_path / "real.json").touch(0o600)
    (tmp_path / "link.json").symlink_to(real)
    Campaign(release[0], seed=3).save("~/link.json")
    assert (Campaign.load("~/real.json").seed, real.stat().st_mode & 0o777) == (3, 0o600)


def test_the_truth_in_another_order_is_refused(release):
    with pytest.raises(DataError, match="different orders"):
        simulate(release[0], pd.Series(release[1], release[0].index)[::-1])
