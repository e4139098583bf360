"""Networks of one hidden layer: Frank's (2014) RBF network, and the ELM of Xu et al. (2019)."""

import numpy as np
from scipy.linalg import solve
from scipy.optimize import minimize
from scipy.spatial.distance import pdist
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.utils import check_random_state

from sdpkit._base import EvenClassifier, count, number, with_fields
from sdpkit.preprocessing import Scaling


@with_fields
class RBFNetwork(EvenClassifier):
    """Gaussian units feeding a sigmoid output for each class, all fitted together.

    Metrics are scaled to their training ranges. The units start at the centres of k-means. L-BFGS
    then fits centres, widths and weights to half the squared error, against targets of 0.01 and
    0.99, plus `ridge` times the squared weights. The model is that of Weka's RBFClassifier, but its
    start and optimiser are not, so scores are only close to Weka's. `parameters_` has a row for
    each unit, with its centre, log width and two weights, and a last row that ends in the two
    biases.
    """

    units: int = count(2)
    ridge: float = number(0.01)
    random_state: int | None = 1

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        random = check_random_state(self.random_state)
        self._scaling = Scaling("minmax", X)
        X = self._scaling(X)
        units = min(self.units, len(np.unique(X @ random.uniform(size=X.shape[1]))))
        centres = KMeans(units, random_state=random).fit(X).cluster_centers_
        start = np.zeros((units + 1, X.shape[1] + 3))
        start[:-1, :-3] = centres
        start[:-1, -3] = np.log(pdist(centres).max(initial=0) or 1)
        start[:, -2:] = random.normal(0, 0.1, (units + 1, 2))
        arguments = X, (X**2).sum(axis=1), 0.01 + 0.98 * np.eye(2)[:, y], self.ridge
        found = minimize(_loss, start.ravel(), arguments, "L-BFGS-B", jac=True, options=_OPTIONS)
        self.parameters_ = found.x.reshape(start.shape)

    def _support(self, X: np.ndarray) -> np.ndarray:
        X = self._scaling(X)
        return _forward(self.parameters_, X, (X**2).sum(axis=1))[2].T


# The loss has long, flat valleys. Short of their end, rounding would decide where a fit stops.
_OPTIONS = {"maxiter": 3000, "maxcor": 40, "ftol": 1e-14, "gtol": 1e-8}


def _forward(parameters: np.ndarray, X: np.ndarray, norms: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the squared distances in widths, the units' values and the outputs, by row."""
    centres, log_widths, weights = np.split(parameters[:-1], [-3, -2], axis=1)
    squared = norms - 2 * centres @ X.T + (centres**2).sum(axis=1, keepdims=True)
    distance = np.maximum(squared, 0) * np.exp(-2 * log_widths.clip(-100))
    hidden = np.exp(-distance / 2)
    return distance, hidden, expit(weights.T @ hidden + parameters[-1, -2:, None])


def _loss(
    flat: np.ndarray, X: np.ndarray, norms: np.ndarray, targets: np.ndarray, ridge: float
) -> tuple[float, np.ndarray]:
    parameters = flat.reshape(-1, X.shape[1] + 3)
    centres, log_widths, weights = np.split(parameters[:-1], [-3, -2], axis=1)
    distance, hidden, outputs = _forward(parameters, X, norms)
    error = outputs - targets
    at_outputs = error * outputs * (1 - outputs)
    at_units = weights @ at_outputs * hidden
    gradient = np.zeros_like(parameters)
    pull = at_units @ X - at_units.sum(axis=1, keepdims=True) * centres
    gradient[:-1, :-3] = pull * np.exp(-2 * log_widths.clip(-100))
    gradient[:-1, -3] = (at_units * distance).sum(axis=1)
    gradient[:-1, -2:] = hidden @ at_outputs.T + 2 * ridge * weights
    gradient[-1, -2:] = at_outputs.sum(axis=1)
    return (error**2).sum() / 2 + ridge * (weights**2).sum(), gradient.ravel()


@with_fields
class WeightedELM(EvenClassifier):
    """Ridge regression to ±1 on random sigmoid units, in which both classes weigh the same.

    With H the units' outputs and W the row weights, n / (2 × class size), the coefficients are
    (HᵀWH + alpha·I)⁻¹ HᵀWt. The units' weights and biases are uniform on -1 to 1, which suits
    inputs of about unit size: put `KPCA` or a scaler in front. `predict_proba` is the logistic
    function of the regression's output. It ranks rows, and is not calibrated.
    """

    n_units: int = count(100)
    alpha: float = number(0.01, zero=False)
    random_state: int | None = None

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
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
