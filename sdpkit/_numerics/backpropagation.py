"""Online backpropagation through sigmoid layers, four units at a time.

A block is four units of a layer. Its weights lie together, a line of four for each source. A row's
moves are made while the next row goes forward, which is the same sum in one pass instead of two.
"""

from collections.abc import Sequence

import numpy as np

from sdpkit._numerics.lanes import WIDTH, exp, fused, if_less, kernel, load, spread, store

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
    places, size = [], 0
    for layer in weights:
        source, unit = np.indices(layer.shape)
        places.append(size + (unit // WIDTH * len(layer) + source) * WIDTH + unit % WIDTH)
        size = places[-1].max() // WIDTH * WIDTH + WIDTH
    packed = np.zeros(size)
    for place, layer in zip(places, weights, strict=True):
        packed[place] = layer
    _train(packed, layers, X, targets.astype(float), float(rate), float(momentum), int(epochs))
    return [packed[place] for place in places]


@kernel
def _train(
    weights: np.ndarray,
    layers: np.ndarray,
    X: np.ndarray,
    targets: np.ndarray,
    rate: float,
    momentum: float,
    epochs: int,
) -> None:
    depth, line = len(layers) - 1, layers.max() + WIDTH
    values = np.ones((2, depth + 1, line))  # of this row and the last; value 0 feeds the bias
    pushes, moves = np.zeros((depth + 1, line)), np.zeros(len(weights))  # a push is rate * delta
    nets, sums, row = np.empty(line), np.empty(WIDTH), 0
    for step in range(epochs * len(X) + 1):  # one more, to make the last moves
        now, last, at = np.uint64(step & 1), np.uint64(~step & 1), 0
        for j in range(layers[0]):
            values[now, 0, j + 1] = X[row, j]
        for k in range(depth):
            for unit in range(0, layers[k + 1], WIDTH):
                push, net = load(pushes, (k + 1) * line + unit), spread(0.0)
                for source in range(layers[k] + 1):
                    move = fused(push, values[last, k, source], momentum * load(moves, at))
                    weight = load(weights, at) + move
                    store(moves, at, move)
                    store(weights, at, weight)
                    net, at = fused(values[now, k, source], weight, net), at + WIDTH
                store(nets, unit, net)
            for unit in range(0, layers[k + 1], WIDTH):
                net = load(nets, unit)
                value = 1.0 / (1.0 + exp(if_less(net, 700.0, 0.0 - net, -700.0)))
                place = ((step & 1) * (depth + 1) + k + 1) * line + unit + 1
                store(values, place, if_less(net, CUT_OFF, 0.0, value))
        for unit in range(layers[depth]):
            value = values[now, depth, unit + 1]
            pushes[depth, unit] = (targets[row, unit] - value) * (rate * value * (1 - value))
        for k in range(depth - 1, 0, -1):
            blocks, block = (layers[k + 1] + WIDTH - 1) // WIDTH, (layers[k] + 1) * WIDTH
            at -= blocks * block
            for source in range(layers[k]):
                error = spread(0.0)
                for b in range(blocks):
                    weight = load(weights, at + b * block + (source + 1) * WIDTH)
                    error = fused(load(pushes, (k + 1) * line + b * WIDTH), weight, error)
                store(sums, 0, error)
                value, total = values[now, k, source + 1], sums[0] + sums[1] + (sums[2] + sums[3])
                pushes[k, source] = total * (value * (1 - value))
        row = row + 1 if row + 1 < len(X) else 0
