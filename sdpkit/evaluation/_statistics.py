"""Comparisons of methods, in `scores` by data set and method where higher is better.

Two methods are compared where neither is NaN. A statistic that lacks the data it needs is NaN.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import ndtr

from sdpkit.data import rank_auc
from sdpkit.errors import UsageError

ALPHA = 0.05
FEWEST_PAIRS = 6  # with fewer, no outcome of a two-sided signed-rank test is below 0.05
# The least |delta| of each level.
CLIFF_LEVELS = {"negligible": 0.0, "small": 0.147, "medium": 0.33, "large": 0.474}


class Ranking(NamedTuple):
    """Friedman's test and Nemenyi's follow-up, on the `datasets` where every method has a score.

    `ranks` are the mean ranks, best (lowest) first, and `p` is the chance of ranks this far apart
    if all methods were alike. Two differ at 0.05 if they are over `critical_difference` apart.
    """

    ranks: pd.Series
    p: float
    critical_difference: float
    datasets: int


def versus(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Compare `focus` with each other method, in a row with these columns.

    wins, draws, losses : the data sets on which `focus` is above, level with and below it
    difference, low, high : the mean lead of `focus`, and its 95% t interval
    p, p_holm : Wilcoxon's two-sided test, and the same corrected for the tests that could be made
    direction : 1 where the ranks favour `focus`, -1 where the other. The means need not agree.
    verdict : better, worse or unclear at 0.05; untestable if winning every set would not be enough
    delta, effect : see `cliffs_delta`
    """
    gaps = _gaps(focus, scores)
    counts = {"wins": (gaps > 0).sum(), "draws": (gaps == 0).sum(), "losses": (gaps < 0).sum()}
    mean, half = gaps.mean(), gaps.sem() * stats.t.ppf(1 - ALPHA / 2, gaps.count() - 1)
    table = pd.DataFrame(counts).assign(difference=mean, low=mean - half, high=mean + half)
    p = pd.Series(wilcoxon_p(gaps.T), gaps.columns)
    # statsmodels' Holm collects all garbage at each call, which takes a hundred times as long.
    rising = p.dropna().sort_values()
    holm = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
    signed_ranks = np.sign(gaps) * gaps.abs().mask(gaps == 0).rank()
    table = table.assign(p=p, p_holm=holm, direction=np.sign(signed_ranks.sum()).astype(int))
    cases = [table["p_holm"] < ALPHA, p.notna() & (len(holm) * 2 * 0.5 ** gaps.count() < ALPHA)]
    shown = np.where(table["direction"] > 0, "better", "worse")
    table["verdict"] = np.select(cases, [shown, "unclear"], "untestable")
    return table.join(cliffs_delta(focus, scores))


def cliffs_delta(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    """Return Cliff's `delta` of `focus` over each other method, and its level as `effect`.

    Delta is the mean sign of a - b over every score a of `focus` and b of the other.
    """
    deltas = {}
    for other, gap in _gaps(focus, scores).items():
        ours, theirs = scores.loc[gap.notna(), [focus, other]].to_numpy(float).T
        deltas[other] = round(2 * rank_auc(ours.round(12), theirs.round(12)) - 1, 12)
    delta = pd.Series(deltas, dtype=float).rename_axis(scores.columns.name)
    edges = [*CLIFF_LEVELS.values(), np.inf]
    effect = pd.cut(delta.abs(), edges, right=False, labels=list(CLIFF_LEVELS))
    return pd.DataFrame({"delta": delta, "effect": effect.astype("str")})


def friedman(scores: pd.DataFrame) -> Ranking:
    """Rank the methods on each data set, 1 for the highest, and test three or more of them."""
    ranks = scores.astype(float).dropna().round(12).rank(axis=1, ascending=False)
    datasets, methods = ranks.shape
    p = critical = np.nan
    if methods >= 3 and datasets >= FEWEST_PAIRS:
        all_tied = (ranks.nunique(axis=1) == 1).all()
        p = 1.0 if all_tied else stats.friedmanchisquare(*ranks.to_numpy().T).pvalue
        q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
        critical = q * np.sqrt(methods * (methods + 1) / (6 * datasets))
    return Ranking(ranks.mean().sort_values(kind="stable"), float(p), float(critical), datasets)


def scott_knott(scores: pd.DataFrame) -> pd.Series:
    """Return each method's Scott-Knott ESD group, from 1 for the best, best first.

    The methods are sorted by their means. A run of them is one group if Cohen's d between its
    first and last is below 0.2, and is otherwise cut where its two sides' means differ most
    (Tantithamthavorn et al. 2018). Only data sets on which every method has a score count.
    """
    scores = scores.astype(float).dropna()
    if len(scores) < 2:
        raise UsageError("Scott-Knott groups need two data sets on which every method has a score.")
    means, variances = scores.mean().sort_values(ascending=False, kind="stable"), scores.var()

    def groups(run: pd.Series) -> list[pd.Series]:
        deviation = variances[run.index[[0, -1]]].mean() ** 0.5
        if (gap := round(run.iloc[0] - run.iloc[-1], 12)) == 0 or gap < 0.2 * deviation:
            return [run]
        left = np.arange(1, len(run))
        between = (run - run.mean()).cumsum().to_numpy()[:-1] ** 2 / (left * (len(run) - left))
        cut = left[between.argmax()]
        return groups(run.iloc[:cut]) + groups(run.iloc[cut:])

    numbers = {name: n for n, run in enumerate(groups(means), 1) for name in run.index}
    return pd.Series(numbers, name="group").rename_axis(scores.columns.name)


def posterior(focus: str, scores: pd.DataFrame, rope: float = 0.01) -> pd.DataFrame:
    """Return the probability that `focus` is `better` than, `equal` to or `worse` than each other.

    This is the Bayesian signed-rank test of Benavoli et al. (2017), in which a difference within
    `rope` counts as none. It takes 4,000 seeded samples, so it is good to about 0.01.
    """
    from baycomp import SignedRankTest

    def test(gaps: np.ndarray) -> tuple[float, ...]:
        if len(gaps) < FEWEST_PAIRS:
            return np.nan, np.nan, np.nan
        return SignedRankTest.probs(gaps, 0 * gaps, rope, nsamples=4000, random_state=0)

    gaps = _gaps(focus, scores)
    found = [test(gaps[other].dropna().to_numpy()) for other in gaps]
    return pd.DataFrame(found, gaps.columns, ["better", "equal", "worse"])


def wilcoxon_p(differences: ArrayLike, alternative: str = "two-sided") -> np.ndarray:
    """Return the signed-rank p-value of each row of paired differences, less any that are NaN.

    Zeros are left out. The value is exact, ties included, if up to 100 differences remain, and is
    otherwise the normal approximation. It is NaN with fewer than `FEWEST_PAIRS` pairs.
    """
    rows = np.atleast_2d(np.asarray(differences, np.float64)).round(12)  # no tie breaks by rounding
    below, above = np.array([*map(_tails, rows)]).reshape(-1, 2).T
    sides = {"less": below, "greater": above, "two-sided": 2 * np.minimum(below, above)}
    return sides[alternative].clip(max=1)


def _tails(gaps: np.ndarray) -> tuple[float, float]:
    """Return the chances that random signs give at most, and at least, this sum of ranks."""
    if np.isfinite(gaps).sum() < FEWEST_PAIRS:
        return np.nan, np.nan
    gaps = gaps[np.abs(gaps) > 0]
    ranks = (2 * stats.rankdata(np.abs(gaps))).astype(int)  # doubled, as ties give halves
    seen = ranks[gaps > 0].sum()
    if len(ranks) > 100:
        z = (2 * seen - ranks.sum()) / np.linalg.norm(ranks)
        return ndtr(z), ndtr(-z)
    chances = _chances(tuple(sorted(ranks.tolist())))
    return chances[: seen + 1].sum(), chances[seen:].sum()


@lru_cache
def _chances(ranks: tuple[int, ...]) -> np.ndarray:
    """Return the chance of each sum of ranks. With ties, SciPy would list all 2 ** n subsets."""
    chances = np.r_[1.0, np.zeros(sum(ranks))]
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return chances


def _gaps(focus: str, scores: pd.DataFrame) -> pd.DataFrame:
    if focus not in scores:
        raise UsageError(f"The scores have no method {focus!r}; they have {list(scores)}")
    scores = scores.astype(float)
    return scores.drop(columns=focus).rsub(scores[focus], axis=0).round(12)
