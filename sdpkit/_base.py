"""What every two-class estimator shares: its labels, and predictions from its scores."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit.errors import DataError

# numba compiles a kernel again for each other dtype or layout, and for a read-only array.
rows_to_fit = partial(validate_data, dtype=np.float64, order="C", force_writeable=True)


def rows_to_score(fitted: Any, X: ArrayLike) -> np.ndarray:
    """Return `X` as an array, if it has the metrics that the estimator was fitted on."""
    check_is_fitted(fitted)
    return rows_to_fit(fitted, X, reset=False)


class BinaryMixin:
    """Declare to scikit-learn that an estimator needs a label with two classes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class ScoringClassifier(ClassifierMixin, BaseEstimator):
    """Predict by `decision_function` or, if there is none, by `predict_proba`."""

    _second_wins_ties = False

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.decide(scores_of(self, X))

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Return the class that each row's scores favour: by their sign, or else the highest."""
        if scores.ndim > 1 and scores.shape[1] > 2:
            return self.classes_[scores.argmax(axis=1)]
        lead = scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]
        return self.classes_[(lead >= 0 if self._second_wins_ties else lead > 0).astype(int)]


class BinaryClassifier(BinaryMixin, ScoringClassifier):
    """A `ScoringClassifier` for two classes."""

    def _training_rows(self, X: ArrayLike, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Note the metrics and `classes_`, and return `X` as an array and `y` as 0 or 1."""
        metrics, labels = rows_to_fit(self, X, y)
        self.classes_, codes = encode(labels)
        return metrics, codes


def scores_of(classifier: Any, X: ArrayLike) -> np.ndarray:
    """Return any classifier's `decision_function` or, if it has none, its `predict_proba`."""
    return (getattr(classifier, "decision_function", None) or classifier.predict_proba)(X)


def classes_of(y: np.ndarray) -> np.ndarray:
    """Return the classes in sorted order, if there are two or more."""
    if y.dtype.kind not in "biu":  # these always pass, and the check is slow
        check_classification_targets(y)
    if len(classes := np.unique(y)) == 1:
        raise DataError(f"Cannot learn from one class: all {len(y)} rows are of class {y[0]}.")
    return classes


def encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes in sorted order, and `y` as 0 for the first and 1 for the second."""
    if len(classes := classes_of(y)) > 2:
        raise DataError(f"Only binary classification is supported; y has {len(classes)} classes.")
    return classes, (y == classes[1]).astype(np.int64)
