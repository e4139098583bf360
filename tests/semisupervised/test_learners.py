"""The semi-supervised learners, against the definitions of their methods."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import (
    roc_auc_score,
)
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelPropagation
from sklearn.svm import SVC

import sdpkit
from sdpkit import semisupervised
from sdpkit.evaluation import (
    Protocol,
    evaluate,
)
from sdpkit.preprocessing import imputer, signed_log
from sdpkit.semisupervised import (
    CMN,
    LDS,
    DropUnlabelled,
    EMSemi,
    GradientTSVM,
    HideLabels,
    PathEmbedding,
    Spreading,
    StratifiedDraws,
    TransductiveSVM,
)
from sdpkit.semisupervised import _graphs as cmn
from sdpkit.semisupervised._base import neighbour_graph
from sdpkit.semisupervised._lds import path_distances
from sdpkit.semisupervised._tsvm import fit_hinge

DEFAULTS = [LDS(), TransductiveSVM(), CMN(), EMSemi()]
OPTIONS = [
    LDS(rho=2),
    LDS(rho=np.inf, n_neighbors=5),
    CMN(n_neighbors=None, width=0.3),
    EMSemi(covariance="full"),
    GradientTSVM(),
]
each_learner = pytest.mark.parametrize("learner", DEFAULTS + OPTIONS, ids=repr)


def hide(y, share=0.2, seed=0):
    return HideLabels(share, random_state=seed).fit_resample(None, y)[1]


@pytest.fixture(scope="module")
def table():
    """Scaled metrics in which some rows are repeated, partial labels, and the whole truth."""
    data = sdpkit.load("synthetic/alder-1")
    rows = np.r_[np.arange(220), np.arange(30), np.zeros(15, int)]
    X = StandardScaler().fit_transform(signed_log(data.X.to_numpy()[rows]))
    truth = data.y.to_numpy()[rows]
    return X, hide(truth), truth


@each_learner
def test_fitted_rows_are_scored_as_new_ones_are_and_in_any_order(learner, table):
    X, y, _ = table
    fitted = clone(learner).fit(X, y)
    assert fitted.classes_.tolist() == [0, 1]
    np.testing.assert_allclose(fitted.scores_[y == -1], fitted.decision_function(X[y == -1]))
    np.testing.assert_array_equal(fitted.transduction_, np.where(y == -1, fitted.predict(X), y))
    assert len(set(fitted.scores_[-15:])) == 1
    unscaled = clone(learner).set_params(scale=None)
    np.testing.assert_array_equal(
        unscaled.fit(X, y).scores_, unscaled.fit(X[::-1], y[::-1]).scores_[::-1]
    )


@pytest.mark.parametrize("learner", DEFAULTS, ids=repr)
def test_labels_can_be_text_but_not_minus_one_and_one(learner, table):
    X, y, _ = table
    expected = clone(learner).fit(X, y)
    names = [{0: "clean", 1: "defective", -1: -1}[label] for label in y]
    for labels in (names, np.array(names, dtype=object), pd.Series(names), y.astype(float)):
        fitted = clone(learner).fit(X, labels)
        np.testing.assert_array_equal(fitted.scores_, expected.scores_)
        assert len(set(fitted.transduction_)) == 2 and set(fitted.classes_) <= {*names, 0, 1}
        assert fitted.score(X, labels) == np.mean(expected.predict(X[y >= 0]) == y[y >= 0])
    for labels, text in [(np.where(y == 1, 1, -1), r"one class \(1\)"), (0 * y - 1, "no labels")]:
        with pytest.raises(sdpkit.DataError, match=f"{text}.*recode"):
            clone(learner).fit(X, labels)


@each_learner
@pytest.mark.parametrize("shape", ["constant", "wide", "negative", "two points"])
@pytest.mark.parametrize("y", [[0, 1, -1, -1, -1, -1], [0, 1, 1, 1, 1, 1], [0, 1, 0, 1, 0, -1]])
@pytest.mark.filterwarnings("error")
def test_degenerate_tables_get_finite_scores(learner, shape, y):
    noise = np.random.default_rng(0).random((6, 30))
    X = {
        "constant": 0 * noise + 0.1,
        "wide": noise,
        "negative": -1e9 * noise[:, :1],
        "two points": noise[[0, 1] * 3],
    }[shape]
    assert np.isfinite(clone(learner).fit(X, y).decision_function(np.r_[X, X + 5])).all()


@pytest.mark.parametrize(
    "learner",
    [LDS(-1), LDS(np.nan), CMN(n_neighbors=None), EMSemi(covariance="x"), TransductiveSVM(C=0)],
    ids=repr,
)
def test_a_bad_setting_is_named(learner, table):
    with pytest.raises(sdpkit.UsageError, match=r"(rho|covariance|C) must|width"):
        learner.fit(*table[:2])


def test_a_grid_search_keeps_column_names():
    data = sdpkit.load("synthetic/birch-1")
    search = GridSearchCV(make_pipeline(imputer(), LDS()), {"lds__rho": [0, 4]}, cv=2)
    search.set_params(error_score="raise").fit(data.X, hide(data.y, 0.3))
    assert search.best_score_ > 0.5  # rows marked -1 are not counted as errors
    assert list(search.best_estimator_[-1].feature_names_in_) == list(data.X)


@pytest.mark.parametrize("learner", DEFAULTS, ids=repr)
def test_defaults_work_on_raw_metrics(learner, public):
    public("nasa-promise/kc1.arff", "nasa-promise/jm1.arff")
    for name, floor in {"kc1": 0.74, "jm1": 0.62}.items():
        data = sdpkit.load(f"nasa-promise/{name}")
        y = hide(data.y, 0.1)
        scores = make_pipeline(imputer(), clone(learner)).fit(data.X, y)[-1].scores_
        assert roc_auc_score(data.y[y == -1], scores[y == -1]) > floor


@pytest.mark.parametrize("k", [None, 2])
def test_path_distances_follow_their_definition_and_its_limits(k):
    X = np.random.default_rng(0).normal(size=(40, 3)) + 6 * (np.arange(40) % 2)[:, None]
    edges = squareform(pdist(X)) * (neighbour_graph(X, k or 39).toarray() > 0)
    edges /= edges[edges > 0].mean()
    np.testing.assert_allclose(path_distances(X, 0, k), shortest_path(edges))
    np.testing.assert_allclose(path_distances(X, 1e-9, k), shortest_path(edges), rtol=1e-7)
    for rho in (0.5, 8):
        expected = np.log1p(shortest_path(np.expm1(rho * edges))) / rho
        np.testing.assert_allclose(path_distances(X, rho, k), expected)
    longest = np.where((edges > 0) | np.eye(40, dtype=bool), edges, np.inf)
    for via in range(40):
        longest = np.minimum(longest, np.maximum.outer(longest[via], longest[via]))
    assert np.isinf(longest).any() == (k == 2)
    for rho in (np.inf, 1e6):
        np.testing.assert_allclose(path_distances(X, rho, k), longest, rtol=1e-4)


@pytest.mark.parametrize("options", [{}, {"rho": 1e-9}, {"n_neighbors": 500}])
def test_rho_zero_is_pca_up_to_sign_and_one_scale(options, table):
    X = table[0]
    ours, pca = PathEmbedding(scale=None, **options).fit_transform(X), PCA().fit(X)
    values = pca.explained_variance_ratio_
    kept = next(
        i for i, v in enumerate(values) if v < values[0] / 10 and sum(values[i + 1 :]) < 0.1
    )
    theirs = pca.transform(X)[:, :kept]
    ours *= np.sign((ours * theirs).sum(axis=0)) * np.linalg.norm(theirs) / np.linalg.norm(ours)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("rho", [0, 1, np.inf])
def test_lds_is_balanced_and_equals_its_halves(rho, table):
    X, y, _ = table
    scores = LDS(rho).fit(X, y).scores_
    assert scores[y == -1].mean() == pytest.approx(np.mean(2 * y[y >= 0] - 1), abs=1e-10)
    halves = make_pipeline(PathEmbedding(rho), GradientTSVM(scale=None)).fit(X, y)
    np.testing.assert_allclose(halves.decision_function(X), scores, atol=1e-6)


def test_the_gradient_tsvm_ends_at_a_minimum_of_its_loss(table):
    X, y, _ = table
    C, t, z = 1 / X.var(axis=0).sum(), 2 * y[y >= 0] - 1, X - X[y == -1].mean(axis=0)

    def loss(w):
        f = z @ w + t.mean()
        hinge, bump = np.maximum(0, 1 - t * f[y >= 0]) ** 2, np.exp(-3 * f[y == -1] ** 2)
        return w @ w / 2 + C * hinge.sum() + C * bump.sum()

    w = GradientTSVM(C=1, scale=None).fit(X, y).coef_[0]
    assert all(loss(w + move) > loss(w) for move in 1e-3 * np.r_[np.eye(20), -np.eye(20)])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "lds",
    [LDS(4, scale=None), LDS(16), LDS(np.inf), LDS(1, n_neighbors=8), LDS(16, max_points=250)],
    ids=repr,
)
def test_lds_separates_two_moons_where_a_linear_svm_cannot(lds, seed):
    X, truth = make_moons(400, noise=0.05, random_state=seed)
    y = hide(truth[:300], 0.02, seed)  # three labels a moon; the last hundred rows are new
    assert lds.fit(X[:300], y).score(X, truth) > 0.99
    assert SVC(kernel="linear").fit(X, truth).score(X, truth) < 0.9


@pytest.mark.parametrize("seed", range(6))
def test_the_hinge_solver_reaches_libsvms_loss(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, [3, 200][seed % 2])) * 10 ** rng.uniform(-2, 0.5)
    t, costs = np.where(rng.normal(X[:, 0]) > 0.5, 1, -1), 10 ** rng.uniform(-4, 1, 150)
    signed = t[:, None] * np.column_stack([X, np.ones(150)])
    svc = SVC(kernel="linear", tol=1e-6).fit(X, t, sample_weight=costs)
    ours, theirs = (
        w[:-1] @ w[:-1] / 2 + costs @ np.maximum(0, 1 - signed @ w)
        for w in (fit_hinge(signed, costs, 0 * signed[0]), np.r_[svc.coef_[0], svc.intercept_])
    )
    assert ours == pytest.approx(theirs, rel=2e-3)


def test_the_transductive_svm_equals_the_procedure_on_libsvm(table):
    X, _, truth = table
    y = hide(truth, 0.4)
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/semi_supervised.py")
    ours = TransductiveSVM(scale=None).fit(X, y).scores_
    np.testing.assert_allclose(ours, benchmark["tsvm_on_svc"](X, y), atol=0.02)


def test_each_harmonic_value_is_its_neighbours_mean_and_cmn_keeps_the_auc(table):
    X, y, truth = table
    model, hidden = CMN(n_neighbors=None, width=0.3, scale=None).fit(X, y), y == -1
    assert model.sigma_ == pytest.approx(0.3 * np.median(pdist(X)[pdist(X) > 0]))
    f = np.where(hidden, expit(model.scores_ - model.shift_), y)
    W = squareform(np.exp(-((pdist(X) / model.sigma_) ** 2)))
    means = (W @ f + 1e-6 * y[~hidden].mean()) / (W.sum(axis=1) + 1e-6)
    np.testing.assert_allclose(f[hidden], means[hidden], rtol=1e-8)

    f, (clean, defective) = f[hidden], np.bincount(y[~hidden]) + 1
    a, b = defective * f / f.sum(), clean * (1 - f) / (1 - f).sum()
    np.testing.assert_allclose(model.label_distributions_[hidden, 1], a / (a + b))
    assert roc_auc_score(truth[hidden], model.scores_[hidden]) == roc_auc_score(truth[hidden], f)


def test_cmn_on_neighbours_is_where_label_propagation_ends(table):
    X, y = table[0][:220], table[1][:220]
    graph = kneighbors_graph(X, 7)
    theirs = LabelPropagation(lambda *_: graph.maximum(graph.T), tol=1e-9).fit(X, y)
    ours = CMN(n_neighbors=7, scale=None).fit(X, y)
    f = np.where(y == -1, expit(ours.scores_ - ours.shift_), y)
    np.testing.assert_allclose(f, theirs.label_distributions_[:, 1], atol=1e-5)
    new = X[:9] + 0.01
    np.testing.assert_allclose(
        expit(ours.decision_function(new) - ours.shift_),
        f[cdist(new, X).argsort()[:, :7]].mean(axis=1),
    )


def test_cmns_graph_for_large_tables_is_close_to_the_full_one(table, monkeypatch):
    full = CMN(n_neighbors=None, width=0.1).fit(*table[:2])
    monkeypatch.setattr(cmn, "DENSE_POINTS", 100)
    np.testing.assert_allclose(clone(full).fit(*table[:2]).scores_, full.scores_, atol=1e-3)


def test_rows_that_reach_no_label_get_the_prior():
    X, y = np.r_[0:6, 100:106][:, None], np.array([0, 0, 0, 1] + [-1] * 8)
    model = CMN(n_neighbors=2, scale=None).fit(X, y)
    np.testing.assert_allclose(expit(model.scores_[6:] - model.shift_), 0.25)
    assert np.isfinite(Spreading(kernel="knn", n_neighbors=3).fit(X, y).predict_proba(X)).all()


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_ems_likelihood_is_the_mixtures_and_does_not_fall(covariance, table):
    X, y = table[0][:, [0, 3, 4, 10]], table[1]
    model = EMSemi(covariance=covariance, ridge=1e-9, max_iter=500, scale=None).fit(X, y)
    assert model.converged_ and model.n_iter_ > 3
    assert np.diff(model.log_likelihoods_).min() > -1e-6
    classes = zip(model.priors_, model.means_, model.covariances_, strict=True)
    joint = np.array([np.log(p) + multivariate_normal(m, c).logpdf(X) for p, m, c in classes])
    by_row = np.where(y == -1, logsumexp(joint, axis=0), joint[y, np.arange(len(y))])
    assert model.log_likelihoods_[-1] == pytest.approx(by_row.sum())
    np.testing.assert_allclose(model.scores_, joint[1] - joint[0], atol=1e-8)
    weights = model.label_distributions_.T
    np.testing.assert_allclose(model.means_, weights @ X / weights.sum(axis=1)[:, None], atol=0.01)


def test_draws_are_stratified_nested_and_keep_both_classes_on_both_sides():
    y = np.arange(200) < 3
    few, many, most = (list(StratifiedDraws(s, 5, 1).split(None, y)) for s in (0.05, 0.2, 0.99))
    for (small, rest), (large, _), (_, test) in zip(few, many, most, strict=True):
        assert np.bincount(y[small]).tolist() == [10, 1] and set(small) < set(large)
        assert sorted([*small, *rest]) == list(range(200)) and y[test].sum() == 1
    assert len({tuple(sorted(train)) for train, _ in few}) == 5
    with pytest.raises(sdpkit.DataError, match="2 rows of each class"):
        next(StratifiedDraws(0.1).split(None, np.arange(9) < 1))
    with pytest.raises(sdpkit.UsageError, match="share"):
        next(StratifiedDraws(10).split(None, y))


@pytest.mark.parametrize("classes", [[0, 1], [False, True], np.uint8([0, 1]), ["a", "b"]])
def test_hidden_labels_can_be_dropped(classes):
    y = np.repeat(classes, [30, 10])
    rows, kept = DropUnlabelled().fit_resample(np.arange(40), hide(y, 0.1))
    assert kept.tolist() == y[rows].tolist() == [classes[0]] * 3 + [classes[1]]


def test_both_protocols_give_learners_the_same_labels_and_no_others():
    data = sdpkit.load("synthetic/birch-1")
    steps = {
        "EM": [EMSemi()],
        "logistic": [StandardScaler(), DropUnlabelled(), LogisticRegression()],
    }
    methods = {name: make_pipeline(HideLabels(1), *rest) for name, rest in steps.items()}
    protocols = {
        "seen": Protocol(StratifiedDraws(0.1, 2), transductive=True),
        "held out": Protocol(StratifiedDraws(0.7, 2), settings={"hidelabels__share": 0.1}),
    }
    record = {"shown": "emsemi.label_distributions_", "kept": "dropunlabelled.sample_indices_"}
    scores = evaluate(methods, [data], protocols, record=record).scores
    em, logistic = (scores[scores.method == name] for name in steps)
    assert em.shown.map(len).tolist() == [340, 340, 238, 238]
    assert logistic.kept.map(len).tolist() == [34, 34, 23, 23]
    for shown, kept in zip(em.shown, logistic.kept, strict=True):
        assert np.flatnonzero((shown == 0).any(axis=1)).tolist() == kept.tolist()


def test_label_spreading_refuses_a_kernel_matrix_of_gigabytes():
    with pytest.raises(sdpkit.DataError, match=r"at most 10,000 rows.*knn"):
        semisupervised.Spreading().fit(np.zeros((10_001, 1)), np.arange(10_001) % 2)
