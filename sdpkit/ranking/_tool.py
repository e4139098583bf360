"""`sdpkit.rank`: from a repository, or from tables, to the order in which to test."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._files import from_home
from sdpkit.data import Source, expand
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation.effort import per_line
from sdpkit.ranking._budget import Amount, read_budget
from sdpkit.ranking._releases import assess_releases
from sdpkit.ranking._repository import assess_repository
from sdpkit.ranking.model import RiskRanker

MINING = {"fix_pattern", "fix_commits", "include", "exclude"}


def rank(
    old: Source | Sequence[Source],
    new: Source | None = None,
    *,
    modules: Amount | None = None,
    lines: Amount | None = None,
    size_metric: str | None = None,
    history: bool = True,
    seed: int = 0,
    **read: Any,
) -> pd.DataFrame:
    """Return a repository's files, or a release's modules, in the order to test them.

    Parameters
    ----------
    old : a git repository; or a labelled release, or a list or folder of them, oldest first
    new : the release to test; by default the last of `old`. Its labels are not read.
    modules, lines : the budget, as a whole number or as a share such as "20%"
        A budget in lines orders by risk per line, which favours small modules.
    size_metric, history : as in `RiskRanker`
    read : for tables, options of `load_all`; for a repository, those of `mine` on fixes and files

    Returns
    -------
    A frame of `module`, `rank`, `score` (the risk, or the risk per line), `flagged` (within the
    budget, or else flagged by the model), `size`, `cumulative_size` and `reasons`, indexed by
    position in the release. Its `attrs` hold `trust`, and `notes` on how the data was used.

    >>> rank("synthetic/alder-1", "synthetic/alder-2", modules=10)["flagged"].sum().item()
    10
    """
    budget, by_lines = read_budget(modules, lines), lines is not None
    if not 0 <= seed < 2**32:
        raise UsageError(f"seed must be from 0 to {2**32 - 1}, got {seed}.")
    sources = list(old) if isinstance(old, list | tuple) else [old]
    if new is None and len(sources) == 1 and _is_repository(sources[0]):
        unfit = read | {"size_metric": size_metric, "history": not history}
        for option in (name for name in unfit if unfit[name] and name not in MINING):
            raise UsageError(f"{option} is an option for tables, not for a repository.")
        found = assess_repository(sources[0], read)
    elif unfit := {option: None for option in read if option in MINING}:
        raise UsageError(f"{min(unfit)} is an option for a repository, not for tables.")
    else:
        model = RiskRanker(size_metric, history=history, random_state=seed)
        found = assess_releases(model, sources, new, read, by_lines)

    ranking, share = found.modules, 0.2
    if by_lines:
        ranking["score"] = per_line(ranking["score"], ranking["size"])
    ranking = ranking.sort_values(["score", "size", "module"], ascending=[False, True, True])
    ranking.insert(1, "rank", np.arange(1, len(ranking) + 1))
    ranking.insert(5, "cumulative_size", ranking["size"].cumsum())
    if budget:
        costs = ranking["size"].to_numpy() if by_lines else np.ones(len(ranking))
        ranking["flagged"] = budget.covers(costs)
        if not ranking["flagged"].all():  # every order recalls everything within 100%
            share = budget.share(costs.sum())
    ranking.attrs = {"notes": found.notes, "trust": found.trust(by_lines, share)}
    return ranking


def _is_repository(source: Source) -> bool:
    """Say whether a source is a folder for git to read: a repository's top, or one with no table."""
    if not (isinstance(source, str | os.PathLike) and (folder := from_home(source)).is_dir()):
        return False
    with suppress(DataError):
        return (folder / ".git").exists() or not expand([source])
    return True
