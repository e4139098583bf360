import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

import sdpkit
from sdpkit import models, reducers
from sdpkit._numerics.deviance import Moves
from sdpkit._numerics.discretise import mdl_cuts
from sdpkit._numerics.irls import Design
from sdpkit._numerics.points import merge
from sdpkit.data import make_releases
from sdpkit.models import Logistic, TopLeftCutoff
from sdpkit.preprocessing import MedianImputer
from sdpkit.reducers import Consistency, PearsonCFS, Stepwise

REDUCERS = [getattr(reducers, name)() for name in reducers.__all__ if name != "mic_matrix"]
SELECTORS = [reducer for reducer in REDUCERS if hasattr(reducer, "get_support")]
# Size needs a named column and reads no labels, so most checks cannot apply.
MODELS = [getattr(models, name)() for name in models.__all__ if name != "Size"]
OPTIONS = [PearsonCFS(signed=True), Consistency(label_bins=5), Stepwise(criterion="bic")]


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


@pytest.mark.parametrize("estimator", [*REDUCERS, *MODELS, *OPTIONS, MedianImputer()], ids=repr)
def test_scikit_learns_checks(estimator):
    rough = {}
    if isinstance(estimator, models.KernelSVM):
        rough = {
            "check_sample_weight_equivalence_on_dense_data": "as in SVC, only to its tolerance"
        }
    results = check_estimator(estimator, expected_failed_checks=rough, on_skip=None)
    failed = {r["check_name"] for r in results if r["status"] != "passed"}
    assert failed <= {"check_array_api_input", *rough}


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_a_default_selector_finds_a_metric_that_falls_with_defects(selector):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.3
    X = pd.DataFrame({"flat": 1.0, "noise": rng.random(300), "cohesion": rng.normal(-2.0 * y)})
    assert "cohesion" in selector.fit(X, y).get_feature_names_out()


@pytest.mark.parametrize("selector", REDUCERS + OPTIONS, ids=repr)
@pytest.mark.parametrize("shape", ["constant", "wide", "mirrored"])
def test_an_arm_copes_with_degenerate_metrics(selector, shape):
    noise = np.random.default_rng(0).random((8, 30))
    X = {"constant": 0 * noise + 0.1, "wide": noise, "mirrored": noise[:, :1] * [1, -1, 1]}[shape]
    arm = Pipeline([("select", selector), ("model", TopLeftCutoff())]).fit(X, [0, 1] * 4)
    assert np.isfinite(arm.decision_function(X)).all()


@pytest.mark.parametrize("estimator", SELECTORS + MODELS, ids=repr)
def test_one_class_is_an_error_with_its_count(estimator, data):
    with pytest.raises(sdpkit.DataError, match="all 340 rows are of class 0"):
        estimator.fit(data.X, 0 * data.y)


def test_size_ranks_by_the_metric_whose_name_says_so():
    X = pd.DataFrame({"wmc": [3, 2, 1], "CountLineCode": [10, 20, 30]})
    assert models.Size().fit(X).decision_function(X).tolist() == [-10, 0, 10]
    assert models.Size(largest_first=False).fit(X).predict(X).tolist() == [1, 0, 0]
    with pytest.raises(sdpkit.DataError, match="name the size metric"):
        models.Size().fit(X[["wmc"]])


def test_size_predicts_the_labels_it_was_given_and_checks_a_position():
    X, y = np.arange(4.0)[:, None], ["no", "no", "yes", "yes"]
    assert models.Size(np.int64(0)).fit(X, y).predict(X).tolist() == y
    with pytest.raises(sdpkit.UsageError, match="metric must be"):
        models.Size(1).fit(X)


def test_grid_search_keeps_column_names(data):
    arm = Pipeline([("select", Stepwise()), ("model", TopLeftCutoff())])
    grid = {"select__criterion": ["aic", "bic"]}
    search = GridSearchCV(arm, grid, cv=2, scoring="roc_auc", error_score="raise").fit(
        data.X, data.y
    )
    assert set(search.best_estimator_[0].get_feature_names_out()) < set(data.X)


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


def test_mdl_cuts_signal_and_leaves_noise():
    x = np.arange(90.0)
    assert mdl_cuts(x, (x // 30 % 2).astype(int)).tolist() == [29.5, 59.5]
    assert mdl_cuts(x, (x % 2).astype(int)).size == 0


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_stepwise_equals_a_search_that_fits_every_candidate(seed, criterion):
    table = make_releases(120 + 60 * seed, defect_rate=0.3, seed=seed)[0]
    X, y = table.iloc[:, 1:-1].to_numpy(), table["bug"].to_numpy() > 0
    design, penalty = Design(X, y), 2 if criterion == "aic" else np.log(len(y))
    model, best = None, list(range(20))
    while best is not model:
        model = best
        moves = [[c for c in model if c != drop] for drop in model if len(model) > 1]
        moves += [[*model, c] for c in range(20) if c not in model]
        best = min([model, *moves], key=lambda m: design.fit(m).deviance + penalty * len(m))
    assert Stepwise(criterion=criterion).fit(X, y).selected_ == model


@pytest.mark.parametrize("seed", range(4))
def test_no_move_fits_better_than_its_floor_and_most_floors_are_close(seed):
    table = make_releases(100 + 200 * seed, defect_rate=0.3, seed=seed)[0]
    design = Design(table.iloc[:, 1:-1].to_numpy(), table["bug"].to_numpy() > 0)
    model, additions = list(range(0, 20, 2)), list(range(1, 20, 2))
    floors = Moves(design, model, design.fit(model), additions).floors()
    moves = [[c for c in model if c != drop] for drop in model] + [[*model, c] for c in additions]
    slack = np.array([design.fit(move).deviance for move in moves]) - floors
    assert slack.min() >= 0 and np.median(slack) < 0.5


def test_stepwise_finds_the_few_metrics_that_matter_among_hundreds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 300)) * (np.arange(300) > 0)
    y = X[:, [7, 150, 299]].sum(axis=1) + rng.logistic(size=600) > 1
    chosen = Stepwise(criterion="bic").fit(X, y).selected_
    assert sorted(chosen[:3]) == [7, 150, 299] and len(chosen) < 12
    assert Stepwise().fit(0 * X, y).selected_ == [0]


def test_equal_rows_and_no_others_are_merged():
    X = np.random.default_rng(0).integers(-2, 3, (2000, 4)) * np.array([[1.0], [-1.0]] * 1000)
    points, point_of = merge(X)
    assert len(points) == len(np.unique(X + 0.0, axis=0))
    np.testing.assert_array_equal(points[point_of], X)
