"""The steps that most pipelines start with."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import Tags

from sdpkit._numerics.validation import rows_to_fit, rows_to_score


class MedianImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """scikit-learn's ``SimpleImputer(strategy="median", keep_empty_features=True)``, but quicker.

    Attributes
    ----------
    statistics_ : each metric's median; 0 if it has no value
    """

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        ordered = np.sort(rows_to_fit(self, X, gaps=True).T)
        known, metric = (ordered == ordered).sum(axis=1), np.arange(len(ordered))
        middle = ordered[metric, (known - 1) // 2] / 2 + ordered[metric, known // 2] / 2
        self.statistics_ = np.where(known > 0, middle, 0)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X, gaps=True)
        return np.asfortranarray(np.where(np.isnan(metrics), self.statistics_, metrics))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def imputer() -> MedianImputer:
    """Return a step that fills gaps with the training medians, and keeps every column by name."""
    return MedianImputer().set_output(transform="pandas")


def logarithm() -> FunctionTransformer:
    """Return a step that applies `signed_log`."""
    return FunctionTransformer(signed_log, feature_names_out="one-to-one")


def signed_log(X: np.ndarray) -> np.ndarray:
    """Return log(1 + x), mirrored for negative x."""
    X = np.multiply(X, 1.0)  # numpy would give small integers a logarithm of half precision
    return np.sign(X) * np.log1p(np.abs(X))
