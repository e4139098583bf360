"""Assess a release from the tables of those before it, if there are any."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, takewhile
from os.path import realpath
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import clone

from sdpkit._settings.options import check_read, options_by_source
from sdpkit.data import Dataset, Source, check_labels, expand, load, load_like, nearly_separating
from sdpkit.data._sources import FRAME
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation import StratifiedFolds, Together
from sdpkit.evaluation.effort import can_cost, line_costs, per_line
from sdpkit.ranking._assessment import Assessment, Trial, listed
from sdpkit.ranking._weights import UNLABELLED, USUAL_RATE
from sdpkit.ranking.model import RiskRanker, bulk, module_names, percentiles, size_among

RELEASES, FOLDS = 3, 3  # that the trust figure predicts
REASONS, NOTABLE = 3, 0.02  # log-odds; what adds less is not given as a reason


def assess_releases(
    model: RiskRanker, sources: list[Source], new: Source | None, read: Any, by_lines: bool
) -> Assessment:
    old, given = _load(sources, new, check_read(read))
    X = given.X.sort_index(axis=1)
    size = size_among(list(X), model.size_metric)
    if by_lines and not size:
        raise DataError("A budget in lines needs a size; name it with --size-metric.")
    if old:
        model = fit_releases(model, old)
        risk, gains, rate = model.risk(X), model.explain(X), model.rate_
    else:
        ranks, rate = percentiles(X.to_numpy()), USUAL_RATE
        gains = pd.DataFrame(ranks, columns=X.columns) * (bulk(ranks, list(X), size) @ UNLABELLED)
        risk = expit(gains.sum(axis=1).to_numpy() + logit(rate))
    size = size if by_lines or can_cost(_sizes(X, size)) else None
    if by_lines:
        saving = per_line(np.ones(len(X)), X[size])
        gains[size] += np.log(saving / np.median(saving))
    # A frame's empty rows and totals are not ranked, but still count as positions in it.
    left_out = given.left_out if given.source == FRAME else ()
    rows = np.setdiff1d(np.arange(len(X) + len(left_out)) + 1, left_out)
    names = pd.Index(rows).map("row {}".format) if isinstance(X.index, pd.RangeIndex) else X.index
    sizes = line_costs(X[size]) if size else np.nan
    modules = listed(names.astype(str), risk, rate, sizes, _reasons(gains, X)).set_axis(rows - 1)
    return Assessment(modules, [*_notes(model, old, given, size)], *_trials(model, old, size))


def _load(sources: list[Source], new: Source | None, read: Any) -> tuple[list[Dataset], Dataset]:
    """Return the labelled rows of each earlier release, and the new, all read like the latest."""
    if not (tables := expand(sources, **read)):
        raise UsageError("Give at least one release.")
    if new is not None:  # a folder of earlier releases may hold it too, and later ones
        own = realpath(str(new)) if len(tables) > len(sources) else None
        tables = [*takewhile(lambda each: realpath(str(each)) != own, tables), new]
    *options, for_new = options_by_source(tables, read)
    unread = [*for_new.get("drop", []), *filter(None, [for_new.get("label")])]
    for_new |= {"label": False, "drop": unread, "split": None}
    if not options:
        return [], load(tables[0], **for_new)
    latest, releases = load(tables[-2], **options[-1]), []
    earlier = [load_like(t, latest, **own) for t, own in zip(tables[:-2], options, strict=False)]
    for data in [*earlier, latest]:
        if not (labelled := data.y.to_numpy() >= 0).any():
            raise DataError(f"{data.source} has no labels, so nothing can be learnt from it.")
        check_labels(data)
        releases.append(_sorted(data.take(labelled)))
    for first, second in combinations(releases, 2):
        if first.sha256 == second.sha256:
            raise DataError(f"{first.source} and {second.source} hold the same data; give it once.")
    if not np.ptp(y := _labels(releases)):
        raise DataError(f"Cannot learn: {y.sum()} modules are defective and {sum(y == 0)} clean.")
    given = load_like(tables[-1], latest, **for_new)
    if len(sources) == 1 and new is None and given.project != latest.project:
        raise DataError(f"{sources[0]} holds several projects. Also name the release to test.")
    return releases, given


def _sorted(data: Dataset) -> Dataset:
    """Put rows and columns in an order that the file's cannot change, as the trees draw by it."""
    X = data.X.sort_index(axis=1)
    hashes = pd.util.hash_pandas_object(X, index=module_names(X) is not None)
    return replace(data, X=X).take(np.lexsort([data.y, hashes]))


def _labels(releases: list[Dataset]) -> np.ndarray:
    return np.concatenate([release.y for release in releases])


def _sizes(X: pd.DataFrame, size: str | None) -> np.ndarray:
    return X[size].to_numpy() if size else np.full(len(X), np.nan)


def fit_releases(model: RiskRanker, releases: list[Dataset]) -> RiskRanker:
    """Return a copy of `model` that has learnt from `releases`, which come oldest first."""
    numbers = np.repeat(range(len(releases)), [len(release.X) for release in releases])
    return clone(model).fit(pd.concat([each.X for each in releases]), _labels(releases), numbers)


def _trials(model: RiskRanker, old: list[Dataset], size: str | None) -> tuple[Any, str, bool]:
    """Predict the latest releases from those before them, or else cross-validate one."""
    trials: list[Trial] = []
    usable = [i for i in range(1, len(old)) if np.ptp(_labels(old[:i])) and np.ptp(old[i].y)]
    for i in usable[-RELEASES:]:
        X, fitted, rivals = old[i].X, fit_releases(model, old[:i]), {}
        if "defective before" in (terms := fitted.terms(X)):
            rivals["defective before"] = 9 * (terms["defective before"] > 0) + expit(terms["size"])
        trials.append((old[i].y.to_numpy(), fitted.risk(X), _sizes(X, size), rivals))
    if trials:
        names = ", ".join(old[i].source for i in usable[-RELEASES:])
        return trials, f"predicting {names} from what came before", False
    for release in old[::-1]:
        X, y, splitter = release.X, release.y.to_numpy(), StratifiedFolds(FOLDS, model.random_state)
        with suppress(DataError):  # too few of a class
            for train, test in Together(splitter).split(X, y):
                # A module's neighbours in the same release are not its history.
                fitted = clone(model).set_params(history=False).fit(X.iloc[train], y[train])
                trials.append((y[test], fitted.risk(X.iloc[test]), _sizes(X, size)[test], {}))
            return trials, f"{len(trials)}-fold cross-validation on {release.source}", True
    return [], "no labelled release has 2 distinct defective and 2 clean modules", True


def _reasons(gains: pd.DataFrame, X: pd.DataFrame) -> list[str]:
    """Return in words what raises each module's score most."""
    values, middle = X.to_numpy(), X.median().to_numpy()
    names, gain = list(gains), gains.to_numpy(copy=True)
    gain[:, : X.shape[1]][np.isnan(values)] = 0

    def word(row: int, term: int) -> str:
        if term >= len(middle):
            return names[term]
        value = values[row, term]
        level = "high " if value > middle[term] else "low " if value < middle[term] else ""
        digits = ".0f" if abs(value) >= 100 else ".3g"
        return f"{level}{names[term]} ({value:{digits}})"

    best = np.argsort(-gain, axis=1, kind="stable")[:, :REASONS].tolist()
    return [
        ", ".join(word(row, term) for term in top if gain[row, term] > NOTABLE)
        for row, top in enumerate(best)
    ]


def _notes(model: RiskRanker, old: list[Dataset], new: Dataset, size: str | None) -> Iterator[str]:
    latest, names, in_order = (old or [new])[-1], module_names(new.X), _sorted(new).X
    untaught = " With no earlier release, the order rests on weights learnt from other projects."
    yield f"Ranking {new.source}.{untaught * (not old)}"
    for each in old:
        counts = f"{len(each.y):,} modules, {each.y.sum():,} defective"
        yield f"Learnt from {each.source}: {counts} by {each.label!r}."
        if np.array_equal(each.X, in_order, equal_nan=True):
            yield f"{new.source} has its very metrics, so the list recalls its known defects."
    yield from (f"{each.source}: {note}." for each in [*old, new] for note in each.notes)
    aside = ", ".join(name or "unnamed" for name in latest.set_aside) or "nothing"
    yield f"Metrics: {latest.X.shape[1]}. Size: {size or 'none'}. Set aside: {aside}."
    extra = f"not in {latest.name}"
    if unused := {c for each in [*old, new] for c, why in each.set_aside.items() if why == extra}:
        yield f"Not used, as {latest.source} lacks them: {', '.join(sorted(unused))}."
    if old and (separating := nearly_separating(latest)):
        yield f"Nearly separating in {latest.source}: {separating}. Drop it if it copies the label."
    if old and model.history_ and names is not None:
        known = (model.history_.find(names) >= 0).sum()
        yield f"History: {known:,} of {len(names):,} modules are found in {latest.source}."
    elif old and model.history:
        yield "History: not used, as it needs module names in every release."
    if size and (gaps := new.X[size].isna().sum()):
        yield f"Modules with no size, which count as the median: {gaps:,}."
