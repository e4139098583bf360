import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

import sdpkit
from sdpkit.models import (
    WeightedELM,
)


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


def test_the_elm_is_a_weighted_ridge_regression(data):
    X, y = scale(data.X), data.y.to_numpy()
    elm = WeightedELM(random_state=0).fit(X, y)
    weights = np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))
    ridge = Ridge(0.01, fit_intercept=False).fit(elm._hidden(X), 2 * y - 1, weights)
    np.testing.assert_allclose(elm.coef_, ridge.coef_, atol=1e-6)
    assert (elm.predict(X) == (ridge.predict(elm._hidden(X)) > 0)).all()
