"""Selectors that judge whole subsets of the metrics: by correlation, or by consistency."""

from collections.abc import Sequence

import numpy as np

from sdpkit._base import count, with_fields
from sdpkit._numerics.java import JavaRandom
from sdpkit._numerics.mdl import mdl_bins, mdl_cuts, symmetric_uncertainty
from sdpkit._settings.checks import check_choice, check_count
from sdpkit.errors import UsageError
from sdpkit.reducers._base import Selector
from sdpkit.reducers._searches import (
    best_first_search,
    forward_search,
    genetic_search,
    swarm_search,
)

STEPWISE = {"best_first": best_first_search, "forward": forward_search}
RANDOM = {"genetic": genetic_search, "pso": swarm_search}
SEARCHES = (*STEPWISE, *RANDOM)


@with_fields
class CFS(Selector):
    """Choose metrics that say much about the label and little about each other (Hall 1999).

    Metrics are cut into bins by the MDL rule, and the search maximises

        merit(S) = sum of r(f, y) / sqrt(|S| + 2 * sum over pairs of r(f, g))

    where r is symmetric uncertainty. Two metrics with no r at all, as when one has a single bin,
    count as fully redundant. The subsets equal Weka's, except that they are never empty. The
    `search` is "best_first", "forward", "genetic" or "pso". `locally_predictive` then adds, best
    first, each metric whose r with the label is at least its r with every one held so far.
    """

    search: str = "best_first"
    locally_predictive: bool = True
    random_state: int | None = 1

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        merit = _Merit(X, y)
        self.searched_ = merit.search(self.search, self.random_state)
        return merit.extend(self.searched_) if self.locally_predictive else self.searched_


@with_fields
class MultiFilter(Selector):
    """Keep the metrics that `CFS` chooses with at least `min_votes` of several searches.

    One vote gives the union of Iqbal and Aftab (2020, Fig. 2). If no metric has enough votes, those
    with the most are kept. `ballots_` has a mask of the metrics for each search, and `votes_` their
    sum.
    """

    searches: Sequence[str] = SEARCHES
    min_votes: int = 1
    random_state: int | None = 1

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        if isinstance(self.searches, str) or not len(self.searches):
            raise UsageError(f"searches must be a list from {SEARCHES}, got {self.searches!r}.")
        check_count("min_votes", self.min_votes, most=len(self.searches))
        merit = _Merit(X, y)
        subsets = [merit.extend(merit.search(name, self.random_state)) for name in self.searches]
        self.ballots_ = np.array([np.isin(range(X.shape[1]), subset) for subset in subsets])
        self.votes_ = self.ballots_.sum(axis=0)
        return np.flatnonzero(self.votes_ >= min(self.min_votes, self.votes_.max())).tolist()


class _Merit:
    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        # In single precision, as Weka keeps it. Its sums are then exact, and so are ties.
        r = symmetric_uncertainty(np.column_stack([mdl_bins(X, y), y]))
        r = np.where(r < 1e-6, 0, r).astype(np.float32).astype(np.float64)
        self.relevance = r[-1, :-1]
        self.overlap = np.where(r == 0, 1, r)[:-1, :-1]

    def of_masks(self, masks: np.ndarray) -> np.ndarray:
        overlap = (masks @ self.overlap * masks).sum(axis=1)
        return masks @ self.relevance / np.sqrt(np.maximum(overlap, 1))

    def of_additions(self, chosen: list[int], candidates: list[int]) -> np.ndarray:
        with_chosen = self.overlap[chosen].sum(axis=0)
        overlap = with_chosen[chosen].sum() + 2 * with_chosen[candidates] + 1
        return (self.relevance[chosen].sum() + self.relevance[candidates]) / np.sqrt(overlap)

    def search(self, name: str, seed: int | None) -> list[int]:
        check_choice("search", name, SEARCHES)
        if name in STEPWISE:
            found = STEPWISE[name](self.of_additions, len(self.relevance))
        else:
            found = RANDOM[name](self.of_masks, len(self.relevance), JavaRandom(seed))
        return found or [int(self.relevance.argmax())]

    def extend(self, subset: list[int]) -> list[int]:
        held = list(subset)
        for column in np.argsort(-self.relevance, kind="stable").tolist():
            if column not in held and self.overlap[column, held].max() <= self.relevance[column]:
                held.append(column)
        return held


@with_fields
class PearsonCFS(Selector):
    """Choose metrics that correlate with the label and not with each other (Hall 1999).

    A forward search maximises

        merit(S) = sum of r(f, y) / sqrt(|S| + 2 * sum over pairs of r(f, g))

    where r is the size of Pearson's correlation. A constant metric is chosen only if all are.
    `signed` keeps the sign of r, as R's FSelector does when the label is a number. A metric that
    falls as defects rise then counts as harmful, so set it only to match results made that way.
    """

    signed: bool = False

    @property
    def _needs_defective(self) -> bool:  # type: ignore[override]
        return self.signed

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        varying = np.flatnonzero(np.ptp(X, axis=0) > 0)
        if not len(varying):
            return [0]
        r = np.corrcoef(X[:, varying], y[:, None], rowvar=False)
        r = r if self.signed else np.abs(r)

        def merits(chosen: list[int], candidates: list[int]) -> np.ndarray:
            relevance = r[chosen, -1].sum() + r[candidates, -1]
            overlap = r[chosen][:, chosen].sum() + 2 * r[chosen][:, candidates].sum(axis=0) + 1
            # With signs, a metric and its mirror image cancel out and have no merit.
            return relevance / np.sqrt(np.where(overlap > 1e-12, overlap, np.inf))

        return varying[forward_search(merits, len(varying))].tolist()


@with_fields
class Consistency(Selector):
    """Choose metrics whose bins, taken together, settle the class (Dash and Liu 2003).

    Each metric is cut into bins by the MDL rule. A forward search then maximises the number of
    rows that belong to the majority class of their pattern of bins. Ties go to the earliest
    column, so the first one is returned when no metric helps.

    `label_bins` sorts the rows by label and uses that many equal runs as the classes. R's FSelector
    does so, with 5, when the label is a number. The runs mostly encode row position and the result
    depends on the file's order, so set it only to match results made that way.
    """

    label_bins: int | None = count(None, 2, also=[None])

    @property
    def _needs_defective(self) -> bool:  # type: ignore[override]
        return self.label_bins is not None

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        if self.label_bins is not None:
            edges = np.round(np.arange(1, self.label_bins) * len(y) / self.label_bins)
            y = np.searchsorted(edges, np.argsort(np.argsort(y, kind="stable")), side="right")
        self.cuts_ = [mdl_cuts(column, y) for column in X.T]
        bins = [np.searchsorted(cuts, column) for cuts, column in zip(self.cuts_, X.T, strict=True)]
        classes = y.max() + 1
        patterns = [np.zeros(len(y), dtype=np.int64)]  # after each addition

        def refine(column: int) -> np.ndarray:
            return patterns[-1] * (len(self.cuts_[column]) + 1) + bins[column]

        def majority(pattern: np.ndarray) -> int:
            size = pattern.max() + 1
            counts = np.bincount(y * size + pattern, minlength=classes * size)
            return counts.reshape(classes, size).max(axis=0).sum()

        def scores(chosen: list[int], candidates: list[int]) -> np.ndarray:
            if chosen:
                patterns.append(np.unique(refine(chosen[-1]), return_inverse=True)[1])
            return np.array([majority(refine(column)) for column in candidates])

        return forward_search(scores, X.shape[1])
