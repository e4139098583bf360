"""Weka's multilayer perceptron."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit

from sdpkit._numerics import backpropagation
from sdpkit._numerics.java import JavaRandom
from sdpkit._settings.checks import check_count, check_number
from sdpkit.models._base import Classifier


class MLP(Classifier):
    """Sigmoid layers, trained row by row by backpropagation of the squared error, with momentum.

    Metrics are scaled to [-1, 1] by their training ranges. There is an output for each class, and
    the score is the defective one's share of the two. The defaults, the order of the rows and the
    first weights are Weka's.

    Parameters
    ----------
    hidden : the units of each hidden layer; by default one layer of (n_features + 2) // 2

    Attributes
    ----------
    layers_ : the units of each layer, inputs and outputs included
    weights_ : for each layer but the first, an array of shape (sources + 1, units), biases first
    """

    def __init__(
        self,
        hidden: Sequence[int] | None = None,
        *,
        learning_rate: float = 0.3,
        momentum: float = 0.2,
        epochs: int = 500,
        random_state: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.epochs = epochs
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        hidden = [(X.shape[1] + 2) // 2] if self.hidden is None else np.ravel(self.hidden).tolist()
        for units in hidden:
            check_count("hidden", units)
        check_count("epochs", self.epochs)
        check_number("learning_rate", self.learning_rate, most=1)
        check_number("momentum", self.momentum, most=1)
        low, high = X.min(axis=0), X.max(axis=0)
        self.centre_, self.radius_ = (high + low) / 2, np.where(high > low, (high - low) / 2, 1)
        self.layers_ = [X.shape[1], *hidden, 2]
        random = JavaRandom(self.random_state)
        order = random.permutation(len(y))
        self.weights_ = backpropagation.train(
            _first_weights(self.layers_, random),
            ((X - self.centre_) / self.radius_)[order],
            np.column_stack([y, 1 - y])[order],  # the defective output comes first
            self.learning_rate,
            self.momentum,
            self.epochs,
        )

    def _support(self, X: np.ndarray) -> np.ndarray:
        values = (X - self.centre_) / self.radius_
        for layer in self.weights_:
            # Not a matrix product: BLAS can round equal rows differently, which would break ties.
            sums = layer[0] + np.einsum("rs,su->ru", values, layer[1:])
            values = expit(sums) * (sums >= backpropagation.CUT_OFF)
        return values[:, ::-1]


def _first_weights(layers: list[int], random: JavaRandom) -> list[np.ndarray]:
    """Draw weights from -0.05 to 0.05, in the order in which Weka wires its units."""
    weights = [np.empty((sources + 1, units)) for sources, units in pairwise(layers)]
    first, last = weights[0], weights[-1]
    places = [last[0], first[0], *(middle.T for middle in weights[1:-1]), first[1:], last[1:]]
    for place in places if len(weights) > 1 else [last]:
        place[...] = 0.1 * random.uniform(place.size).reshape(place.shape) - 0.05
    return weights
