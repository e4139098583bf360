"""A genetic search for the metrics on which a random forest does best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdpkit._base import check_fields, count, number, with_fields
from sdpkit._numerics.forest import Bags
from sdpkit._settings.checks import check_choice, check_count
from sdpkit.reducers._base import Selector
from sdpkit.reducers._searches import crossover, roulette
from sdpkit.samplers._bagging import Bagging

# Each as a numerator and a denominator, from a confusion matrix.
FITNESS = {
    "accuracy": lambda tn, fp, fn, tp: (tp + tn, tp + tn + fp + fn),
    "f_measure": lambda tn, fp, fn, tp: (2 * tp, 2 * tp + fp + fn),
    "g_mean": lambda tn, fp, fn, tp: (tp, np.sqrt((tp + fp) * (tp + fn))),
}
FLOOR = 1e-6  # on the roulette wheel, so that there are two parents even if no mask has any fitness


class Search(NamedTuple):
    """The fittest mask, and the best and the mean fitness of each population from the first on."""

    mask: np.ndarray
    progress: np.ndarray


class Confusions:
    """The out-of-bag (tn, fp, fn, tp) of each mask less its constant metrics, computed once."""

    def __init__(self, bags: Bags) -> None:
        self.bags = bags
        self.varying = bags.edges[:, 0] < np.inf
        self.stored: dict[bytes, np.ndarray] = {}

    def fitness(self, masks: np.ndarray, name: str) -> np.ndarray:
        """Return the fitness of each row of `masks`. 0/0 counts as 0."""
        top, bottom = FITNESS[name](*np.array([self._of(mask) for mask in masks & self.varying]).T)
        return top / np.maximum(bottom, 1)

    def _of(self, mask: np.ndarray) -> np.ndarray:
        if (key := mask.tobytes()) not in self.stored:
            self.stored[key] = np.zeros(4, int)
            if mask.any():
                flagged = self.bags.out_of_bag(mask.nonzero()[0]) > 0.5
                self.stored[key] += np.bincount(2 * self.bags.actual + flagged, minlength=4)
        return self.stored[key]


@with_fields
class GeneticSelector(Selector):
    """Evolve masks over the metrics, judged by a forest's out-of-bag predictions.

    The first population is uniformly random. In each generation the fittest survive, and the rest
    are children of two different parents, drawn by roulette. The answer is the fittest mask of the
    last population. The defaults are those of the DSF-GA article; with rates this low, the search
    is mostly the best of its first population. `progress_` has the best and the mean fitness of
    each population.

    The `fitness` is "accuracy", "f_measure" or "g_mean", which is √(precision × recall). A
    population has `pool` masks, of which `elite` survive. `crossover` is a chance for each pair,
    and `mutation` for each bit. Leave SMOTE to `balance`: after a SMOTE step, no row is out of bag.
    """

    _needs_defective = True

    fitness: str = "f_measure"
    pool: int = count(50, 2)
    generations: int = count(10, 0)
    crossover: float = number(0.06, most=1)
    mutation: float = number(0.001, most=1)
    elite: int = 3
    n_estimators: int = 25
    balance: bool = True
    random_state: int | None = None

    def search(self, bagging: Bagging, fitnesses: Sequence[str]) -> dict[str, Search]:
        """Search once for each fitness function, sharing the first population and the forests."""
        for name in fitnesses:
            check_choice("fitness", name, FITNESS)
        check_fields(self)
        check_count("elite", self.elite, 0, self.pool)
        confusions = Confusions(bagging.draw(self.n_estimators))
        return {name: self._evolve(confusions, name, bagging.seed) for name in fitnesses}

    def _select(self, X: np.ndarray, y: np.ndarray) -> list[int]:
        bagging = Bagging(X, y, self.balance, self.random_state)
        mask, self.progress_ = self.search(bagging, [self.fitness])[self.fitness]
        return np.flatnonzero(mask).tolist()

    def _evolve(self, confusions: Confusions, name: str, seed: int) -> Search:
        random = np.random.default_rng(seed)
        masks = random.random((self.pool, len(confusions.varying))) < 0.5
        history = [confusions.fitness(masks, name)]
        for _ in range(self.generations):
            masks = self._breed(masks, history[-1], random)
            history.append(confusions.fitness(masks, name))
        masks &= confusions.varying
        best = masks[np.where(masks.any(axis=1), history[-1], -1).argmax()]
        best = next(mask for mask in (best, confusions.varying, ~confusions.varying) if mask.any())
        return Search(best, np.column_stack([np.max(history, axis=1), np.mean(history, axis=1)]))

    def _breed(
        self, masks: np.ndarray, fitness: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        metrics = masks.shape[1]
        draws = random.random((3, (self.pool - self.elite + 1) // 2))
        pairs = masks[_parents(fitness + FLOOR, draws[0], draws[1])]
        for i in np.flatnonzero(draws[2] < self.crossover):
            pairs[i] = crossover(pairs[i], int(random.integers(1, max(metrics, 2))))
        children = pairs.reshape(-1, metrics)[: self.pool - self.elite]
        children ^= random.random(children.shape) < self.mutation
        return np.concatenate([masks[np.argsort(-fitness, kind="stable")[: self.elite]], children])


def _parents(weights: np.ndarray, first_draws: np.ndarray, second_draws: np.ndarray) -> np.ndarray:
    """Return pairs by roulette. The second draw passes over the first parent's slice."""
    first, shares = roulette(weights, first_draws), weights / weights.sum()
    width, end = shares[first], shares.cumsum()[first]
    rest = second_draws * (1 - width)
    return np.column_stack([first, roulette(weights, rest + width * (rest > end - width))])
