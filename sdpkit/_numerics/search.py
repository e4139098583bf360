"""Searches that add one metric at a time."""

from collections.abc import Callable

import numpy as np

ScoreAdditions = Callable[[list[int], list[int]], np.ndarray]


def forward_search(score_additions: ScoreAdditions, n_features: int) -> list[int]:
    """Take the best metric, then add the best next one while the score strictly rises.

    `score_additions(chosen, candidates)` scores `chosen` plus each candidate in turn. Ties go to
    the earliest column. The result is in the order of addition and never empty.
    """
    chosen: list[int] = []
    candidates, best = list(range(n_features)), -np.inf
    while candidates:
        scores = np.round(score_additions(chosen, candidates), 12)  # rounding error breaks no tie
        if chosen and scores.max() <= best:
            break
        best = scores.max()
        chosen.append(candidates.pop(int(scores.argmax())))
    return chosen


def best_first_search(score_additions: ScoreAdditions, n_features: int) -> list[int]:
    """Keep the five best subsets open, and extend the best of them by each metric in turn.

    A subset becomes the result if it gains over 1e-5, starting from 0 for the empty one. The
    search ends after five extensions in a row without a gain. Ties go to the older subset.
    """
    waiting: list[tuple[float, list[int]]] = [(0.0, [])]
    (best, result), stale = waiting[0], 0
    while waiting and stale < 5:
        chosen = waiting.pop(0)[1]
        candidates = [column for column in range(n_features) if column not in chosen]
        stale += 1
        scores = score_additions(chosen, candidates).tolist()
        for column, score in zip(candidates, scores, strict=True):
            waiting.append((score, [*chosen, column]))
            if score - best > 1e-5:
                (best, result), stale = waiting[-1], 0
        waiting = sorted(waiting, key=lambda entry: -entry[0])[:5]
    return result
