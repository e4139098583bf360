"""The log-odds that a unit of each term adds to a score, and how labels move them.

benchmarks/rank_weights.py learns these numbers; docs/rank.md says from what.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

METRICS = {"size": 0.3, "common factor": 0.5, "trees": 0.3, "linear": 0.2}
UNLABELLED = {"size": 0.5, "common factor": 0.6}
HISTORY = {
    "defective before": 0.8,
    "changed": 0.8,
    "unchanged": -0.3,
    "defects in its package": 0.2,
    "new": -0.1,
    "defective before/lasting": 2.8,
    "defective before/unchanged and lasting": 1.9,
    "new/lasting": 1.1,
}
REPOSITORY = {
    "loc": 0.4,
    "imports": 0.25,
    "past_changes_faded": 0.15,
    "past_fixes_faded": 0.2,
    "past_authors_faded": 0.45,
    "age_days": -0.15,
    "idle_days": -0.15,
    "partner_activity": 0.4,
}
USUAL_RATE = 0.15  # of defective modules, where a project has no labels to say
CUTOFF = 0.2  # a module is flagged this far above the log-odds of the earlier defect rate
PAIRS = 2000  # of a defective and a clean module, drawn from each release
EVIDENCE = 30  # defective modules; a release with more does not count for more


def learn(
    prior: Mapping[str, float],
    firmness: float,
    releases: Sequence[tuple[pd.DataFrame, np.ndarray]],
    worth: Sequence[float] | None = None,
) -> pd.Series:
    """Move weights so that, within each release, defective modules outscore clean ones.

    This is logistic regression on the differences of their terms, with a penalty of `firmness`
    on leaving the prior. A release's `worth` is by default the size of its rarer class.
    """
    start = pd.Series(prior)
    gaps, shares = [np.empty((0, len(start)))], [np.empty(0)]
    for place, (terms, y) in enumerate(releases):
        sides, rng = (
            [terms[start.index].to_numpy()[y == c] for c in (1, 0)],
            np.random.default_rng(0),
        )
        if rarer := min(EVIDENCE, *map(len, sides)):
            gaps.append(rng.choice(sides[0], PAIRS) - rng.choice(sides[1], PAIRS))
            shares.append(np.full(PAIRS, (worth[place] if worth else rarer) / PAIRS))
    gap, share = np.concatenate(gaps), np.concatenate(shares)

    def loss(move: np.ndarray) -> tuple[float, np.ndarray]:
        lead = gap @ (start.to_numpy() + move)
        value = share @ np.logaddexp(0, -lead) + firmness * move @ move / 2
        return value, firmness * move - (share * expit(-lead)) @ gap

    return start + minimize(loss, np.zeros(len(start)), jac=True).x
