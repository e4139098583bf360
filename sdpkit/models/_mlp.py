"""Weka's multilayer perceptron."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numba import njit
from scipy.special import expit

from sdpkit._base import EvenClassifier, count, number, with_fields
from sdpkit._numerics.java import JavaRandom
from sdpkit._settings.checks import check_count

CUT_OFF = -45  # a unit whose input is lower gives exactly 0


@with_fields
class MLP(EvenClassifier):
    """Sigmoid layers, trained row by row by backpropagation of the squared error, with momentum.

    Metrics are scaled to [-1, 1] by their training ranges. There is an output for each class, and
    the score is the defective one's share of the two. The defaults, the order of the rows and the
    first weights are Weka's. `hidden` has the units of each hidden layer, by default one of
    (n_features + 2) // 2. `weights_` has an array of shape (sources + 1, units) for each layer,
    biases first.
    """

    hidden: Sequence[int] | None = None
    learning_rate: float = number(0.3, most=1)
    momentum: float = number(0.2, most=1)
    epochs: int = count(500)
    random_state: int | None = 0

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        hidden = [(X.shape[1] + 2) // 2] if self.hidden is None else np.ravel(self.hidden).tolist()
        for units in hidden:
            check_count("hidden", units)
        low, high = X.min(axis=0), X.max(axis=0)
        self.centre_, self.radius_ = (high + low) / 2, np.where(high > low, (high - low) / 2, 1)
        self.layers_ = [X.shape[1], *hidden, 2]
        random = JavaRandom(self.random_state)
        order = random.permutation(len(y))
        packed = np.zeros((len(hidden) + 1, max(self.layers_) + 1, max(self.layers_[1:])))
        shapes = enumerate(pairwise(self.layers_))
        self.weights_ = [packed[k, : sources + 1, :units] for k, (sources, units) in shapes]
        _draw_weights(self.weights_, random)
        rows = ((X - self.centre_) / self.radius_)[order]
        targets = np.column_stack([y, 1 - y])[order]  # the defective output comes first
        settings = float(self.learning_rate), float(self.momentum), int(self.epochs)
        _train(packed, np.array(self.layers_), rows, targets, *settings)

    def _support(self, X: np.ndarray) -> np.ndarray:
        values = (X - self.centre_) / self.radius_
        for layer in self.weights_:
            # Not a matrix product: BLAS can round equal rows differently, which would break ties.
            sums = layer[0] + np.einsum("rs,su->ru", values, layer[1:])
            values = expit(sums) * (sums >= CUT_OFF)
        return values[:, ::-1]


def _draw_weights(weights: list[np.ndarray], random: JavaRandom) -> None:
    """Fill the layers with draws from -0.05 to 0.05, in the order in which Weka wires its units."""
    first, last = weights[0], weights[-1]
    places = [last[0], first[0], *(middle.T for middle in weights[1:-1]), first[1:], last[1:]]
    for place in places if len(weights) > 1 else [last]:
        place[...] = 0.1 * random.uniform(place.size).reshape(place.shape) - 0.05


@njit(cache=True, error_model="numpy")
def _train(
    weights: np.ndarray,
    layers: np.ndarray,
    X: np.ndarray,
    targets: np.ndarray,
    rate: float,
    momentum: float,
    epochs: int,
) -> None:
    """Make `epochs` passes over the rows in their order. The layers lie in one padded array.

    All of a row's deltas use the old weights. Each weight then moves by rate * delta * input plus
    momentum times its last move. It does so while the next row goes forward, which saves a pass.
    """
    depth, lines, width = weights.shape
    values, earlier = np.ones((depth + 1, lines)), np.ones((depth + 1, lines))  # 0 feeds the bias
    moves, deltas, sums = np.zeros(weights.shape), np.zeros((depth, width)), np.zeros(width)
    for step in range(epochs * len(X) + 1):  # one more, to make the last moves
        row, values, earlier = step % len(X), earlier, values
        for j in range(layers[0]):
            values[0, j + 1] = X[row, j]
        for k in range(depth):
            units = layers[k + 1]
            for source in range(layers[k] + 1):
                value, push = values[k, source], rate * earlier[k, source]
                for unit in range(units):
                    move = deltas[k, unit] * push + momentum * moves[k, source, unit]
                    weight = weights[k, source, unit] + move
                    moves[k, source, unit], weights[k, source, unit] = move, weight
                    sums[unit] += value * weight
            for unit in range(units):
                net, sums[unit] = sums[unit], 0
                values[k + 1, unit + 1] = 0 if net < CUT_OFF else 1 / (1 + np.exp(-net))
        for unit in range(layers[depth]):
            value = values[depth, unit + 1]
            deltas[depth - 1, unit] = (targets[row, unit] - value) * value * (1 - value)
        for k in range(depth - 1, 0, -1):
            for source in range(layers[k]):
                error, value = 0.0, values[k, source + 1]
                for unit in range(layers[k + 1]):
                    error += deltas[k, unit] * weights[k, source + 1, unit]
                deltas[k - 1, source] = error * value * (1 - value)
