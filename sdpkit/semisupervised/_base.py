"""What the semi-supervised learners share: labels, scaling, neighbours, and scores."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from sklearn.utils.validation import column_or_1d

from sdpkit._base import EvenClassifier
from sdpkit._numerics.points import distinct
from sdpkit.data._labels import UNLABELLED
from sdpkit.errors import DataError
from sdpkit.preprocessing import Scaling


class Tally(NamedTuple):
    """Distinct rows, and how many rows stand at each: by class (2 × points), and unlabelled."""

    points: np.ndarray
    labelled: np.ndarray
    unlabelled: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return self.labelled.sum(axis=0) + self.unlabelled

    @property
    def share(self) -> float:
        """The defective class's share of the labelled rows."""
        return self.labelled[1].sum() / self.labelled.sum()

    @property
    def targets(self) -> np.ndarray:
        """The counts of the rows to be classified: the unlabelled, or all if there are none."""
        return self.unlabelled if self.unlabelled.any() else self.counts


class PartlyLabelled(EvenClassifier):
    """A two-class learner that reads the label -1 as unlabelled."""

    def _encode(self, y: np.ndarray) -> np.ndarray:
        """Return 0, 1 or -1. Labels of -1 and 1 alone are refused: -1 could be either thing."""
        labelled = is_labelled(y)
        known = np.array(y[labelled].tolist())  # without the -1, an object array has one type
        if not labelled.all() and len(found := np.unique(known)) < 2:
            raise DataError(
                f"Cannot learn from {f'one class ({found[0]})' if len(found) else 'no labels'}: "
                f"{np.sum(~labelled)} of the {len(y)} rows are marked -1, which means unlabelled. "
                "Label a row of each class or, if -1 is one of your classes, recode it as 0."
            )
        codes = np.full(len(y), UNLABELLED)
        codes[labelled] = super()._encode(known)
        return codes

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy on the rows that have a label."""
        right = self.predict(X) == column_or_1d(y)
        weights = is_labelled(y).ravel() * np.asarray(1 if sample_weight is None else sample_weight)
        if not weights.any():
            raise DataError("Cannot measure accuracy: no row has a label.")
        return float(np.average(right, weights=weights))


class Learner(PartlyLabelled):
    """A learner that works on the distinct, scaled rows.

    `scores_` is the `decision_function` of the fitted rows, and `transduction_` their labels with a
    prediction in place of each -1.
    """

    scale: str | None

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self._scaling = Scaling(self.scale, X)
        points, point_of = distinct(self._scaling(X))
        counts = np.zeros((3, len(points)))
        np.add.at(counts, (y, point_of), 1)  # the code -1 is the last row
        self._learn(Tally(points, counts[:2], counts[2]))
        scores = self._score(points)[point_of]
        self.scores_ = self._oriented(scores)
        self.transduction_ = self.classes_[:: self._sign][np.where(y == UNLABELLED, scores > 0, y)]

    def _decision(self, X: np.ndarray) -> np.ndarray:
        points, point_of = distinct(self._scaling(X))
        return self._score(points)[point_of]

    @abstractmethod
    def _learn(self, rows: Tally) -> None:
        """Check the settings, and learn from the scaled rows."""

    @abstractmethod
    def _score(self, points: np.ndarray) -> np.ndarray:
        """Score distinct, scaled rows, above 0 for a defect."""


class OddsLearner(Learner):
    """A `Learner` whose scores are log odds. Rank by those: probabilities can round to 0 or 1.

    `label_distributions_` has the fitted rows' probabilities, which are 0 and 1 for a labelled one.
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        super()._fit(X, y)
        odds = np.where(y == UNLABELLED, self.scores_, self._sign * np.where(y, np.inf, -np.inf))
        self.label_distributions_ = expit(np.outer(odds, [-1, 1]))

    def _support(self, X: np.ndarray) -> np.ndarray:
        return expit(np.outer(self._decision(X), [-1, 1]))


class LinearLearner(Learner):
    """A `Learner` whose `coef_` and `intercept_` give a hyperplane in the scaled metrics."""

    def _keep(self, weights: np.ndarray, bias: float) -> None:
        self.coef_, self.intercept_ = self._sign * weights[None], self._sign * np.array([bias])

    def _score(self, points: np.ndarray) -> np.ndarray:
        return self._sign * (points @ self.coef_[0] + self.intercept_)


def is_labelled(y: ArrayLike) -> np.ndarray:
    """Say which rows have a label. Among strings, numpy turns -1 into "-1", so that counts too."""
    labels = np.asarray(y)
    return (labels != UNLABELLED) & (labels != str(UNLABELLED))


def nearest(X: np.ndarray, points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and positions of each row's `k` nearest points, or of all if fewer."""
    return NearestNeighbors(n_neighbors=min(k, len(points))).fit(points).kneighbors(X)


def neighbour_graph(points: np.ndarray, k: int) -> sparse.csr_array:
    """Return the squared lengths of the edges from each point to its `k` nearest, both ways.

    Each point is joined to itself too. No length is quite 0, which a sparse matrix would drop.
    """
    graph = kneighbors_graph(points, min(k + 1, len(points)), mode="distance", include_self=True)
    graph.data = np.maximum(graph.data**2, np.finfo(float).tiny)
    return sparse.csr_array(graph.maximum(graph.T))
