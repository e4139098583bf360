"""A ranking, and how far to trust it: the same recipe, tried where the defects are known."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdpkit.evaluation import measure
from sdpkit.evaluation.effort import can_cost, effort_measures, line_costs, per_line

# The labels, the risk, the sizes (all NaN if there are none), and other simple orders' scores.
Trial = tuple[Any, Any, Any, dict[str, Any]]


class Assessment(NamedTuple):
    modules: pd.DataFrame  # from `listed`
    notes: list[str]
    trials: list[Trial]
    basis: str  # what the trials were, or why there are none
    optimistic: bool = False

    def trust(self, by_lines: bool, share: float) -> dict[str, Any]:
        """Return the trials' mean `measures` by order of testing, and what they rest on."""
        results = [pd.DataFrame(_measures(trial, by_lines, share)) for trial in self.trials]
        means = pd.concat(results or [pd.DataFrame()]).groupby(level=0, sort=False).mean()
        return {
            "basis": self.basis,
            "optimistic": self.optimistic,
            "defective": sum(int(np.sum(trial[0] == 1)) for trial in self.trials),
            "clean": sum(int(np.sum(trial[0] == 0)) for trial in self.trials),
            "measures": means.to_dict(),
        }


def listed(names: Any, risk: np.ndarray, rate: Any, size: Any, reasons: Any) -> pd.DataFrame:
    columns = {"score": risk, "flagged": risk > rate, "size": size * 1.0, "reasons": reasons}
    return pd.DataFrame({"module": names, **columns})


def _measures(trial: Trial, by_lines: bool, share: float) -> dict[str, dict[str, float]]:
    actual, risk, size, rivals = trial
    if can_cost(size):
        lines = line_costs(size)
        ours = per_line(risk, lines) if by_lines else risk
        orders = {"sdpkit": ours, "largest first": lines, "smallest first": -lines}
    else:
        lines, orders = None, {"sdpkit": risk, "random order": np.zeros(len(risk))}
    return {
        name: {"auc": measure(actual, score, actual)["auc"]}
        | effort_measures(actual, score, lines, share)
        for name, score in (orders | rivals).items()
    }
