"""The generator that the Java language specifies for `java.util.Random`, which Weka draws from."""

from numbers import Integral

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

_MULTIPLIER, _MASK = 0x5DEECE66D, 2**48 - 1


class JavaRandom:
    """Java's draws for a whole-number seed. Any other `random_state` is asked for such a seed."""

    def __init__(self, seed: int | np.random.RandomState | None) -> None:
        start = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
        self.seed = int(start)
        self.state = np.array([(self.seed ^ _MULTIPLIER) & _MASK])

    def signed(self) -> int:
        """Return `nextInt()`."""
        return (_bits(self.state, 32) + 2**31) % 2**32 - 2**31

    def below(self, bounds: ArrayLike) -> np.ndarray:
        """Return `nextInt(bound)` for each bound in turn."""
        return _below(self.state, np.array(bounds, dtype=np.int64))

    def uniform(self, size: int) -> np.ndarray:
        """Return `nextDouble()`, `size` times."""
        return _uniform(self.state, size)

    def permutation(self, size: int) -> np.ndarray:
        """Return 0 to size - 1, with each place, last first, swapped for one up to it."""
        return _permutation(self.state, size)


@njit(cache=True)
def _bits(state: np.ndarray, count: int) -> int:
    stepped = np.uint64(state[0]) * np.uint64(_MULTIPLIER) + np.uint64(11)
    state[0] = stepped & np.uint64(_MASK)
    return state[0] >> (48 - count)


@njit(cache=True)
def next_below(state: np.ndarray, bound: int) -> int:
    """Return `nextInt(bound)` inside a kernel, and advance a `JavaRandom.state`."""
    draw = _bits(state, 31)
    if bound & (bound - 1) == 0:
        return bound * draw >> 31
    while draw - draw % bound + bound > 2**31:
        draw = _bits(state, 31)
    return draw % bound


@njit(cache=True)
def _below(state: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    for i in range(len(bounds)):
        bounds[i] = next_below(state, bounds[i])
    return bounds


@njit(cache=True)
def _uniform(state: np.ndarray, size: int) -> np.ndarray:
    draws = np.empty(size)
    for i in range(size):
        draws[i] = ((_bits(state, 26) << 27) + _bits(state, 27)) / 2**53
    return draws


@njit(cache=True)
def _permutation(state: np.ndarray, size: int) -> np.ndarray:
    order = np.arange(size)
    for last in range(size - 1, 0, -1):
        other = next_below(state, last + 1)
        order[last], order[other] = order[other], order[last]
    return order
