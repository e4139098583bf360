"""The weighted extreme learning machine of our reconstruction of KPWE (Xu et al. 2019)."""

import numpy as np
from scipy.linalg import solve
from scipy.special import expit
from sklearn.utils import check_random_state

from sdpkit._base import EvenClassifier
from sdpkit._settings.checks import check_count, check_number


class WeightedELM(EvenClassifier):
    """Ridge regression to ±1 on random sigmoid units, in which both classes weigh the same.

    With H the units' outputs and W the row weights, n / (2 × class size), the coefficients are
    (HᵀWH + alpha·I)⁻¹ HᵀWt. The units' weights and biases are uniform on -1 to 1, which suits
    inputs of about unit size: put `KPCA` or a scaler in front. `predict_proba` is the logistic
    function of the regression's output. It ranks rows, and is not calibrated.
    """

    def __init__(
        self, n_units: int = 100, *, alpha: float = 0.01, random_state: int | None = None
    ) -> None:
        self.n_units = n_units
        self.alpha = alpha
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        check_count("n_units", self.n_units)
        check_number("alpha", self.alpha, zero=False)
        shape = 1 + X.shape[1], self.n_units
        self.weights_ = check_random_state(self.random_state).uniform(-1, 1, shape)
        hidden = self._hidden(X)
        weighted = hidden.T * (len(y) / (2 * np.bincount(y)))[y]
        gram = weighted @ hidden + self.alpha * np.eye(self.n_units)
        self.coef_ = solve(gram, weighted @ (2.0 * y - 1), assume_a="pos")

    def _support(self, X: np.ndarray) -> np.ndarray:
        return expit(np.outer(self._hidden(X) @ self.coef_, [-1, 1]))

    def _hidden(self, X: np.ndarray) -> np.ndarray:
        return expit(self.weights_[0] + X @ self.weights_[1:])
