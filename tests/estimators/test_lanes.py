"""The kernels that work on four floats at a time, against plain numpy."""

import os
import shutil
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from numba import njit
from scipy.spatial.distance import cdist
from scipy.special import expit

from sdpkit._files import PACKAGE
from sdpkit._numerics.backpropagation import train
from sdpkit._numerics.gaussian import rbf
from sdpkit._numerics.lanes import WIDTH, exp, load, store


def test_exp_is_within_three_units_in_the_last_place():
    @njit
    def in_place(x):
        for at in range(0, len(x), WIDTH):
            store(x, at, exp(load(x, at)))
        return x

    rng = np.random.default_rng(0)
    x = np.r_[-700, 700, 0, 1e-300, rng.uniform(-700, 700, 40_000), rng.normal(size=40_000)]
    np.testing.assert_array_max_ulp(in_place(x.copy()), np.exp(x), 3)


def test_exp_is_as_exact_on_a_processor_that_cannot_fuse():
    test = f"{__file__}::{test_exp_is_within_three_units_in_the_last_place.__name__}"
    plain = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=plain, check=True)


@pytest.mark.parametrize("shape", [(1, 1, 1), (17, 15, 3), (5, 16, 2), (40, 33, 70)])
def test_the_kernel_is_exact_far_from_the_origin_and_has_a_floor(shape):
    rng = np.random.default_rng(0)
    A, B = (1e9 + rng.normal(size=(rows, shape[2])) for rows in shape[:2])
    np.testing.assert_allclose(rbf(A, B, 0.1), np.exp(-0.1 * cdist(A, B, "sqeuclidean")), 1e-13)
    np.testing.assert_allclose(rbf(A * 1e299, -B, 1, 46.0), np.exp(-46), 1e-13)


@pytest.mark.parametrize("layers", [(3, 2), (1, 1, 2), (6, 4, 8, 2), (2, 13, 5, 3, 2)])
def test_backpropagation_equals_the_rule_applied_row_by_row(layers):
    rng = np.random.default_rng(0)
    X, targets = rng.normal(size=(7, layers[0])), np.eye(2)[rng.integers(2, size=7)]
    weights = [rng.normal(size=(sources + 1, units)) for sources, units in pairwise(layers)]
    found, moves = train(weights, X, targets, 0.3, 0.2, 3), [0] * len(weights)
    for x, target in [*zip(X, targets, strict=True)] * 3:
        values = [x]
        for layer in weights:
            values.append(expit(layer[0] + values[-1] @ layer[1:]))
        error = target - values[-1]
        for k in reversed(range(len(weights))):
            delta = error * values[k + 1] * (1 - values[k + 1])
            error = weights[k][1:] @ delta
            moves[k] = 0.3 * np.outer([1, *values[k]], delta) + 0.2 * moves[k]
            weights[k] = weights[k] + moves[k]
    for ours, expected in zip(found, weights, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-13)


def test_an_edit_to_lanes_reaches_the_kernels_that_were_compiled_before(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "sdpkit", ignore=shutil.ignore_patterns("__pycache__"))
    code = "import numpy as n; from sdpkit._numerics.gaussian import rbf; one = n.ones((1, 1));"
    command = [sys.executable, "-c", f"{code} print(rbf(one, one, 1).item())"]
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 1
    file = tmp_path / "sdpkit/numerics/lanes.py"
    file.write_text(file.read_text().replace("1 / math.factorial", "2.0 / math.factorial"))
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 2
