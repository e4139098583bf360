"""Simulated testing with the fold loop's predictions as the arms."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._jobs.pool import Job, run_jobs
from sdpkit.bandit import Overlooking, Policy, simulate
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation._measures import measure


@dataclass(frozen=True)
class BanditEvaluation:
    """The results of `evaluate_bandits`, indexed by dataset, seed and then as follows.

    Attributes
    ----------
    auc : by repeat, a column per method: the AUC of the predictions that were acted on.
    selection : by method: the per cent of unforced steps that followed the `best` arm and one of
        the `best_two`. Arms are ranked by their true AUC, and tied ones share the better rank.
    arms_used : by method, a column per tenth of the modules: the mean number of arms chosen.
    """

    auc: pd.DataFrame
    selection: pd.DataFrame
    arms_used: pd.DataFrame


def evaluate_bandits(
    policies: Mapping[str, Policy],
    predictions: pd.DataFrame,
    arms: Sequence[str],
    *,
    overlooking: Overlooking | None = None,
    repeats: int = 40,
    seeds: Iterable[int] = (0,),
    n_jobs: int = 1,
    cache: bool = True,
) -> BanditEvaluation:
    """Simulate each policy on each data set, `repeats` times for each of `seeds`.

    `predictions` comes from `evaluate` and has each row once per method. `arms` names the methods
    to choose among; the first wins a tie. Each data set, policy and seed has its own random stream,
    so adding or removing one changes no other.
    """
    if unknown := set(arms) - set(predictions["method"]):
        raise UsageError(f"There are no predictions of the arm {min(unknown)!r}")
    if predictions.duplicated(["dataset", "method", "row"]).any():
        raise UsageError("predictions must be those of one protocol and one repeat")
    jobs, seeds = [], list(seeds)
    for name, rows in predictions.groupby("dataset", sort=False):
        wide = rows.pivot(index=["row", "actual"], columns="method", values="predicted")
        actual = wide.index.get_level_values("actual").to_numpy()
        if actual.min() == actual.max():
            raise DataError(f"AUC is undefined on {name}: its test modules are all of one class.")
        shared = name, wide[list(arms)].to_numpy(), actual, overlooking, repeats, seeds
        jobs += [Job(shared, [policy]) for policy in policies.items()]
    results = run_jobs(_simulate, jobs, n_jobs=n_jobs, cache=cache, label="Simulating tests")
    levels = {"dataset": predictions["dataset"].unique(), "method": list(policies), "seed": seeds}
    index = pd.MultiIndex.from_product([*levels.values()], names=list(levels))
    parts = zip(*(run for (result,) in results for run in result), strict=True)
    auc, selection, used = (pd.DataFrame(part, index).swaplevel() for part in parts)
    auc = auc.rename_axis(columns="repeat").stack().unstack("method")
    return BanditEvaluation(
        auc.loc[levels["dataset"], [*policies]],
        selection.set_axis(pd.Index(["best", "best_two"], name="measure"), axis=1),
        used.set_axis(pd.RangeIndex(1, 11, name="tenth"), axis=1),
    )


def _simulate(shared: Any, policies: list[tuple[str, Policy]]) -> list[Any]:
    (name, votes, actual, overlooking, repeats, seeds), ((method, policy),) = shared, policies
    true_auc = np.array([measure(actual, arm, arm)["binary_auc"] for arm in votes.T])
    better_arms = (true_auc > true_auc[:, None]).sum(axis=1)
    results = []
    for seed in seeds:
        stream = [seed, zlib.crc32(name.encode()), zlib.crc32(method.encode())]
        run = simulate(votes, actual, policy, overlooking=overlooking, repeats=repeats, seed=stream)
        steps = run.steps_following(len(true_auc))
        followed = [100 * steps[better_arms < rank].sum() / steps.sum() for rank in (1, 2)]
        results.append((run.auc(), followed, run.arms_used()))
    return [results]
