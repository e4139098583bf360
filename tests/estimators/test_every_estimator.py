"""Every exported estimator: scikit-learn's checks, and the input and labels that users bring."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numba.core.dispatcher import Dispatcher
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import sdpkit
from sdpkit import models, reducers, samplers, semisupervised
from sdpkit.models import (
    DSF,
    BinnedForest,
)
from sdpkit.reducers import (
    CFS,
    Consistency,
    GeneticSelector,
    PearsonCFS,
    Stepwise,
)
from sdpkit.semisupervised import (
    CMN,
    LDS,
    EMSemi,
    PathEmbedding,
    Spreading,
)

PUBLIC = [
    getattr(package, name)
    for package in (reducers, models, samplers, semisupervised)
    for name in package.__all__
    if name not in ("Annotate", "PickAnnotated")  # they pass a table of their own, in one protocol
]
QUICK = {"random_state": 0, "generations": 1, "pool": 6, "steps": 5, "n_estimators": 5, "epochs": 5}
QUICK |= {"metric": 0}
ALL = [kind() for kind in PUBLIC if isinstance(kind, type) and issubclass(kind, BaseEstimator)]
for each in ALL:
    each.set_params(**{name: QUICK[name] for name in QUICK.keys() & each.get_params()})
    if isinstance(each, DSF):
        each.set_params(search=GeneticSelector(pool=4, generations=1, n_estimators=5))
OWN = [each for each in ALL if not isinstance(each, Spreading)]
OPTIONS = [
    PearsonCFS(signed=True),
    Consistency(label_bins=5),
    Stepwise(criterion="bic"),
    CFS("pso"),
    BinnedForest(10, balance=True, random_state=0),
    LDS(rho=np.inf, n_neighbors=5),
    CMN(n_neighbors=None, width=0.3),
    EMSemi(covariance="full"),
    PathEmbedding(1),
    Spreading(kernel="knn"),
]

_random = np.random.default_rng(0)
COUNTS = _random.poisson([30, 3, 9, 0, 1], (90, 5))
Y = (COUNTS[:, 0] + _random.normal(0, 3, 90) > 33).astype(int)


def name_of(estimator):
    return type(estimator).__name__


def frame(X):
    return pd.DataFrame(X, columns=["loc", "a b", "c$", "flat", "e"], copy=False)


def output(estimator, X, y):
    if hasattr(estimator, "fit_resample"):
        return estimator.fit_resample(X, y)[0]
    copy = pickle.loads(pickle.dumps(estimator.fit(X, y)))
    uses = "decision_function", "predict_proba", "transform"
    return next(getattr(copy, use) for use in uses if hasattr(copy, use))(X)


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("sdpkit.")]
    values = [value for module in modules for value in vars(module).values()]
    return {(v, s) for v in values if isinstance(v, Dispatcher) for s in v.signatures}


@parametrize_with_checks([each for each in ALL if not hasattr(each, "fit_resample")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ALL, ids=name_of)
def test_the_form_of_a_table_changes_no_result_and_compiles_nothing(estimator):
    estimator = clone(estimator)
    floats, frozen = COUNTS.astype(float), COUNTS.astype(float)
    frozen.flags.writeable = False
    expected, kernels = output(estimator, floats, Y), compiled()
    forms = [COUNTS.tolist(), COUNTS.astype(np.uint8), COUNTS.astype(np.float32), frozen]
    forms += [np.asfortranarray(floats), frame(COUNTS), frame(COUNTS).astype("Int64")]
    for X, y in zip(forms, [Y.tolist(), Y > 0, Y.astype(np.int8), Y * 1.0, Y, Y, Y], strict=True):
        found = np.asarray(output(estimator, X, y), float)
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
    assert compiled() == kernels
    np.testing.assert_array_equal(floats, COUNTS)


@pytest.mark.parametrize("estimator", ALL, ids=name_of)
def test_text_labels_and_output_as_frames_change_no_result(estimator):
    X, names = frame(COUNTS).set_axis(range(90, 0, -1)), np.array(["clean", "defective"])
    expected = output(clone(estimator), X, Y)
    with config_context(transform_output="pandas"):
        found = output(fitted := clone(estimator), X, pd.Series(names[Y], X.index))
        if hasattr(fitted, "predict"):
            assert set(fitted.predict(X)) <= set(names)
    np.testing.assert_allclose(found, expected, atol=1e-9)
    if hasattr(fitted, "transform"):
        assert list(found) == list(fitted.get_feature_names_out())
        assert found.index.equals(X.index)


@pytest.mark.parametrize("estimator", ALL, ids=name_of)
@pytest.mark.parametrize("y", [[0, 1], [0, 0, 0, 0, 0, 1], [0, 1, 1, 1, 1, 1], [0, 0, 1, 1]])
@pytest.mark.parametrize("varying", [1, 0])
@pytest.mark.filterwarnings("error")
def test_tiny_classes_give_finite_results(estimator, y, varying):
    found = output(clone(estimator), frame(COUNTS[: len(y)] * varying), y)
    assert np.isfinite(np.asarray(found, float)).all()


@pytest.mark.parametrize("estimator", [e for e in OWN if hasattr(e, "predict")], ids=name_of)
@pytest.mark.parametrize("metrics", [1, 5])
def test_a_model_does_not_change_with_the_table_it_was_fitted_on(estimator, metrics):
    X = COUNTS[:, :metrics].astype(float)
    fitted = (clone(estimator)).fit(X, Y)
    expected = fitted.predict(X)
    X[:] = 0
    np.testing.assert_array_equal(fitted.predict(COUNTS[:, :metrics]), expected)


@pytest.mark.parametrize("estimator", OWN, ids=name_of)
@pytest.mark.parametrize("bad", [-7, np.nan, "many"])
def test_a_bad_number_is_refused_by_name(estimator, bad):
    for name, value in estimator.get_params().items():
        if type(value) in (int, float) and name != "random_state":
            with pytest.raises(sdpkit.UsageError, match=f"{name} must be"):
                output(clone(estimator).set_params(**{name: bad}), frame(COUNTS), Y)


@pytest.mark.parametrize("estimator", [e for e in ALL if hasattr(e, "predict_proba")], ids=name_of)
def test_rows_far_from_all_fitted_ones_get_probabilities(estimator):
    found = clone(estimator).fit(COUNTS, Y).predict_proba(1e6 * COUNTS)
    np.testing.assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize(
    "estimator", [e for e in ALL if hasattr(e, "predict") or hasattr(e, "get_support")], ids=name_of
)
def test_one_class_is_an_error_with_its_count(estimator):
    if isinstance(estimator, models.Size):
        assert clone(estimator).fit(COUNTS, 0 * Y).classes_.tolist() == [0, 1]
    else:
        with pytest.raises(sdpkit.DataError, match="all 90 rows are of class 0"):
            clone(estimator).fit(COUNTS, 0 * Y)
