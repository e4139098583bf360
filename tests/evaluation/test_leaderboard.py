import numpy as np
import pandas as pd
import pytest

from sdpkit.bandit import BANP
from sdpkit.data import DEMO_PAIRS, load_pairs
from sdpkit.evaluation import enter_bandit, evaluate, score_releases
from sdpkit.models import NaiveBayes, Size


def test_sizes_follow_their_rows_in_any_order():
    rows = {"row": [4, 3, 2, 1, 0], "actual": [1, 0, 0, 1, 0], "score": [5, 4, 3, 2, 1]}
    predictions = pd.DataFrame(rows).assign(dataset="d", method="m", repeat=0, predicted=1)
    (scores,) = score_releases(predictions, {"d": [15, 15, 15, 15, 40]}).to_dict("records")
    assert (scores["recall@20%modules"], scores["recall@20%loc"]) == (0.5, 0.25)
    assert "recall@20%loc" not in score_releases(predictions)


def test_a_bandit_with_one_arm_scores_as_that_arms_flags():
    fitted = evaluate({"arm": NaiveBayes(), "size": Size()}, load_pairs(DEMO_PAIRS[:2]))
    bandit = enter_bandit("bandit", BANP(), fitted, ["arm"], repeats=3, seed=0)
    flags = fitted.predictions.query("method == 'arm'").eval("score = predicted")
    np.testing.assert_allclose(score_releases(bandit.predictions), score_releases(flags))


def test_the_references_have_their_known_scores(reproduced):
    cells = pd.read_csv(reproduced("leaderboard") / "cells.csv").query("dataset != 'all'")
    assert set(cells.groupby(["method", "measure"]).size()) == {14}
    means = cells.groupby(["method", "measure"])["value"].mean()
    assert means["size, largest first", "auc"] == pytest.approx(0.716, abs=0.001)
    assert means["random order"][["auc", "recall@20%loc"]].tolist() == pytest.approx([0.5, 0.2])
    assert means["BANP bandit", "binary_auc"] == pytest.approx(0.657, abs=0.006)
    assert means["sdpkit", "auc"] > means["size, largest first", "auc"] + 0.02
