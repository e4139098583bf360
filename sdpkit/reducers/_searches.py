"""Searches for a subset of the metrics, which add one at a time or evolve a population of masks.

The last two have Weka's settings and make its draws in its order. Weka counts the label as one
more column, so some draws have a place for it and then pass it over.
"""

from collections.abc import Callable

import numpy as np

from sdpkit._numerics.java import JavaRandom

ScoreAdditions = Callable[[list[int], list[int]], np.ndarray]
ScoreMasks = Callable[[np.ndarray], np.ndarray]  # a score for each row of a boolean matrix
MEMBERS = GENERATIONS = 20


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


def genetic_search(score: ScoreMasks, n_features: int, random: JavaRandom) -> list[int]:
    """Goldberg's (1989) simple genetic algorithm. Return the best subset seen.

    Two copies of the best member survive. Other pairs come from a roulette over linearly scaled
    scores, with one-point crossover (0.6 a pair) and mutation (0.033 a bit).
    """
    masks = _first_population(n_features, random)
    scores = score(masks)
    for _ in range(GENERATIONS):
        children, fitness = [masks[_best(masks, scores)]] * 2, _scaled(scores)
        while len(children) < MEMBERS:
            parents = roulette(fitness, random.uniform(2))
            pair = masks[parents]
            if parents[0] == parents[1]:
                while (bit := random.below([n_features + 1])[0]) == n_features:
                    pass
                pair[0, bit] ^= True
            else:
                if random.uniform(1)[0] < 0.6 and n_features > 1:
                    pair = crossover(pair, 1 + abs(random.signed()) % (n_features - 1))
                pair ^= random.uniform(2 * n_features + 2).reshape(2, -1)[:, :-1] < 0.033
            children += list(pair)
        masks = np.array(children)
        scores = score(masks)
        if np.ptp(scores) == 0:
            break
    return np.flatnonzero(masks[_best(masks, scores)]).tolist()


def swarm_search(score: ScoreMasks, n_features: int, random: JavaRandom) -> list[int]:
    """Geometric particle swarm optimisation (Moraglio et al. 2007). Return the best subset seen.

    Each bit of a particle comes from itself, from the last generation's leader or from its own
    best, about equally often, and then mutates (0.01 a bit).
    """
    masks = _first_population(n_features, random)
    scores = score(masks)
    own, own_scores = masks.copy(), scores.copy()
    leader = masks[_best(masks, scores)]
    leaders = [leader]
    for _ in range(GENERATIONS):
        draws = random.uniform(2 * masks.size).reshape(MEMBERS, 2, n_features)
        source, mutation = draws[:, 0], draws[:, 1]
        masks = np.where(source <= 0.33, masks, np.where(source <= 0.66, leader, own))
        masks ^= mutation < 0.01
        scores, sizes = score(masks), masks.sum(axis=1)
        better = (scores > own_scores) | ((scores == own_scores) & (sizes < own.sum(axis=1)))
        own[better], own_scores[better] = masks[better], scores[better]
        tied = np.flatnonzero(scores == scores.max())
        leader = masks[max([tied[0], *tied[sizes[tied] < leader.sum()]])]
        leaders.append(leader)
    seen = np.array(leaders)
    return np.flatnonzero(seen[_best(seen, score(seen))]).tolist()


def roulette(fitness: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Return the member that each draw from [0, 1) selects, in proportion to its fitness."""
    reach = np.cumsum(fitness)
    return np.searchsorted(reach, draws * reach[-1])


def crossover(pair: np.ndarray, point: int) -> np.ndarray:
    """Return two masks with their first `point` bits swapped."""
    return np.hstack([pair[::-1, :point], pair[:, point:]])


def _first_population(n_features: int, random: JavaRandom) -> np.ndarray:
    masks = np.zeros((MEMBERS, n_features), bool)
    for mask in masks:
        picks = max(1, abs(int(np.fmod(random.signed(), n_features + 1)) - 1))
        for _ in range(picks):
            while (bit := abs(random.signed()) % (n_features + 1)) == n_features:
                pass
            mask[bit] = True
    return masks


def _best(masks: np.ndarray, scores: np.ndarray) -> int:
    """Return the member with the highest score: the smallest on a tie, then the earliest."""
    return int(np.lexsort([masks.sum(axis=1), -scores])[0])


def _scaled(scores: np.ndarray) -> np.ndarray:
    """Stretch scores about their mean until the best is twice it or the worst is 0."""
    mean = scores.mean()
    reach = max(scores.max() - mean, mean - scores.min())
    return 1 + (scores - mean) / reach if reach else np.ones(len(scores))
