"""Online backpropagation through sigmoid layers.

The layers lie in one padded array. The inner loops run along the units of a layer, which the
processor does several at a time without changing the order of any sum.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

CUT_OFF = -45  # a unit whose input is lower gives exactly 0


def train(
    weights: Sequence[np.ndarray],
    X: np.ndarray,
    targets: np.ndarray,
    rate: float,
    momentum: float,
    epochs: int,
) -> list[np.ndarray]:
    """Return the weights after `epochs` passes over the rows in their order.

    All of a row's deltas use the old weights. Each weight then moves by rate * delta * input plus
    momentum times its last move.
    """
    layers = np.array([X.shape[1], *(w.shape[1] for w in weights)])
    packed = np.zeros((len(weights), layers.max() + 1, layers[1:].max()))
    views = [packed[k, : len(w), : w.shape[1]] for k, w in enumerate(weights)]
    for view, layer in zip(views, weights, strict=True):
        view[:] = layer
    _train(packed, layers, X, targets.astype(float), float(rate), float(momentum), int(epochs))
    return [view.copy() for view in views]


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
    depth, lines, width = weights.shape
    values, moves = np.ones((depth + 1, lines)), np.zeros(weights.shape)  # value 0 feeds the bias
    sums, errors, deltas = np.empty(width), np.empty(width), np.empty(width)
    for _ in range(epochs):
        for row in range(len(X)):
            for j in range(layers[0]):
                values[0, j + 1] = X[row, j]
            for k in range(depth):
                units = layers[k + 1]
                for unit in range(units):
                    sums[unit] = weights[k, 0, unit]
                for source in range(1, layers[k] + 1):
                    value = values[k, source]
                    for unit in range(units):
                        sums[unit] += value * weights[k, source, unit]
                for unit in range(units):
                    net = sums[unit]
                    values[k + 1, unit + 1] = 0 if net < CUT_OFF else 1 / (1 + np.exp(-net))
            for unit in range(layers[depth]):
                errors[unit] = targets[row, unit] - values[depth, unit + 1]
            for k in range(depth - 1, -1, -1):
                units = layers[k + 1]
                for unit in range(units):
                    value = values[k + 1, unit + 1]
                    deltas[unit] = errors[unit] * value * (1 - value)
                for source in range(layers[k] if k else 0):
                    error = 0.0
                    for unit in range(units):
                        error += deltas[unit] * weights[k, source + 1, unit]
                    errors[source] = error
                for source in range(layers[k] + 1):
                    value = rate * values[k, source]
                    for unit in range(units):
                        move = deltas[unit] * value + momentum * moves[k, source, unit]
                        moves[k, source, unit] = move
                        weights[k, source, unit] += move
