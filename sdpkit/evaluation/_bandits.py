"""Simulated testing with the fold loop's predictions as the arms."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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


class _Release(NamedTuple):
    name: str
    votes: np.ndarray
    actual: np.ndarray
    overlooking: Overlooking | None
    repeats: int
    seeds: list[int]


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
    releases, seeds = [], list(seeds)
    for name, rows in predictions.groupby("dataset", sort=False):
        wide = rows.pivot(index=["row", "actual"], columns="method", values="predicted")
        actual = wide.index.get_level_values("actual").to_numpy()
        if actual.min() == actual.max():
            raise DataError(f"AUC is undefined on {name}: its test modules are all of one class.")
        releases.append(
            _Release(name, wide[list(arms)].to_numpy(), actual, overlooking, repeats, seeds)
        )
    jobs = [Job(release, [policy]) for release in releases for policy in policies.items()]
    results = run_jobs(_simulate, jobs, n_jobs=n_jobs, cache=cache, label="Simulating tests")
    # Axes: data set, method, seed, and then each result's own.
    auc, selection, arms_used = (
        np.reshape(part, (len(releases), len(policies), len(seeds), -1))
        for part in zip(*(result for (result,) in results), strict=True)
    )

    def frame(
        values: np.ndarray, level: str, labels: Iterable[Any], columns: pd.Index
    ) -> pd.DataFrame:
        levels = [[release.name for release in releases], seeds, list(labels)]
        index = pd.MultiIndex.from_product(levels, names=["dataset", "seed", level])
        return pd.DataFrame(values.reshape(len(index), -1), index, columns)

    return BanditEvaluation(
        frame(
            auc.transpose(0, 2, 3, 1), "repeat", range(repeats), pd.Index(policies, name="method")
        ),
        frame(
            selection.swapaxes(1, 2),
            "method",
            policies,
            pd.Index(["best", "best_two"], name="measure"),
        ),
        frame(arms_used.swapaxes(1, 2), "method", policies, pd.RangeIndex(1, 11, name="tenth")),
    )


def _simulate(release: _Release, policies: list[tuple[str, Policy]]) -> list[Any]:
    ((method, policy),) = policies
    true_auc = np.array([measure(release.actual, a, a)["binary_auc"] for a in release.votes.T])
    better_arms = (true_auc > true_auc[:, None]).sum(axis=1)
    stream = [zlib.crc32(name.encode()) for name in (release.name, method)]
    auc, selection, arms_used = [], [], []
    for seed in release.seeds:
        run = simulate(
            release.votes,
            release.actual,
            policy,
            overlooking=release.overlooking,
            repeats=release.repeats,
            seed=[seed, *stream],
        )
        steps = run.steps_following(len(true_auc))
        auc.append(run.auc())
        selection.append([100 * steps[better_arms < rank].sum() / steps.sum() for rank in (1, 2)])
        arms_used.append(run.arms_used())
    return [(np.array(auc), np.array(selection), np.array(arms_used))]
