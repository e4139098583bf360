"""`sdpkit.rank`: from a repository, or from tables, to the order in which to test."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._files import from_home
from sdpkit._settings.checks import check_count
from sdpkit.data import Source, expand
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation.effort import per_line
from sdpkit.ranking._releases import assess_releases
from sdpkit.ranking._repository import assess_repository
from sdpkit.ranking.model import RiskRanker

MINING = {"fix_pattern", "fix_commits", "include", "exclude"}


def rank(
    old: Source | Sequence[Source],
    new: Source | None = None,
    *,
    modules: float | str | None = None,
    lines: float | str | None = None,
    size_metric: str | None = None,
    history: bool = True,
    seed: int = 0,
    **read: Any,
) -> pd.DataFrame:
    """Return a repository's files, or a release's modules, in the order to test them.

    `old` is a git repository, or labelled releases with the oldest first. `new` is the release to
    test, by default the last of those. `modules` or `lines` is a budget, such as 50 or "20%", and
    `read` holds options of `load_all` or `mine`. docs/rank.md describes the result.
    """
    check_count("seed", seed, 0, 2**32 - 1)
    budget, by_lines = _budget(modules, lines), lines is not None
    sources = list(old) if isinstance(old, list | tuple) else [old]
    mined = new is None and len(sources) == 1 and _is_repository(sources[0])
    given = read | {"size_metric": size_metric, "history": not history}
    if unfit := [name for name in given if given[name] and (name in MINING) != mined]:
        raise UsageError(f"{unfit[0]} is no option for {'a repository' if mined else 'tables'}.")
    if mined:
        found = assess_repository(sources[0], read)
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
        spent = ranking["cumulative_size" if by_lines else "rank"]
        limit = budget[0] + budget[1] * spent.max()
        ranking["flagged"] = spent <= limit * (1 + 1e-12)
        if not ranking["flagged"].all():  # every order recalls everything within 100%
            share = limit / spent.max()
    ranking.attrs = {"notes": found.notes, "trust": found.trust(by_lines, share)}
    return ranking


def _budget(modules: float | str | None, lines: float | str | None) -> tuple[float, float] | None:
    """Read a budget as a number and a share, one of which is 0."""
    if modules is not None and lines is not None:
        raise UsageError("Give the budget in modules or in lines, not both.")
    unit, given = ("modules", modules) if lines is None else ("lines", lines)
    if given is None:
        return None
    if re.fullmatch(r"1\.0*", text := str(given).strip()):
        raise UsageError(f"A budget of {text} may mean one or all of the {unit}; give 1 or 100%.")
    with suppress(ValueError):
        amount = float(text[:-1]) / 100 if (percent := text.endswith("%")) else float(text)
        if 0 < amount < 1 or (percent and amount == 1):
            return 0, amount
        if amount >= 1 and amount.is_integer() and not percent:
            return amount, 0
    raise UsageError(f"A budget in {unit} is a whole number above 0 or a share, got {text!r}.")


def _is_repository(source: Source) -> bool:
    """Say whether a source is a folder for git: a repository's top, or one with no table."""
    if not (isinstance(source, str | os.PathLike) and (folder := from_home(source)).is_dir()):
        return False
    with suppress(DataError):
        return (folder / ".git").exists() or not expand([source])
    return True
