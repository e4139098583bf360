import numpy as np
import pandas as pd
import pytest

from sdpkit.preprocessing import imputer, logarithm


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8])
def test_the_logarithm_of_small_types_is_exact(dtype):
    X = np.arange(120).reshape(-1, 4).astype(dtype)
    np.testing.assert_array_equal(logarithm().fit_transform(X), np.log1p(X.astype(float)))


def test_the_imputer_keeps_names_rows_and_empty_columns():
    X = pd.DataFrame({"loc": [1, np.nan, 2, 9], "empty": np.nan}, list("abcd"))
    expected = pd.DataFrame({"loc": [1.0, 2, 2, 9], "empty": 0.0}, list("abcd"))
    pd.testing.assert_frame_equal(imputer().fit_transform(X), expected)
