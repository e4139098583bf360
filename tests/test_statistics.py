import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sdpkit.evaluation import compare_with, significant, wilcoxon_p


def frame(**columns):
    """One seed and one repeat of each data set."""
    table = pd.DataFrame(columns).rename_axis("dataset")
    return table.assign(seed=0, repeat=0).set_index(["seed", "repeat"], append=True)


def test_each_row_gets_scipys_p_value():
    rows = np.random.default_rng(0).normal(0.4, 1, (4, 20))
    rows[1], rows[2, 0] = rows[1].round(), 0  # ties and a zero must not affect the other rows
    np.testing.assert_allclose(wilcoxon_p(rows), [stats.wilcoxon(row).pvalue for row in rows])


def test_the_summary_by_hand():
    summary = compare_with("B", frame(B=[0.6, 0.8, 0.7], other=[0.5, 0.8, 0.875])).loc[0]
    assert summary["mean_auc"].tolist() == pytest.approx([0.7, 0.725])
    assert summary.loc["B", ["sd_auc", "mean_rank", "sd_rank"]].tolist() == pytest.approx(
        [0.1, 2, 1]
    )
    assert summary.loc["other", ["mean_impr", "win_pct"]].tolist() == pytest.approx([1, 100 / 3])
    assert summary["p_datasets"].isna().all()


def test_significance_follows_the_ranks_and_not_the_means():
    gaps = np.r_[np.arange(1, 14) / 1000, -0.3]
    auc = frame(B=0.6 + gaps, other=0.6)
    assert gaps.mean() < 0
    assert significant("B", auc).loc[0, "other"]
    assert not significant("B", auc, ahead=False).loc[0, "other"]
    assert significant("other", auc, ahead=False).loc[0, "B"]
    assert significant("B", auc[:5]).loc[0, "other"] is pd.NA
