"""Simulated testing with the fold loop's predictions as the arms."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._jobs.pool import Job, run_jobs
from sdpkit.bandit import Overlooking, Policy, simulate
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation._measures import measure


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
) -> pd.DataFrame:
    """Simulate each policy on each data set, `repeats` times for each of `seeds`.

    `predictions` comes from `evaluate` and has each row once per method. `arms` names the methods
    to choose among; the first wins a tie. Each data set, policy and seed has its own random stream,
    so adding or removing one changes no other.

    The result has a row per dataset, seed and method, and three groups of columns: each repeat's
    `auc`; the per cent of unforced steps whose `selection` was the best arm by true AUC, or one of
    the best two; and the mean number of `arms_used` in each tenth of the modules.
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
    parts = {"auc": range(repeats), "selection": ["best", "best_two"], "arms_used": range(1, 11)}
    columns = pd.MultiIndex.from_tuples([(part, each) for part in parts for each in parts[part]])
    return pd.DataFrame(np.vstack([rows for (rows,) in results]), index, columns).swaplevel()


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
        results.append(np.r_[run.auc(), followed, run.arms_used()])
    return [results]
