"""What the estimators share: their input, which class is defective, and predictions from scores."""

from dataclasses import dataclass, field, fields, is_dataclass
from functools import partial
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sdpkit._settings.checks import check_count, check_number
from sdpkit.data._labels import defective_class
from sdpkit.errors import DataError

T = TypeVar("T")
# numba compiles a kernel again for each other dtype or layout, and for a read-only array.
_as_arrays = partial(validate_data, dtype=np.float64, order="C", force_writeable=True)


@dataclass_transform(eq_default=False)
def with_fields(cls: type[T]) -> type[T]:
    """Make an estimator's annotated fields its parameters, so that each is written once."""
    return dataclass(cls, eq=False, repr=False)


def count(default: Any, least: int = 1, **limits: Any) -> Any:
    """Declare a field that `check_count` checks when the estimator is fitted."""
    return field(default=default, metadata={"check": partial(check_count, least=least, **limits)})


def number(default: Any, **limits: Any) -> Any:
    """Declare a field that `check_number` checks when the estimator is fitted."""
    return field(default=default, metadata={"check": partial(check_number, **limits)})


def check_fields(estimator: Any) -> None:
    for each in fields(estimator) if is_dataclass(estimator) else ():
        if check := each.metadata.get("check"):
            check(each.name, getattr(estimator, each.name))


def rows_to_fit(estimator: Any, *data: Any) -> Any:
    """Check an estimator's settings, and return its metrics, and any labels, as arrays."""
    check_fields(estimator)
    return _as_arrays(estimator, *data)


def rows_to_score(fitted: Any, X: ArrayLike) -> np.ndarray:
    """Return `X` as an array, if it has the metrics that the estimator was fitted on."""
    check_is_fitted(fitted)
    return _as_arrays(fitted, X, reset=False)


class BinaryMixin:
    """Declare to scikit-learn what an estimator takes: by default, two classes and no gaps."""

    _needs_labels, _takes_more_classes, _takes_gaps = True, False, False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = self._needs_labels
        tags.classifier_tags = ClassifierTags(multi_class=self._takes_more_classes)
        tags.input_tags.allow_nan, tags.input_tags.sparse = self._takes_gaps, False
        return tags


class BinaryClassifier(BinaryMixin, ClassifierMixin, BaseEstimator):
    """A classifier that thinks in clean (0) and defective (1), and answers in the user's labels.

    scikit-learn sorts `classes_`, and reads a high `decision_function` as the later class. Of
    "buggy" and "clean", that is the clean one, so this class turns the scores round. A subclass has

    - `_fit(X, y)`, which gets float64 metrics, which may be the caller's own, and a 0/1 label;
    - `_decision(X)`, which is above 0 for a row that it flags, or `_support(X)`, each row's weight
      for the clean and the defective class on any scale, or both.

    One that needs the frame itself replaces `fit`, where it calls `y = self._encode(y)`, and
    `decision_function`, where it returns `self._oriented(scores)`. Fitted attributes put the clean
    class first unless they say otherwise. Labels that the loader could not read are refused.
    """

    _needs_defective = True
    _flags_ties = False  # of `_support`; a `_decision` of 0 is never flagged
    _sign = 1  # -1 if the defective class is the first of `classes_`
    _fit: Any
    _decision: Any
    _support: Any

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        metrics, labels = rows_to_fit(self, X, y)
        self._fit(metrics, self._encode(labels))
        return self

    @available_if(lambda self: hasattr(self, "_decision"))
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return a score for each row, which is above 0 if `classes_[1]` is predicted."""
        return self._oriented(self._decision(rows_to_score(self, X)))

    @available_if(lambda self: hasattr(self, "_support"))
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each of `classes_`."""
        support = self._support(rows_to_score(self, X))[:, :: self._sign]
        total = support.sum(axis=1, keepdims=True)
        return np.divide(support, total, out=np.full(support.shape, 0.5), where=total > 0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._classes_of(scores_of(self, X))

    def _classes_of(self, scores: np.ndarray) -> np.ndarray:
        if scores.ndim == 1:
            return self.classes_[(scores > 0).astype(int)]
        clean, defective = scores.T[:: self._sign]
        flagged = defective >= clean if self._flags_ties else defective > clean
        return self.classes_[:: self._sign][flagged.astype(int)]

    def _encode(self, y: np.ndarray) -> np.ndarray:
        """Note `classes_` and which is defective, and return `y` as 0 or 1."""
        classes, codes = encode(y, strict=self._needs_defective)
        self.classes_, self._sign = np.sort(classes), 1 if classes[0] < classes[1] else -1
        return codes

    def _oriented(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores of a defect into those of `classes_[1]`. A 0 stays on the clean side."""
        return scores if self._sign > 0 else np.where(scores == 0, np.finfo(float).tiny, -scores)


class EvenClassifier(BinaryClassifier):
    """A `BinaryClassifier` that learns both classes alike, and so takes any two labels.

    As in Weka, the defective class wins a tie of probabilities.
    """

    _needs_defective = False
    _flags_ties = True


def scores_of(classifier: Any, X: ArrayLike) -> np.ndarray:
    """Return any classifier's `decision_function` or, if it has none, its `predict_proba`."""
    return (getattr(classifier, "decision_function", None) or classifier.predict_proba)(X)


def encode(y: np.ndarray, *, strict: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Return the clean and the defective class, as the loader finds them, and `y` as 0 or 1.

    Labels that it could not read are refused if `strict`. Otherwise the rarer class, or on a tie
    the first row's, takes the defective one's place, so that no result depends on their names.
    """
    if y.dtype.kind not in "biu":  # these always pass, and the check is slow
        check_classification_targets(y)
    classes, counts = np.unique(y, return_counts=True)
    if len(classes) == 1:
        raise DataError(f"Cannot learn from one class: all {len(y)} rows are of class {y[0]}.")
    if len(classes) > 2:
        raise DataError(f"Only binary classification is supported; y has {len(classes)} classes.")
    try:
        defective = defective_class(classes)
    except DataError:
        if strict:
            raise
        defective = y[0] if counts[0] == counts[1] else classes[counts.argmin()]
    return classes[:: 1 if defective == classes[1] else -1], (y == defective).astype(np.int64)
