"""What the semi-supervised learners share: labels, scaling, and scores for old and new rows."""

from abc import abstractmethod
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils.validation import column_or_1d

from sdpkit._base import BinaryClassifier, rows_to_fit, rows_to_score
from sdpkit._numerics.points import distinct
from sdpkit._numerics.scaling import Scaling
from sdpkit.errors import DataError
from sdpkit.semisupervised._labels import UNLABELLED, encode_partial, is_labelled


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
        """The second class's share of the labelled rows."""
        return self.labelled[1].sum() / self.labelled.sum()

    @property
    def targets(self) -> np.ndarray:
        """The counts of the rows to be classified: the unlabelled, or all if there are none."""
        return self.unlabelled if self.unlabelled.any() else self.counts


class Learner(BinaryClassifier):
    """A two-class learner that reads the label -1 as unlabelled.

    Attributes
    ----------
    scores_ : ndarray of shape (n_samples,)
        `decision_function` of the fitted rows; ``scores_[y == -1]`` ranks the unlabelled ones.
    transduction_ : ndarray of shape (n_samples,)
        The given labels, with a prediction in place of each -1.
    """

    scale: str | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        metrics, labels = rows_to_fit(self, X, y)
        self.classes_, codes = encode_partial(labels)
        self._scaling = Scaling(self.scale, metrics)
        points, point_of = distinct(self._scaling(metrics))
        counts = np.zeros((3, len(points)))
        np.add.at(counts, (codes, point_of), 1)  # the code -1 is the last row
        self._learn(Tally(points, counts[:2], counts[2]))
        self.scores_ = self._score(points)[point_of]
        self._conclude(codes)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return a score for each row, fitted or new, that is positive for the second class."""
        metrics = rows_to_score(self, X)
        points, point_of = distinct(self._scaling(metrics))
        return self._score(points)[point_of]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy on the rows that have a label."""
        right = self.predict(X) == column_or_1d(y)
        weights = is_labelled(y).ravel() * np.asarray(1 if sample_weight is None else sample_weight)
        if not weights.any():
            raise DataError("Cannot measure accuracy: no row has a label.")
        return float(np.average(right, weights=weights))

    def _conclude(self, codes: np.ndarray) -> None:
        self.transduction_ = self.classes_[np.where(codes == UNLABELLED, self.scores_ > 0, codes)]

    @abstractmethod
    def _learn(self, rows: Tally) -> None:
        """Check the settings, and learn from the scaled rows."""

    @abstractmethod
    def _score(self, points: np.ndarray) -> np.ndarray:
        """Score distinct, scaled rows."""


class OddsLearner(Learner):
    """A `Learner` whose scores are log odds. Rank by those: probabilities can round to 0 or 1.

    Attributes
    ----------
    label_distributions_ : ndarray of shape (n_samples, 2)
        The class probabilities of the fitted rows; 0 and 1 for a labelled row.
    """

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def _conclude(self, codes: np.ndarray) -> None:
        super()._conclude(codes)
        odds = np.select([codes == 0, codes == 1], [-np.inf, np.inf], self.scores_)
        self.label_distributions_ = expit(np.outer(odds, [-1, 1]))
