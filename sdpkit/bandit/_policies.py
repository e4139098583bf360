"""How an arm is chosen, and how many predictions BANP forces."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdpkit._settings.checks import check_choice, check_count, check_number
from sdpkit.bandit._rules import GREEDY, TEXTBOOK_UCB, THOMPSON, Rules
from sdpkit.errors import DataError


@dataclass(frozen=True)
class EpsilonGreedy:
    """Follow the arm with the best tentative AUC, or with probability `epsilon` a random one."""

    epsilon: float = 0.1

    def __post_init__(self) -> None:
        check_number("epsilon", self.epsilon, most=1)

    def rules(self, predictions: np.ndarray) -> Rules:
        return Rules(epsilon=float(self.epsilon))


@dataclass(frozen=True)
class UCB:
    """Follow the arm with the highest tentative AUC + sqrt(2 ln t / s) after t steps.

    With `counts="selections"`, s is how often the arm was chosen (Auer et al. 2002). With
    `"updates"`, the reading that fits the BANP paper's tables, s is how often it was scored. That
    is t for every arm, so the bonus cancels and the policy is greedy.
    """

    counts: Literal["selections", "updates"] = "selections"

    def __post_init__(self) -> None:
        check_choice("counts", self.counts, ["selections", "updates"])

    def rules(self, predictions: np.ndarray) -> Rules:
        return Rules(TEXTBOOK_UCB if self.counts == "selections" else GREEDY)


@dataclass(frozen=True)
class Thompson:
    """Draw each arm's TPR and TNR from Beta posteriors (flat priors) and follow the highest sum."""

    def rules(self, predictions: np.ndarray) -> Rules:
        return Rules(THOMPSON)


@dataclass(frozen=True)
class BANP:
    """Follow `policy`, but early on flag every module that the arms disagree about.

    The `policy` is by default the paper's UCB, and the `budget`, its p, that of `forcing_budget`.
    It `counts` all "modules", as the paper's tables suggest, or "forced" ones, as its Figure 3
    does.
    """

    policy: EpsilonGreedy | UCB | Thompson = field(default_factory=lambda: UCB("updates"))
    budget: int | None = None
    counts: Literal["modules", "forced"] = "modules"

    def __post_init__(self) -> None:
        check_choice("counts", self.counts, ["modules", "forced"])
        check_count("budget", self.budget, 0, also=[None])

    def rules(self, predictions: np.ndarray) -> Rules:
        budget = forcing_budget(predictions) if self.budget is None else int(self.budget)
        forced = self.counts == "forced"
        return self.policy.rules(predictions)._replace(budget=budget, budget_counts_forced=forced)


Policy = EpsilonGreedy | UCB | Thompson | BANP


def as_flags(values: ArrayLike, name: str, ndim: int) -> np.ndarray:
    """Return a new boolean array, refusing scores, gaps and the wrong shape."""
    array = np.asarray(values)
    if array.ndim != ndim or not array.size:
        shape = "a row per module and a column per arm" if ndim == 2 else "one value per module"
        raise DataError(f"{name} must have {shape}, got the shape {array.shape}")
    if pd.isna(array).any() or not ((array == 0) | (array == 1)).all():
        raise DataError(f"{name} must be 0 or 1 everywhere; apply a cut-off to scores and counts")
    return np.array(array, dtype=bool, order="C")


def positive_ratios(predictions: ArrayLike) -> np.ndarray:
    """Return each arm's positive predictions per negative one: the paper's r."""
    flags = as_flags(predictions, "predictions", 2)
    with np.errstate(divide="ignore"):
        return flags.sum(axis=0) / (~flags).sum(axis=0)


def forced_share(mean_ratio: ArrayLike) -> np.ndarray:
    """Return the paper's i (Figure 4): 10% up to r = 0.5, falling in a line to 0 at r = 1."""
    return np.clip(0.2 * (1 - np.asarray(mean_ratio)), 0, 0.1)


def forcing_budget(predictions: ArrayLike) -> int:
    """Return the paper's p: i times the number of modules, rounded half to even."""
    modules = np.shape(predictions)[0]
    return round(round(float(forced_share(positive_ratios(predictions).mean())) * modules, 9))
