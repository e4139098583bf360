"""Bootstrap samples whose out-of-bag rows stay unseen, even after SMOTE."""

import zlib

import numpy as np
from sklearn.utils import check_random_state

from sdpkit._numerics.forest import MOST_ROWS, Bags, bin_edges, to_bins
from sdpkit._settings.checks import check_count
from sdpkit.errors import DataError
from sdpkit.samplers._rows import Smote


class Bagging:
    """Training rows, binned once and with `balance` oversampled once, to draw bootstraps from.

    A synthetic row is a near copy of its parents, so a tree that has it has seen them. Only real
    rows are therefore drawn and scored. A synthetic row weighs the product of its parents' counts,
    which is 0 if either is out of bag. The bins come from the real rows alone. `seed` comes from
    `random_state` and the metrics. An experiment gives one `random_state` to all its folds and
    sets, whose searches would otherwise all favour the metrics of one population.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        balance: bool,
        random_state: int | np.random.RandomState | None,
    ) -> None:
        if len(y) > MOST_ROWS:
            raise DataError(
                f"The binned forest takes at most {MOST_ROWS:,} rows, got {len(y):,}. "
                "Fit it on a sample of them."
            )
        self._real, self._edges = len(y), bin_edges(X)
        self._bins, self._y, self._parents = to_bins(X, self._edges), y, np.empty((0, 2), int)
        drawn = check_random_state(random_state).randint(2**31 - 1)
        self.seed = zlib.crc32(self._bins.data, drawn)
        self._random = np.random.default_rng([self.seed, 1])
        if balance:
            smote = Smote(random_state=self.seed)
            X, self._y = smote.fit_resample(X, y)
            self._bins = np.hstack([self._bins, to_bins(X[self._real :], self._edges)])
            self._parents = smote.parents_

    def draw(self, trees: int) -> Bags:
        """Return new samples, one for each tree."""
        check_count("n_estimators", trees)
        picks = self._random.integers(self._real, size=(trees, self._real))
        picks += self._real * np.arange(trees)[:, None]
        real = np.bincount(picks.ravel(), minlength=picks.size).astype(np.uint16).reshape(trees, -1)
        counts = np.hstack([real, real[:, self._parents[:, 0]] * real[:, self._parents[:, 1]]])
        seed = int(self._random.integers(2**63))
        return Bags(self._bins, self._edges, self._y, counts, self._real, seed)
