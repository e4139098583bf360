"""Every exported estimator: scikit-learn's checks, and the input and labels that users bring."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numba.core.dispatcher import Dispatcher
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import get_scorer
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
from sdpkit.semisupervised._base import PartlyLabelled

PUBLIC = [
    each
    for package in (reducers, models, samplers, semisupervised)
    for name, each in vars(package).items()
    if name[0] != "_" and name not in ("Annotate", "PickAnnotated")  # they pass their own table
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
WITH_OTHER_LABELS = [
    "check_estimators_dtypes",
    "check_fit2d_1feature",
    "check_classifier_data_not_an_array",
    "check_classifiers_classes",
]  # 1 and 2, or "one" and "two"
NEED_LEARNING = [
    "check_classifiers_train",
    "check_classifiers_one_label",
    "check_classifiers_regression_target",
    "check_classifier_not_supporting_multiclass",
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


def needs_the_defective_class(estimator):
    quirks = {"signed": True, "label_bins": 5}.items() & estimator.get_params(deep=False).items()
    return isinstance(estimator, models.Size | DSF | GeneticSelector) or bool(quirks)


def expected_failures(estimator):
    failures = {}
    if needs_the_defective_class(estimator):
        failures |= dict.fromkeys(WITH_OTHER_LABELS, "it cannot tell which label means defective")
    if isinstance(estimator, PartlyLabelled):
        failures["check_classifiers_classes"] = "-1 means unlabelled, and is no class"
    if isinstance(estimator, models.KernelSVM):
        failures["check_sample_weight_equivalence_on_dense_data"] = "as in SVC, only roughly"
    if isinstance(estimator, models.Size):
        failures |= dict.fromkeys(NEED_LEARNING, "it learns nothing from the labels")
    return failures


CHECKS = parametrize_with_checks(
    [each for each in ALL + OPTIONS if not hasattr(each, "fit_resample")],
    expected_failed_checks=expected_failures,
)


# scikit-learn 1.8 hands pytest a generator, which that has deprecated.
@pytest.mark.parametrize(CHECKS.args[0], list(CHECKS.args[1]), **CHECKS.kwargs)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check of each is skipped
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
def test_output_as_frames_changes_no_result(estimator):
    X = frame(COUNTS).set_axis(range(90, 0, -1))
    expected = output(clone(estimator), X, Y)
    with config_context(transform_output="pandas"):
        found = output(fitted := clone(estimator), X, pd.Series(Y, X.index))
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
    for name, value in estimator.get_params(deep=False).items():
        if type(value) in (int, float) and name not in ("random_state", "metric"):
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


def answers(estimator, X, codes, names):
    """Return all that an estimator says, in terms of the code 1, if the codes have these names."""
    y = np.array([*names, -1] if -1 in codes else names)[codes]
    fitted = clone(estimator)
    if hasattr(fitted, "fit_resample"):
        rows, labels = fitted.fit_resample(X, y)
        return [rows, labels == names[1]]
    if not hasattr(fitted.fit(X, y), "predict"):
        return [fitted.transform(X)]
    assert fitted.classes_.tolist() == sorted(names)
    found, column = [fitted.predict(X) == names[1]], sorted(names).index(names[1])
    if hasattr(fitted, "predict_proba"):
        found.append(fitted.predict_proba(X)[:, column])
    if hasattr(fitted, "decision_function"):
        scores = fitted.decision_function(X)
        assert (fitted.predict(X) == fitted.classes_[(scores > 0) * 1]).all()
        found.append(scores if column else -scores)
    if hasattr(fitted, "transduction_"):
        found.append(fitted.transduction_ == names[1])
    if hasattr(fitted, "label_distributions_"):
        found.append(fitted.label_distributions_[:, column])
    return found


def assert_same_answers(estimator, names, other_names):
    codes = Y
    if isinstance(estimator, PartlyLabelled) and -1 not in names:
        codes = np.where(np.arange(90) % 3, Y, -1)
    ties = np.ones((8, 5)), np.arange(8) % 2
    for X, y in (COUNTS, codes), ties:
        found, expected = (answers(estimator, X, y, each) for each in (names, other_names))
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-300)


LABELLED = [
    *ALL,
    *OPTIONS,
    samplers.Smote(sampling_strategy=samplers.double_minority, random_state=0),
]


@pytest.mark.parametrize("estimator", LABELLED, ids=name_of)
@pytest.mark.parametrize(
    "names", [("clean", "buggy"), ("non-defective", "Defective"), ("N", "Y"), (-1, 1)], ids=str
)
def test_labels_that_the_loader_reads_give_the_results_of_0_and_1(estimator, names):
    if -1 not in names or "semisupervised" not in type(estimator).__module__:
        assert_same_answers(estimator, names, (0, 1))
    elif isinstance(estimator, PartlyLabelled):
        with pytest.raises(sdpkit.DataError, match="means unlabelled"):
            clone(estimator).fit(COUNTS, 2 * Y - 1)


@pytest.mark.parametrize("estimator", LABELLED, ids=name_of)
@pytest.mark.parametrize("names", [("good", "bad"), (1, 2)], ids=str)
def test_other_labels_are_refused_or_their_names_change_nothing(estimator, names):
    if needs_the_defective_class(estimator):
        with pytest.raises(sdpkit.DataError, match="means defective"):
            answers(estimator, COUNTS, Y, names)
    else:
        assert_same_answers(estimator, names, names[::-1])


@pytest.mark.parametrize("estimator", [e for e in ALL if hasattr(e, "predict")], ids=name_of)
def test_scikit_learns_scorer_gives_one_auc_however_the_classes_sort(estimator):
    scorer, words = get_scorer("roc_auc"), np.array(["clean", "buggy"])[Y]
    found, expected = (scorer(clone(estimator).fit(COUNTS, y), COUNTS, y) for y in (words, Y))
    assert found == pytest.approx(expected, abs=0.01) and found > 0.5


@pytest.mark.parametrize(
    "model",
    [
        models.Logistic(),
        semisupervised.TransductiveSVM(scale=None),
        semisupervised.GradientTSVM(scale=None),
    ],
    ids=name_of,
)
def test_coefficients_give_the_decision_function(model):
    fitted = clone(model).fit(COUNTS, np.array(["clean", "buggy"])[Y])
    expected = COUNTS @ fitted.coef_[0] + fitted.intercept_
    np.testing.assert_allclose(fitted.decision_function(COUNTS), expected, atol=1e-12)
    assert fitted.coef_[0, 0] < 0  # larger modules are less often "clean"
