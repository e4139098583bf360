"""Comparisons of methods across data sets.

`scores` is a frame with a row per data set and a column per method, in which higher is better. A
comparison of two methods leaves out the data sets where either is NaN, and a statistic that lacks
the data it needs is NaN.
"""

import gc
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from sdpkit.errors import UsageError

ALPHA = 0.05
FEWEST_PAIRS = 6  # with fewer, no outcome of a two-sided signed-rank test is below 0.05
# The least |delta| of each level.
CLIFF_LEVELS = {"negligible": 0.0, "small": 0.147, "medium": 0.33, "large": 0.474}


class Ranking(NamedTuple):
    """Friedman's test and Nemenyi's follow-up, on the `datasets` where every method has a score.

    Attributes
    ----------
    ranks : each method's mean rank, best (lowest) first
    p : the chance of ranks this far apart if all methods were alike
    critical_difference : two mean ranks differ at 0.05 if they are further apart than this
    """

    ranks: pd.Series
    p: float
    critical_difference: float
    datasets: int

    def groups(self) -> list[list[str]]:
        """Return the longest runs of two or more methods that cannot be told apart."""
        if np.isnan(self.p):
            return []
        reach = self.critical_difference if self.p < ALPHA else np.inf
        ends = np.searchsorted(self.ranks, self.ranks + reach, side="right")
        return [
            list(self.ranks.index[start:end])
            for start, end in enumerate(ends)
            if end - start > 1 and (start == 0 or end > ends[start - 1])
        ]


def versus(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Compare `focus` with each other method: a row each, with the columns of the next four."""
    parts = win_draw_loss, paired_interval, wilcoxon_holm, cliffs_delta
    return pd.concat([part(focus, scores) for part in parts], axis=1)


def win_draw_loss(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Count the data sets on which `focus` is above, level with and below each other method.

    >>> scores = pd.DataFrame({"ours": [0.8, 0.7, 0.6, 0.9], "other": [0.7, 0.7, 0.5, None]})
    >>> win_draw_loss("ours", scores).loc["other"].to_dict()
    {'wins': 2, 'draws': 1, 'losses': 0}
    """
    gaps = _gaps(focus, scores)
    counts = {"wins": gaps > 0, "draws": gaps == 0, "losses": gaps < 0}
    return pd.DataFrame({name: which.sum() for name, which in counts.items()})


def paired_interval(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Return the mean `difference`, `focus` less each other method, and its 95% t interval."""
    gaps = _gaps(focus, scores)
    mean, half = gaps.mean(), gaps.sem() * stats.t.ppf(1 - ALPHA / 2, gaps.count() - 1)
    return pd.DataFrame({"difference": mean, "low": mean - half, "high": mean + half})


def wilcoxon_holm(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Test `focus` against each other method by Wilcoxon's signed ranks, two-sided.

    `p_holm` corrects `p` for the number of tests that could be made. `direction` is 1 where the
    ranks favour `focus`, -1 where they favour the other and 0 where they balance. The means need
    not share it.
    """
    # statsmodels takes most of a second to import, which every worker would otherwise pay.
    from statsmodels.stats.multitest import multipletests

    gaps = _gaps(focus, scores)
    p = pd.Series({name: wilcoxon_p(gap.dropna())[0] for name, gap in gaps.items()}, dtype=float)
    holm = p.dropna()
    if len(holm):
        gc.freeze()  # it collects garbage, which takes 0.1 s if it may look at every object
        holm[:] = multipletests(holm, method="holm")[1]
        gc.unfreeze()
    signed_ranks = np.sign(gaps) * gaps.abs().mask(gaps == 0).rank()
    columns = {"p": p, "p_holm": holm, "direction": np.sign(signed_ranks.sum()).astype(int)}
    return pd.DataFrame(columns, index=gaps.columns)


def cliffs_delta(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Return Cliff's `delta` of `focus` over each other method, and its level as `effect`.

    Delta is the mean sign of a - b over every score a of `focus` and b of the other.
    """
    deltas = {}
    for other, gap in _gaps(focus, scores).items():
        ours, theirs = scores.loc[gap.notna(), [focus, other]].to_numpy(float).T
        signs = np.sign(np.subtract.outer(ours, theirs).round(12))
        deltas[other] = signs.mean() if signs.size else np.nan
    delta = pd.Series(deltas, dtype=float).rename_axis(scores.columns.name)
    edges = [*CLIFF_LEVELS.values(), np.inf]
    effect = pd.cut(delta.abs(), edges, right=False, labels=list(CLIFF_LEVELS))
    return pd.DataFrame({"delta": delta, "effect": effect.astype("str")})


def friedman(scores: pd.DataFrame) -> Ranking:
    """Rank the methods on each data set, 1 for the highest, and test whether their ranks differ.

    The test needs three methods and `FEWEST_PAIRS` data sets. Ranks are given in any case.
    """
    ranks = scores.astype(float).dropna().round(12).rank(axis=1, ascending=False)
    datasets, methods = ranks.shape
    p = critical = np.nan
    if methods >= 3 and datasets >= FEWEST_PAIRS:
        all_tied = (ranks.nunique(axis=1) == 1).all()
        p = 1.0 if all_tied else stats.friedmanchisquare(*ranks.to_numpy().T).pvalue
        q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
        critical = q * np.sqrt(methods * (methods + 1) / (6 * datasets))
    return Ranking(ranks.mean().sort_values(kind="stable"), float(p), float(critical), datasets)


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
    return (p < ALPHA / 2).astype("boolean").mask(p.isna())


def _gaps(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    if focus not in scores:
        raise UsageError(f"The scores have no method {focus!r}; they have {list(scores)}")
    scores = scores.astype(float)
    return scores.drop(columns=focus).rsub(scores[focus], axis=0).round(12)


def _dataset_means(auc: pd.DataFrame) -> pd.DataFrame:
    return auc.groupby(["seed", "dataset"]).mean().round(12)


def _p_values(focus: str, scores: pd.DataFrame, alternative: str = "two-sided") -> pd.DataFrame:
    gaps = scores.drop(columns=focus).rsub(scores[focus], axis=0).sort_index(level="seed")
    seeds = gaps.index.unique("seed")
    rows = {method: gap.to_numpy().reshape(len(seeds), -1) for method, gap in gaps.items()}
    return pd.DataFrame({method: wilcoxon_p(rows[method], alternative) for method in rows}, seeds)
