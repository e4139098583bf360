"""How far to trust a ranking: the same recipe, tried on modules whose defects are known."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from sdpkit.data import Dataset
from sdpkit.evaluation._measures import measure
from sdpkit.evaluation._splits import StratifiedFolds
from sdpkit.evaluation.effort import can_cost, effort_measures, line_costs, per_line
from sdpkit.ranking.model import RiskRanker

PAIRS, FOLDS = 3, 3
Trial = tuple[RiskRanker, pd.DataFrame, np.ndarray]  # a fitted model, and rows that it has not seen


def fit_releases(model: RiskRanker, releases: Sequence[Dataset]) -> RiskRanker:
    """Return a copy of `model` that has learnt from `releases`, which come oldest first."""
    X = pd.concat([release.X for release in releases])
    numbers = np.repeat(range(len(releases)), [len(release.X) for release in releases])
    return clone(model).fit(X, _labels(releases), numbers)


def estimate_trust(
    model: RiskRanker, old: Sequence[Dataset], size: str | None, by_lines: bool, share: float
) -> dict[str, Any]:
    """Return `measures` by order of testing, the `basis` of them, and the `defective` rows used.

    They come from the latest releases that can be predicted from those before, or else from
    cross-validation, which is `optimistic`. With too few labels for that there are none.
    """
    usable = [i for i in range(1, len(old)) if _rarer(old[:i]) and _rarer([old[i]])][-PAIRS:]
    if usable:
        basis = "predicting " + ", ".join(old[i].source for i in usable) + " from what came before"
        trials = [(fit_releases(model, old[:i]), old[i].X, _labels([old[i]])) for i in usable]
    elif splittable := [release for release in old if _rarer([release]) > 1]:
        trials = list(_folds(model, splittable[-1]))
        basis = f"{len(trials)}-fold cross-validation on {splittable[-1].source}"
    else:
        basis, trials = "no release has 2 defective and 2 clean modules", []
    results = [pd.DataFrame(_measures(*trial, size, by_lines, share)) for trial in trials]
    return {
        "basis": basis,
        "optimistic": not usable,
        "defective": int(sum(actual.sum() for *_, actual in trials)),
        "clean": int(sum((1 - actual).sum() for *_, actual in trials)),
        "measures": pd.concat(results).groupby(level=0, sort=False).mean().to_dict()
        if results
        else {},
    }


def _labels(releases: Sequence[Dataset]) -> np.ndarray:
    return np.concatenate([release.y for release in releases])


def _rarer(releases: Sequence[Dataset]) -> int:
    return np.bincount(_labels(releases), minlength=2).min()


def _folds(model: RiskRanker, release: Dataset) -> Iterator[Trial]:
    # Without names, since a module's neighbours in the same release are not its history.
    X, y = release.X.reset_index(drop=True), _labels([release])
    for train, test in StratifiedFolds(FOLDS, model.random_state).split(X, y):
        yield clone(model).fit(X.iloc[train], y[train]), X.iloc[test], y[test]


def _measures(
    model: RiskRanker,
    X: pd.DataFrame,
    actual: np.ndarray,
    size: str | None,
    by_lines: bool,
    share: float,
) -> dict[str, dict[str, float]]:
    risk = model.risk(X)
    if size and can_cost(X[size]):
        lines = line_costs(X[size])
        ours = per_line(risk, lines) if by_lines else risk
        orders = {"sdpkit": ours, "largest first": lines, "smallest first": -lines}
    else:
        lines, orders = None, {"sdpkit": risk, "random order": np.zeros(len(X))}
    return {
        name: {"auc": measure(actual, score, actual)["auc"]}
        | effort_measures(actual, score, lines, share)
        for name, score in orders.items()
    }
