"""Put models and a bandit on one scale: every measure, from their predictions for a release."""

import time
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdpkit.bandit import Policy, simulate
from sdpkit.evaluation._loop import Evaluation
from sdpkit.evaluation._measures import measure
from sdpkit.evaluation.effort import effort_measures


def score_releases(
    predictions: pd.DataFrame, lines: Mapping[str, ArrayLike] | None = None
) -> pd.DataFrame:
    """Return the usual and the effort-aware measures by dataset and method, over all repeats.

    `lines` has the size of each row of each test release; without it there is no budget in lines.
    """
    measured = {}
    for key, rows in predictions.groupby(["dataset", "method", "repeat"], sort=False):
        sizes = np.asarray(lines[key[0]])[rows["row"]] if lines else None
        measured[key] = measure(rows["actual"], rows["score"], rows["predicted"])
        measured[key] |= effort_measures(rows["actual"], rows["score"], sizes)
    table = pd.DataFrame(measured).T.rename_axis(index=["dataset", "method", "repeat"])
    return table.groupby(["dataset", "method"], sort=False).mean().rename_axis(columns="measure")


def enter_bandit(
    name: str, policy: Policy, fitted: Evaluation, arms: Sequence[str], repeats: int, seed: int
) -> Evaluation:
    """Return the predictions that a bandit acts on while each release is tested, as one method.

    Its scores are those 0/1 predictions, and its `seconds` are the arms' plus one simulation's.
    """
    own = fitted.predictions[fitted.predictions["method"].isin(arms)]
    seconds = fitted.scores[fitted.scores["method"].isin(arms)].groupby("dataset")["seconds"].sum()
    parts = []
    for dataset, rows in own.groupby("dataset", sort=False):
        votes = rows.pivot(index=["row", "actual"], columns="method", values="predicted")
        actual, started = votes.index.get_level_values("actual"), time.process_time()
        run = simulate(votes[list(arms)].to_numpy(), actual, policy, repeats=repeats, seed=seed)
        seconds[dataset] += (time.process_time() - started) / repeats
        flagged = run.flagged.ravel().astype(int)
        part = votes.index[run.module.ravel()].to_frame(index=False)
        repeat = np.arange(repeats).repeat(len(votes))
        parts.append(part.assign(dataset=dataset, repeat=repeat, score=flagged, predicted=flagged))
    return Evaluation(
        seconds.reset_index().assign(method=name),
        pd.concat(parts, ignore_index=True).assign(method=name),
    )
