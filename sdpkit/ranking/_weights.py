"""The log-odds that a unit of each term adds, as benchmarks/rank_weights.py learns them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

UNLABELLED = pd.Series({"size": 0.41, "common factor": 1.07})
METRICS = {"size": 0.17, "common factor": 0.56, "trees": 0.32, "linear": 0.17}
HISTORY = {"defective before": 0.49, "changed": 0.75, "unchanged": -0.33, "new": -0.05}
HISTORY |= {"defects in its package": 0.57, "new/lasting": 1.85}
HISTORY |= {"defective before/lasting": 3.68, "defective before/unchanged and lasting": 3.38}
REPOSITORY = {"loc": 0.25, "vocabulary": 0.25, "imports": 0.23, "partner_activity": 0.42}
REPOSITORY |= {"past_changes_faded": 0.16, "past_fixes_faded": 0.22, "past_authors_faded": 0.33}
REPOSITORY |= {"age_days": -0.13, "idle_days": -0.1}
USUAL_RATE = 0.15  # of defective modules, where a project has no labels to say
PAIRS = 1000  # of a defective and a clean module, drawn from each release
EVIDENCE = 30  # modules of its rarer class; a release with more does not count for more


def learn(prior: Any, firmness: float, releases: Sequence[Any], worth: Any = None) -> pd.Series:
    """Move weights so that, in each release of terms and labels, defective modules score higher.

    This is logistic regression on the differences between defective and clean modules, with a
    penalty of `firmness` on leaving the prior. A release's `worth` is by default its evidence.
    """
    start = pd.Series(prior)
    gaps, shares = [np.empty((0, len(start)))], [np.empty(0)]
    for place, (terms, y) in enumerate(releases):
        values, draw = terms[start.index].to_numpy(), np.random.default_rng(0).choice
        if evidence := min(EVIDENCE, np.sum(y > 0), np.sum(y == 0)):
            gaps.append(draw(values[y > 0], PAIRS) - draw(values[y == 0], PAIRS))
            shares.append(np.full(PAIRS, (worth[place] if worth else evidence) / PAIRS))
    gap, share = np.concatenate(gaps), np.concatenate(shares)

    def loss(move: np.ndarray) -> tuple[float, np.ndarray]:
        lead = gap @ (start.to_numpy() + move)
        value = share @ np.logaddexp(0, -lead) + firmness * move @ move / 2
        return value, firmness * move - (share * expit(-lead)) @ gap

    return start + minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B").x
