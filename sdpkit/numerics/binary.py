"""The label check that every two-class estimator shares."""

import numpy as np
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets

from sdpkit.errors import DataError


class BinaryMixin:
    """Declare to scikit-learn that an estimator needs a label with two classes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes in sorted order, and `y` as 0 for the first and 1 for the second."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) == 1:
        raise DataError(f"Cannot learn from one class: all {len(y)} rows are of class {y[0]}.")
    if len(classes) > 2:
        raise DataError(f"Only binary classification is supported; y has {len(classes)} classes.")
    return classes, codes
