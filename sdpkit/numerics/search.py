"""Searches over subsets of metrics."""

from collections.abc import Callable

import numpy as np


def forward_search(
    score_additions: Callable[[list[int], list[int]], np.ndarray], n_features: int
) -> list[int]:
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
