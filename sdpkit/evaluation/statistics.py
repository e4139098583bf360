"""Comparisons of methods across data sets."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

FEWEST_PAIRS = 6  # with fewer, no outcome of a two-sided signed-rank test is below 0.05


def wilcoxon_p(differences: ArrayLike, alternative: str = "two-sided") -> np.ndarray:
    """Return the signed-rank p-value of each row of paired differences.

    It is exact for up to 50 pairs with no zero or tie, and otherwise the normal approximation
    without the zeros. It is 1 if all are zero, and NaN with fewer than `FEWEST_PAIRS`.

    >>> wilcoxon_p([[1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 0, 0]]).tolist()
    [0.03125, 1.0]
    """
    rows = np.atleast_2d(differences).round(12)  # rounding error must not break a tie
    if rows.shape[1] < FEWEST_PAIRS:
        return np.full(len(rows), np.nan)
    distinct = (np.diff(np.sort(np.abs(rows)), prepend=0) > 0).all(axis=1)
    exact = distinct & (rows.shape[1] <= 50)
    p = np.ones(len(rows))
    for method, which in {"exact": exact, "asymptotic": ~exact & rows.any(axis=1)}.items():
        if which.any():
            p[which] = stats.wilcoxon(
                rows[which], axis=1, method=method, alternative=alternative
            ).pvalue
    return p


def compare_with(focus: str, auc: pd.DataFrame) -> pd.DataFrame:
    """Summarise each method, and `focus` against it, once for each seed.

    `auc` has a column per method and is indexed by dataset, seed and repeat. The result is indexed
    by seed and method:

    mean_auc, sd_auc : over the data sets' means, with `mean_rank` (1 is highest) and `sd_rank`
        (1 is lowest)
    mean_impr, win_pct : the mean of focus / method, and the per cent of data sets where it is > 1
    p_value, p_datasets : Wilcoxon's test on all paired repeats, and on the data sets' means
    """
    means = _dataset_means(auc)
    mean, sd = means.groupby("seed").mean(), means.groupby("seed").std()
    ratio = means.drop(columns=focus).rdiv(means[focus], axis=0)

    measures = {
        "mean_auc": mean,
        "mean_rank": mean.round(12).rank(axis=1, ascending=False, method="min"),
        "sd_auc": sd,
        "sd_rank": sd.round(12).rank(axis=1, method="min"),
        "mean_impr": ratio.groupby("seed").mean(),
        "p_value": _p_values(focus, auc),
        "p_datasets": _p_values(focus, means),
        "win_pct": 100 * (ratio > 1).groupby("seed").mean(),
    }
    columns = {name: wide.reindex(columns=auc.columns).stack() for name, wide in measures.items()}
    return pd.DataFrame(columns).rename_axis(index=["seed", "method"], columns="measure")


def significant(
    focus: str, auc: pd.DataFrame, *, ahead: bool = True, per: str = "dataset"
) -> pd.DataFrame:
    """Say by seed and method whether `focus` is ahead (or behind) at a two-sided p below 0.05.

    `auc` is as for `compare_with`, and the pairs are one `per` "dataset" or "repeat". The direction
    is that of the signed ranks, which the means need not share. Too few pairs give a missing value.
    """
    scores = {"dataset": _dataset_means(auc), "repeat": auc}[per]
    p = _p_values(focus, scores, "greater" if ahead else "less")
    return (p < 0.05 / 2).astype("boolean").mask(p.isna())


def _dataset_means(auc: pd.DataFrame) -> pd.DataFrame:
    return auc.groupby(["seed", "dataset"]).mean().round(12)


def _p_values(focus: str, scores: pd.DataFrame, alternative: str = "two-sided") -> pd.DataFrame:
    gaps = scores.drop(columns=focus).rsub(scores[focus], axis=0).sort_index(level="seed")
    seeds = gaps.index.unique("seed")
    rows = {method: gap.to_numpy().reshape(len(seeds), -1) for method, gap in gaps.items()}
    return pd.DataFrame({method: wilcoxon_p(rows[method], alternative) for method in rows}, seeds)
