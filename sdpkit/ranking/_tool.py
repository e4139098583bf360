"""`sdpkit.rank`: from labelled releases and a new one to the order in which to test it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from sdpkit._settings.options import check_read, options_by_source
from sdpkit.data._dataset import Dataset, Source, load, load_like
from sdpkit.data._describe import nearly_separating
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation.effort import can_cost, line_costs, per_line
from sdpkit.ranking._budget import Amount, read_budget
from sdpkit.ranking._history import module_names
from sdpkit.ranking._trust import estimate_trust, fit_releases
from sdpkit.ranking.model import RiskRanker

REASONS = 3
NOTABLE = 0.02  # log-odds; what adds less is not given as a reason


def rank(
    old: Source | Sequence[Source],
    new: Source,
    *,
    modules: Amount | None = None,
    lines: Amount | None = None,
    size_metric: str | None = None,
    history: bool = True,
    seed: int = 0,
    **read: Any,
) -> pd.DataFrame:
    """Return the modules of `new` in the order to test them, indexed by their position in it.

    Parameters
    ----------
    old : a labelled release, or a list of them with the oldest first
    new : the release to test. Its labels, if it has any, are not read.
    modules, lines : the budget, as a whole number or as a share such as "20%"
        A budget in lines orders by risk per line, which favours small modules.
    size_metric, history : as in `RiskRanker`
    read : options of `sdpkit.load`, and `files` for those of single files

    Returns
    -------
    A frame of `module`, `rank`, `score` (the risk, or the risk per line), `flagged` (within the
    budget, or else flagged by the model), `size`, `cumulative_size` and `reasons`. Its
    `attrs` hold `trust`, as `estimate_trust` gives it, and `notes` on how the data was used.

    >>> rank("synthetic/alder-1", "synthetic/alder-2", modules=10)["flagged"].sum().item()
    10
    """
    budget = read_budget(modules, lines)
    if not 0 <= seed < 2**32:
        raise UsageError(f"seed must be from 0 to {2**32 - 1}, got {seed}.")
    releases, given = _load(old, new, read)
    X = given.X
    model = fit_releases(RiskRanker(size_metric, history=history, random_state=seed), releases)
    size = model.size_metric_ if model.size_metric_ and can_cost(X[model.size_metric_]) else None
    by_lines = lines is not None
    if by_lines and not model.size_metric_:
        raise DataError(
            "A budget in lines needs a size, and no metric is named like one. "
            "Name it with --size-metric, or size_metric= in Python."
        )
    sizes = line_costs(X[model.size_metric_]) if size or by_lines else np.full(len(X), np.nan)

    risk, reasons = model.risk(X), _reasons(model, X, size if by_lines else None)
    # A frame's empty rows and totals are not ranked, but still count as positions in it.
    left_out = given.left_out if isinstance(new, pd.DataFrame) else ()
    rows = np.setdiff1d(np.arange(len(X) + len(left_out)) + 1, left_out)
    unnamed = isinstance(X.index, pd.RangeIndex)
    ranking = pd.DataFrame(
        {
            "module": [f"row {row}" for row in rows] if unnamed else X.index.astype(str),
            "score": per_line(risk, sizes) if by_lines else risk,
            "flagged": model.predict(X) == 1,
            "size": sizes,
            "reasons": reasons,
        },
        index=rows - 1,
    ).sort_values(["score", "size", "module"], ascending=[False, True, True])
    ranking.insert(1, "rank", np.arange(1, len(X) + 1))
    ranking.insert(5, "cumulative_size", ranking["size"].cumsum())
    share = 0.2
    if budget:
        costs = ranking["size"].to_numpy() if by_lines else np.ones(len(X))
        ranking["flagged"] = budget.covers(costs)
        if not ranking["flagged"].all():  # every order recalls everything within 100%
            share = budget.share(costs.sum())
    ranking.attrs = {
        "notes": _notes(model, releases, given, size),
        "trust": estimate_trust(model, releases, size, by_lines, share),
    }
    return ranking


def _load(
    old: Source | Sequence[Source], new: Source, read: dict[str, Any]
) -> tuple[list[Dataset], Dataset]:
    """Return the labelled rows of each earlier release, and the new, all read like the latest."""
    sources = list(old) if isinstance(old, list | tuple) else [old]
    if not sources:
        raise UsageError("Give at least one labelled earlier release.")
    *options, for_new = options_by_source([*sources, new], check_read(read))
    latest = load(sources[-1], **options[-1])
    earlier = [load_like(s, latest, **own) for s, own in zip(sources[:-1], options, strict=False)]
    releases = []
    for data in [*earlier, latest]:
        labelled = data.y.to_numpy() >= 0
        if not labelled.any():
            raise DataError(f"{data.source} has no labels, so nothing can be learnt from it.")
        releases.append(_sorted(replace(data, X=data.X[labelled], y=data.y[labelled])))
    for first, second in combinations(releases, 2):
        if first.sha256 == second.sha256:
            raise DataError(f"{first.source} and {second.source} hold the same data; give it once.")
    clean, defective = np.bincount(np.concatenate([each.y for each in releases]), minlength=2)
    if not (clean and defective):
        raise DataError(
            f"Cannot learn from {', '.join(release.source for release in releases)}: "
            f"{defective} modules are defective and {clean} clean."
        )
    unread = [*for_new.get("drop", []), *filter(None, [for_new.get("label")])]
    given = load_like(new, latest, **for_new | {"label": False, "drop": unread})
    return releases, replace(given, X=given.X.sort_index(axis=1))


def _sorted(data: Dataset) -> Dataset:
    """Put rows and columns in an order that the file's cannot change, as the trees draw by it."""
    X = data.X.sort_index(axis=1)
    order = np.lexsort([data.y, pd.util.hash_pandas_object(X, index=False)])
    return replace(data, X=X.iloc[order], y=data.y.iloc[order])


def _reasons(model: RiskRanker, X: pd.DataFrame, cost: str | None) -> list[str]:
    """Return in words what raises each module's score most. `cost` is the size it is divided by."""
    terms, values, middle = model.explain(X), X.to_numpy(), X.median().to_numpy()
    names, gains = list(terms), terms.to_numpy(copy=True)
    gains[:, : X.shape[1]][np.isnan(values)] = 0
    if cost:
        saving = per_line(np.ones(len(X)), X[cost])
        gains[:, names.index(cost)] += np.log(saving / np.median(saving))

    def word(row: int, term: int) -> str:
        if term >= len(middle):
            return names[term]
        value = values[row, term]
        level = "high " if value > middle[term] else "low " if value < middle[term] else ""
        digits = ".0f" if abs(value) >= 100 else ".3g"
        return f"{level}{names[term]} ({value:{digits}})"

    best = np.argsort(-gains, axis=1, kind="stable")[:, :REASONS].tolist()
    return [
        ", ".join(word(row, term) for term in top if gains[row, term] > NOTABLE)
        for row, top in enumerate(best)
    ]


def _notes(model: RiskRanker, old: list[Dataset], new: Dataset, size: str | None) -> list[str]:
    latest, names = old[-1], module_names(new.X)
    notes = [
        f"Learnt from {release.source}: {len(release.y):,} modules, "
        f"{release.y.sum():,} defective by {release.label!r}."
        for release in old
    ]
    notes += [f"{each.source}: {note}." for each in [*old, new] for note in each.notes]
    notes.append(f"Metrics: {latest.X.shape[1]}. Size: {size or 'none'}.")
    if latest.set_aside:
        notes[-1] += f" Set aside: {', '.join(name or 'unnamed' for name in latest.set_aside)}."
    extra = f"not in {latest.name}"
    if unused := {
        c: None for each in [*old, new] for c, why in each.set_aside.items() if why == extra
    }:
        notes.append(f"Not used, as {latest.source} lacks them: {', '.join(unused)}.")
    if separating := nearly_separating(latest):
        notes.append(
            f"Nearly separating in {latest.source}: {separating}. A metric that copies the label "
            "spoils the list and flatters its trust; set it aside with the option drop."
        )
    if model.history_ and names is not None:
        known = (model.history_.find(names) >= 0).sum()
        notes.append(f"History: {known:,} of {len(names):,} modules are named in {latest.source}.")
    elif model.history:
        notes.append("History: not used, as it needs module names in every release.")
    if size and (gaps := new.X[size].isna().sum()):
        notes.append(f"Modules with no size, which count as the median: {gaps:,}.")
    in_order = _sorted(new).X
    notes += [
        f"{new.source} has the very metrics of {release.source}, "
        "so the list recalls its known defects."
        for release in old
        if np.array_equal(release.X, in_order, equal_nan=True)
    ]
    return notes
