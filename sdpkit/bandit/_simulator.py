"""Simulated testing of a release whose defects are known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdpkit._settings.checks import check_count, check_number
from sdpkit.bandit import _rules as rules
from sdpkit.bandit._policies import BANP, Policy, as_flags
from sdpkit.errors import DataError


@dataclass(frozen=True)
class Overlooking:
    """The chance that a test misses a defect after a negative and after a positive prediction."""

    negative: float = 1.0
    positive: float = 0.2

    def __post_init__(self) -> None:
        check_number("negative", self.negative, most=1)
        check_number("positive", self.positive, most=1)


@dataclass(frozen=True)
class Simulation:
    """What happened, as arrays with a row per repeat and a column per step.

    `module` and `arm` are positions. `forced` says that BANP overrode the arm, `flagged` is the
    prediction that was acted on, `found` the test result, and `defective` the truth.
    """

    module: np.ndarray
    arm: np.ndarray
    forced: np.ndarray
    flagged: np.ndarray
    found: np.ndarray
    defective: np.ndarray

    def auc(self) -> np.ndarray:
        """Return (TPR + TNR) / 2 of each repeat against the truth; NaN if that has one class."""
        defects = self.defective[0].sum()
        hits, flags = (self.flagged & self.defective).sum(axis=1), self.flagged.sum(axis=1)
        with np.errstate(invalid="ignore"):
            return (hits / defects + 1 - (flags - hits) / (self.module.shape[1] - defects)) / 2

    def steps_following(self, arms: int) -> np.ndarray:
        """Return how many steps followed each arm, over all repeats. Forced steps followed none."""
        return np.array([np.count_nonzero((self.arm == a) & ~self.forced) for a in range(arms)])

    def arms_used(self, parts: int = 10) -> np.ndarray:
        """Return the mean number of distinct arms chosen in each of `parts` runs of steps."""
        steps = self.arm.shape[1]
        filled, starts = np.unique(np.arange(steps) * parts // steps, return_index=True)
        seen = [np.logical_or.reduceat(self.arm == a, starts, 1) for a in range(self.arm.max() + 1)]
        used = np.full(parts, np.nan)
        used[filled] = np.sum(seen, axis=0).mean(axis=0)
        return used


def simulate(
    predictions: ArrayLike,
    actual: ArrayLike,
    policy: Policy | None = None,
    *,
    overlooking: Overlooking | None = None,
    repeats: int = 40,
    seed: int | Sequence[int] = 0,
) -> Simulation:
    """Test every module `repeats` times, each time in a new random order.

    `predictions` has a row per module and a 0/1 column per arm, and `actual` is the truth, in the
    same order. The defaults are the paper's: `BANP()` and `Overlooking()`.
    """
    votes, truth = as_flags(predictions, "predictions", 2), as_flags(actual, "actual", 1)
    if len(votes) != len(truth):
        raise DataError(f"predictions has {len(votes)} modules and actual has {len(truth)}")
    if isinstance(predictions, pd.DataFrame) and isinstance(actual, pd.Series):
        rows = predictions.index
        if not rows.equals(actual.index) and rows.isin(actual.index).all():
            raise DataError("predictions and actual list the same modules in different orders")
    check_count("repeats", repeats)
    overlooking = overlooking or Overlooking()
    missed = float(overlooking.negative), float(overlooking.positive)
    rng = np.random.default_rng(seed)
    orders = np.tile(np.arange(len(truth)), (repeats, 1))
    rng.permuted(orders, axis=1, out=orders)
    steps = rules.run(votes, truth, orders, (policy or BANP()).rules(votes), missed, rng)
    return Simulation(orders, *steps, truth[orders])
