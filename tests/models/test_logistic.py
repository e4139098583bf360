import numpy as np
import pytest
import statsmodels.api as sm

import sdpkit
from sdpkit.models import (
    Logistic,
    TopLeftCutoff,
)


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


def test_logistic_equals_statsmodels_on_a_regular_fit(data):
    theirs = sm.Logit(data.y, sm.add_constant(data.X)).fit(disp=False)
    ours = Logistic().fit(data.X, data.y)
    assert ours.converged_
    np.testing.assert_allclose(np.r_[ours.intercept_, ours.coef_[0]], theirs.params, rtol=1e-5)
    assert ours.deviance_ == pytest.approx(-2 * theirs.llf, rel=1e-10)


def test_logistic_is_blind_to_scale_and_leaves_out_dependent_metrics(data):
    X = data.X[["wmc", "loc", "cam"]]
    plain = Logistic().fit(X, data.y)
    awkward = (X * [1e-6, 1e8, 1]).assign(total=X["wmc"] + X["cam"], flat=3.0, zero=0.0)
    fitted = Logistic().fit(awkward, data.y)
    assert (fitted.rank_, fitted.coef_[0, 3:].tolist()) == (4, [0, 0, 0])
    np.testing.assert_allclose(fitted.predict_proba(awkward), plain.predict_proba(X), rtol=1e-8)


def test_separable_data_stops_after_25_iterations_with_finite_predictions():
    X, y = np.arange(10.0)[:, None], np.arange(10) > 4
    fitted = Logistic().fit(X, y)
    assert (fitted.n_iter_, fitted.converged_) == (25, False)
    assert (fitted.predict_proba(X) > 0).all()
    assert fitted.predict(X).tolist() == y.tolist()


def test_the_cutoff_is_the_midpoint_nearest_the_top_left(data):
    model = TopLeftCutoff().fit(data.X, data.y)
    fitted, y = model.estimator_.predict_proba(data.X)[:, 1], data.y.to_numpy() == 1
    cuts = np.convolve(np.unique(fitted), [0.5, 0.5], "valid")
    distance = [(fitted[y] <= c).mean() ** 2 + (fitted[~y] > c).mean() ** 2 for c in cuts]
    assert model.cutoff_ == pytest.approx(cuts[np.argmin(distance)], abs=1e-15)
