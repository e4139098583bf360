"""What every two-class estimator shares: its labels, and predictions from its scores."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from sdpkit.errors import DataError
from sdpkit.numerics.checks import KERNEL_READY


class BinaryMixin:
    """Declare to scikit-learn that an estimator needs a label with two classes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class BinaryClassifier(BinaryMixin, ClassifierMixin, BaseEstimator):
    """Predict by the sign of `decision_function` or, if there is none, by `predict_proba`."""

    _second_wins_ties = False

    def predict(self, X: ArrayLike) -> np.ndarray:
        if hasattr(self, "decision_function"):
            lead = self.decision_function(X)
        else:
            lead = np.diff(self.predict_proba(X))[:, 0]
        return self.classes_[(lead >= 0 if self._second_wins_ties else lead > 0).astype(int)]

    def _training_rows(self, X: ArrayLike, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Note the metrics and `classes_`, and return `X` as an array and `y` as 0 or 1."""
        metrics, labels = validate_data(self, X, y, **KERNEL_READY)
        self.classes_, codes = encode(labels)
        return metrics, codes


def encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes in sorted order, and `y` as 0 for the first and 1 for the second."""
    if y.dtype.kind not in "biu":  # these always pass, and the check is slow
        check_classification_targets(y)
    classes = np.unique(y)
    if len(classes) == 1:
        raise DataError(f"Cannot learn from one class: all {len(y)} rows are of class {y[0]}.")
    if len(classes) > 2:
        raise DataError(f"Only binary classification is supported; y has {len(classes)} classes.")
    return classes, (y == classes[1]).astype(np.int64)
