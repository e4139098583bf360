import numpy as np
import pytest
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import sdpkit
from sdpkit.models import (
    KernelSVM,
)

DATA = sdpkit.load("synthetic/birch-1")
X, Y = DATA.X.to_numpy(), DATA.y.to_numpy()


@pytest.mark.parametrize("gamma", ["scale", "auto", 0.3])
def test_the_svm_is_svc_on_z_scored_logarithms(gamma):
    table, weights = scale(np.log1p(X)), 1 + np.arange(len(Y)) % 3
    ours = KernelSVM(C=3, gamma=gamma).fit(X, Y, weights).decision_function(X)
    theirs = SVC(C=3, gamma=gamma).fit(table, Y, weights).decision_function(table)
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_with_more_classes_the_svm_votes_as_svc_does():
    table, classes = scale(np.log1p(X)), np.array(list("dcba"))[2 * (X[:, 3] > 5) + (X[:, 0] > 6)]
    ours = KernelSVM().fit(X, classes).predict(X)
    assert len(set(ours)) == 4 and (ours == SVC().fit(table, classes).predict(table)).all()


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_the_svm_refuses_a_bad_weight(weight):
    with pytest.raises(sdpkit.DataError, match="sample_weight must"):
        KernelSVM().fit(X, Y, np.r_[weight, np.ones(len(Y) - 1)])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("unit", [1e-160, 1e160])
def test_the_svm_refuses_metrics_whose_variance_no_float_holds(unit):
    with pytest.raises(sdpkit.DataError, match="too large or too small"):
        KernelSVM(scale=None).fit(X * unit, Y)
    rescaled, plain = (KernelSVM(scale="minmax").fit(t, Y).predict(t) for t in (X * unit, X))
    assert (rescaled == plain).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-200, 1e160])
def test_z_scores_do_not_depend_on_a_metrics_unit(unit):
    found, expected = (KernelSVM(scale="standard").fit(t, Y) for t in (X * unit, X))
    np.testing.assert_allclose(
        found.decision_function(X * unit), expected.decision_function(X), atol=1e-9
    )


def test_a_set_too_large_for_one_kernel_gives_the_same_svm(monkeypatch):
    whole = KernelSVM().fit(X, Y)
    expected = whole.decision_function(X)
    monkeypatch.setattr("sdpkit.models._svm.WHOLE", 7)
    np.testing.assert_allclose(whole.decision_function(X), expected, atol=1e-9)
    np.testing.assert_allclose(KernelSVM().fit(X, Y).decision_function(X), expected, atol=2e-3)
