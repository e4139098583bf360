"""Logistic regression that agrees with R's `glm`, also where the data is separable."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sdpkit._base import BinaryClassifier, rows_to_score
from sdpkit._numerics.irls import Design, probability


class Logistic(BinaryClassifier):
    """Unpenalised logistic regression with an intercept. Metrics need no scaling.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (1, n_features) and (1,)
        A metric that depends linearly on earlier ones has the coefficient 0.
    deviance_ : float
    rank_ : int
        The number of independent terms, the intercept included.
    n_iter_ : int
    converged_ : bool
        False if the 25 iterations ran out, which usually means that the classes are separable.
        Predictions are finite either way.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        metrics, codes = self._training_rows(X, y)
        fit = Design(metrics, codes).fit(range(self.n_features_in_))
        self.intercept_, self.coef_ = fit.coefficients[:1], fit.coefficients[None, 1:]
        self.deviance_, self.rank_ = fit.deviance, fit.rank
        self.n_iter_, self.converged_ = fit.iterations, fit.converged
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return the log odds of the second class."""
        metrics = rows_to_score(self, X)
        # Not a matrix product: BLAS can round equal rows differently, which would break ties.
        return (metrics * self.coef_).sum(axis=1) + self.intercept_

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        second = probability(self.decision_function(X))
        return np.column_stack([1 - second, second])
