"""HFDRA, its rivals and the cleaning."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import sdpkit
from sdpkit._numerics import mic
from sdpkit._numerics.medoids import k_medoids, shares
from sdpkit.data._cleaning import clean
from sdpkit.errors import UsageError
from sdpkit.evaluation import Protocol, evaluate
from sdpkit.evaluation._redundancy import Redundancy
from sdpkit.models._elm import WeightedELM
from sdpkit.models._gaussian import LogOddsNB
from sdpkit.models._stumps import BoostedStumps
from sdpkit.reducers._autoencoder import Autoencoder
from sdpkit.reducers._cfs import CFS
from sdpkit.reducers._fcbf import FCBF
from sdpkit.reducers._fecar import FECAR
from sdpkit.reducers._hfdra import HFDRA
from sdpkit.reducers._kpca import KPCA
from sdpkit.reducers._ranked import TopIG, TopMIC
from sdpkit.reducers._relieff import ReliefF
from sdpkit.samplers import Smote

SELECTORS = [TopIG(), TopMIC(), ReliefF(), FCBF(), FECAR()]
EXTRACTORS = [HFDRA(), KPCA(), Autoencoder(steps=2)]
MODELS = [WeightedELM(), LogOddsNB(), BoostedStumps()]


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


def pipeline(reducer):
    steps = {"scale": StandardScaler(), "reduce": reducer, "balance": Smote(), "model": SVC()}
    return Pipeline(list(steps.items()))


@pytest.mark.parametrize("estimator", SELECTORS + EXTRACTORS + MODELS, ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    unpassed = {result["check_name"] for result in results if result["status"] != "passed"}
    assert unpassed <= {"check_array_api_input"}


def test_the_toy_example_gives_its_printed_digits():
    toy = json.loads((Path(__file__).parents[1] / "reference/hfdra/toy_example.json").read_text())
    printed = toy["printed"]
    hfdra = HFDRA(n_components=4, clusters=printed["clusters"], standardize=False)
    output = hfdra.fit_transform(toy["reconstructed_input"], [0, 1, 0])
    assert output.round(2).tolist() == printed["output"]
    assert not output[:, 3].any()


@pytest.mark.parametrize("file", ["jureczko/ant-1.3.csv", "relink/Apache.arff"])
def test_the_scores_equal_wekas(public, reference, file):
    public(file)
    data = sdpkit.load(file.rpartition(".")[0])
    weka = (
        reference("hfdra/weka_scores").query("file == @file").set_index("metric").loc[list(data.X)]
    )
    scorers = {"info_gain": TopIG(), "symmetric_uncertainty": FCBF(), "relieff": ReliefF()}
    for column, selector in scorers.items():
        np.testing.assert_allclose(selector.fit(data.X, data.y).scores_, weka[column], atol=1e-9)
    support = CFS(locally_predictive=False).fit(data.X, data.y).get_support()
    assert support.tolist() == weka["cfs_selected"].astype(bool).tolist()


@pytest.mark.parametrize("reducer", [HFDRA(), HFDRA(3, 1.0), KPCA()], ids=repr)
def test_each_cluster_equals_scikit_learns_kernel_pca_on_old_and_new_rows(reducer, data):
    old, new = data.X[:301], data.X[301:]
    ours = np.vstack([reducer.fit_transform(old, data.y[:301]), reducer.transform(new)])
    Z = StandardScaler().fit(old).transform(data.X)
    theirs = [
        KernelPCA(d, kernel="rbf", eigen_solver="dense")
        .fit(Z[:301, members])
        .transform(Z[:, members])
        for members, d in zip(reducer.members_, reducer.dimensions_, strict=True)
    ]
    np.testing.assert_allclose(ours, np.hstack(theirs), rtol=0, atol=1e-8)
    np.testing.assert_allclose(reducer.transform(old), ours[:301], rtol=0, atol=1e-10)


def test_the_default_is_blind_to_units_and_names_its_clusters(data):
    hfdra = HFDRA().set_output(transform="pandas")
    output = hfdra.fit_transform(data.X, data.y)
    assert len(hfdra.clusters_) == 10
    assert sorted(name for cluster in hfdra.clusters_ for name in cluster) == sorted(data.X)
    assert any({"ic", "cbm"} <= set(cluster) for cluster in hfdra.clusters_)
    assert output.columns[0] == f"{hfdra.clusters_[0][0]}_kpc1"
    rescaled = data.X * np.geomspace(1e-3, 1e6, 20) - 5
    np.testing.assert_allclose(HFDRA().fit_transform(rescaled, data.y), output, atol=1e-8)


def test_a_grid_search_and_a_fold_loop_compute_each_folds_mic_once(data):
    mic._remembered.cache_clear()
    methods = {k: pipeline(HFDRA(k)) for k in (2, 5)} | {"FR": pipeline(Redundancy(TopIG()))}
    evaluate(methods, [data], cache=False)
    assert mic._remembered.cache_info()[:2] == (20, 10)
    search = GridSearchCV(methods[2], {"reduce__n_clusters": [2, 5]}, cv=2, scoring="roc_auc")
    assert search.fit(data.X, data.y).best_score_ > 0.5
    assert mic._remembered.cache_info().misses == 10 + 2 + 1


def test_ties_go_to_the_earlier_cluster_and_the_current_medoid():
    assert k_medoids(np.full((4, 4), 0.3), [2, 1]) == [[2, 0, 3], [1]]
    assert k_medoids(np.ones((3, 3)) - np.eye(3), [0, 1, 2]) == [[0], [1], [2]]


def test_shares_round_to_nearest_and_are_at_least_one():
    assert shares([[0], [1, 2], [3, 4, 5], [6, 7, 8, 9, 10, 11]], 3) == [1, 1, 1, 2]


def test_a_cluster_of_one_metric_is_mapped_and_not_copied(data):
    output = HFDRA().fit_transform(data.X[["loc"]], data.y)
    assert output.shape == (340, 1)
    assert 0.5 < abs(np.corrcoef(output[:, 0], data.X["loc"])[0, 1]) < 0.99


@pytest.mark.filterwarnings("error")
def test_components_that_the_rows_lack_are_zero_columns():
    two_rows = np.tile([[0.0, 1, 2, 3, 4, 5], [1, 0, 3, 2, 5, 4]], (150, 1))
    nearly_one = np.random.default_rng(0).normal(0, 1e-9, (300, 6))
    for X, real in (two_rows, 1), (np.ones((300, 6)), 0), (nearly_one, 0):
        kpca = KPCA(standardize=False)
        for output in kpca.fit_transform(X), kpca.transform(X + 1):
            assert output.any(axis=0).tolist() == [True] * real + [False] * (4 - real)


@pytest.mark.parametrize(("rows", "components"), [(30, 1), (79, 1), (200, 1), (200, 20)])
def test_equal_eigenvalues_are_all_found(rows, components):
    output = KPCA(components, standardize=False).fit_transform(np.eye(rows))
    expected = -np.expm1(-2 / rows) * np.eye(components)
    np.testing.assert_allclose(output.T @ output, expected, atol=1e-10)


@pytest.mark.filterwarnings("error")
def test_a_constant_metric_has_no_gain_and_no_effect(data):
    X = data.X[["loc", "wmc"]].assign(flat=0.1)
    hfdra = HFDRA(clusters=[[0, 1], [2]]).fit(X, data.y)
    assert hfdra.gain_[2] == 0 and not hfdra.transform(X.assign(flat=7.0))[:, -1].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("reducer", SELECTORS + EXTRACTORS, ids=repr)
@pytest.mark.parametrize("shape", [(8, 30), (8, 1), (2, 3)])
@pytest.mark.parametrize("spread", [0, 1])
def test_degenerate_tables_give_finite_columns(reducer, shape, spread):
    X = spread * np.random.default_rng(0).random(shape)
    output = reducer.fit(X, np.arange(len(X)) % 2).transform(X)
    assert output.shape[1] == len(reducer.get_feature_names_out()) > 0
    assert np.isfinite(output).all()


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_a_selector_prefers_signal_to_noise_and_noise_to_a_constant(selector):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.3
    X = pd.DataFrame({"flat": 1.0, "noise": rng.random(300), "signal": rng.normal(-2.0 * y)})
    assert selector.fit(X, y).selected_[0] == 2 and 0 not in selector.selected_
    assert selector.fit(X[["flat", "noise"]], y).selected_ == [1]


def test_fcbf_and_fecar_drop_a_copy_that_a_ranking_keeps():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 600))
    X, y = np.c_[a, 2 * a, b, noise], 1.5 * a + b > 0
    assert TopIG(2).fit(X, y).selected_ == [0, 1]
    assert FCBF(threshold=0).fit(X, y).selected_ == [0, 2]
    assert FCBF().fit(X, y).selected_ == [0]  # it looks at the best 4 / ln 4 only
    assert sorted(FECAR(2, 2).fit(X[:, [0, 1, 2, 2]], y).selected_) == [0, 2]


@pytest.mark.parametrize(
    "reducer",
    [HFDRA(0), HFDRA(21), HFDRA(1.5), HFDRA(n_components="all"), HFDRA(clusters=[[0], [0, 1]])],
    ids=repr,
)
def test_a_bad_size_is_refused(reducer, data):
    with pytest.raises(UsageError, match="must"):
        reducer.fit(data.X, data.y)


def test_too_many_distinct_rows_are_sampled_and_repeated_ones_are_not(monkeypatch):
    X = np.random.default_rng(0).normal(size=(1200, 2)) * [1, 0.3]
    reducer = KPCA(1, standardize=False)
    whole, rounded = reducer.fit_transform(X), reducer.fit_transform(X.round())
    monkeypatch.setattr("sdpkit._numerics.kernel_pca.MOST_ROWS", 400)
    np.testing.assert_array_equal(reducer.fit_transform(X.round()), rounded)
    sampled = reducer.fit_transform(X)
    assert len(reducer.components_[0].rows) == 400
    assert abs(np.corrcoef(whole.T, sampled.T)[0, 1]) > 0.98


def test_a_table_that_would_take_mic_hours_is_refused():
    with pytest.raises(sdpkit.DataError, match=r"179,700 × 6,000.*sample of 5,564 rows"):
        mic.mic_matrix(np.zeros((6000, 600)))


@pytest.mark.parametrize("defective", [2, 3, 6])
def test_a_handful_of_defective_rows_gives_as_many_folds(data, defective):
    few = replace(data, X=data.X[:60], y=pd.Series(np.arange(60) < defective, dtype=int))
    scores = evaluate({"HFDRA": pipeline(HFDRA())}, [few], cache=False).scores
    assert len(scores) == defective and scores["auc"].notna().all()


def test_one_defective_row_is_refused(data):
    lone = replace(data, y=pd.Series(np.arange(340) < 1, dtype=int))
    with pytest.raises(sdpkit.DataError, match="1 defective"):
        evaluate({"HFDRA": pipeline(HFDRA())}, [lone], cache=False)


def test_shuffled_labels_score_well_only_as_published(data):
    shuffled = replace(data, y=data.y.sample(frac=1, random_state=0))
    protocols = {
        "leaky": Protocol(fit_on_all_rows=["scale", "reduce", "balance"]),
        "sound": Protocol(),
    }
    scores = evaluate({"HFDRA": pipeline(HFDRA())}, [shuffled], protocols, cache=False).scores
    auc = scores.groupby("protocol")["auc"].mean()
    assert auc["leaky"] > 0.75 and abs(auc["sound"] - 0.5) < 0.1


def test_redundancy_counts_the_related_pairs_of_the_output():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    X, y = np.c_[x, -x, np.cos(x), noise], x > 0
    everything, best_two = Redundancy().fit(X), Redundancy(TopIG(2)).fit(X, y)
    assert (everything.mic_, everything.pearson_) == (3 / 6, 1 / 6)
    assert (best_two.mic_, best_two.width_, Redundancy(TopIG(1)).fit(X, y).mic_) == (1, 2, 0)
    apart = Redundancy(HFDRA(clusters=[[0], [1], [2], [3]])).fit(X, y)
    assert apart.mic_ == Redundancy().fit(apart.transform(X)).mic_ > 0


def test_the_elm_is_a_weighted_ridge_regression(data):
    X, y = scale(data.X), data.y.to_numpy()
    elm = WeightedELM(random_state=0).fit(X, y)
    weights = np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))
    ridge = Ridge(0.01, fit_intercept=False).fit(elm._hidden(X), 2 * y - 1, weights)
    np.testing.assert_allclose(elm.coef_, ridge.coef_, atol=1e-6)
    assert (elm.predict(X) == (ridge.predict(elm._hidden(X)) > 0)).all()


def test_boosted_stumps_rank_new_rows_as_well_as_scikit_learns():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = np.square(X).sum(axis=1) > 2.4  # no single cut comes near
    ours, theirs = (
        roc_auc_score(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1])
        for model in (BoostedStumps(), AdaBoostClassifier())
    )
    assert ours > max(0.95, theirs - 0.02)


def test_the_autoencoder_learns_to_keep_its_input(data):
    Z = scale(np.log1p(data.X))
    codes = [Autoencoder(4, steps=steps, random_state=0).fit_transform(Z) for steps in (1, 600)]
    untrained, trained = (LinearRegression().fit(code, Z).score(code, Z) for code in codes)
    assert trained > untrained + 0.1


def test_log_odds_break_the_ties_of_saturated_probabilities(data):
    ours, theirs = LogOddsNB().fit(data.X, data.y), GaussianNB().fit(data.X, data.y)
    saturated = theirs.predict_proba(data.X)[:, 1] == 1
    assert len(set(ours.decision_function(data.X)[saturated])) == saturated.sum() > 1
    assert (ours.predict(data.X) == theirs.predict(data.X)).all()
    flat = LogOddsNB().fit(np.ones((4, 2)), [0, 0, 0, 1])
    assert flat.decision_function([[1, 1]]) == pytest.approx(np.log(1 / 3))


def test_cleaning_gives_the_reference_sizes(public, reference):
    public()
    for row in reference("hfdra/cleaned_sizes").fillna("").itertuples():
        data = sdpkit.load(row.file.rpartition(".")[0])
        cleaned = clean(data)
        assert (len(cleaned.y), cleaned.y.sum()) == (row.clean_rows, row.clean_defective)
        assert set(data.X) - set(cleaned.X) == set(row.dropped_metrics.split())


def test_cleaning_by_hand(data):
    a = [1, 1, 2, 2, np.nan, np.nan, 3]
    X = pd.DataFrame({"flat": 5.0, "a": a, "empty": np.nan, "copy": a}, index=list("mmnopqr"))
    table = replace(data, X=X, y=pd.Series([0, 0, 0, 1, 1, 1, 1], X.index), set_aside={})
    cleaned = clean(table)
    assert (list(cleaned.X), cleaned.y.to_dict()) == (["a"], {"m": 0, "p": 1, "r": 1})
    assert list(cleaned.set_aside) == ["flat", "empty", "copy"]
    with pytest.raises(sdpkit.DataError, match="every metric is constant"):
        clean(replace(table, X=X[["flat"]]))
    with pytest.raises(sdpkit.DataError, match="every row of one class"):
        clean(replace(table, X=X[:4], y=table.y[:4]))
