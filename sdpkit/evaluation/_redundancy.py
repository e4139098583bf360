"""Feature redundancy: the share of pairs of columns that are strongly related."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.preprocessing import FunctionTransformer

from sdpkit._base import with_fields
from sdpkit._numerics.mic import mic_exceeds, mic_matrix

THRESHOLD = 0.5


def redundancy(related: np.ndarray) -> float:
    """Return the share of true cells above the diagonal, or 0 if there is only one column.

    >>> redundancy(np.array([[1, 0.9, 0.2], [0.9, 1, 0.5], [0.2, 0.5, 1]]) > THRESHOLD)
    0.3333333333333333
    """
    pairs = related[np.triu_indices(len(related), 1)]
    return float(pairs.mean()) if pairs.size else 0.0


@with_fields
class Redundancy(TransformerMixin, BaseEstimator):
    """A pipeline step that fits `reducer`, passes its output on, and measures that output.

    With no reducer it measures its input. The measure is Zhang, Jiang and Yan's (2023).

    Attributes
    ----------
    mic_, pearson_ : the share of pairs of columns whose MIC, or whose |r|, is above 0.5
    width_ : the number of columns
    """

    reducer: Any = None

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> Any:
        self.reducer_ = clone(self.reducer or FunctionTransformer())
        output = self.reducer_.fit_transform(X, y)
        columns = np.asarray(output, np.float64)
        if self.reducer is None or hasattr(self.reducer, "get_support"):
            # All selectors can share the one matrix of the input.
            kept = self.reducer_.get_support() if self.reducer else slice(None)
            related = mic_matrix(X)[kept][:, kept] > THRESHOLD
        else:
            related = mic_exceeds(columns, THRESHOLD)
        with np.errstate(invalid="ignore", divide="ignore"):  # a constant column relates to none
            r = np.atleast_2d(np.corrcoef(columns, rowvar=False))
        self.mic_, self.pearson_ = redundancy(related), redundancy(np.abs(r).round(12) > THRESHOLD)
        self.width_ = columns.shape[1]
        return output

    def transform(self, X: ArrayLike) -> Any:
        return self.reducer_.transform(X)
