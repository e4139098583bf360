"""What every reducer does, and the rankers against Weka."""

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import scale

import sdpkit
from sdpkit import reducers
from sdpkit.models import (
    TopLeftCutoff,
)
from sdpkit.reducers import (
    CFS,
    FCBF,
    FECAR,
    Autoencoder,
    Consistency,
    PearsonCFS,
    ReliefF,
    Stepwise,
    TopIG,
    TopMIC,
)

KINDS = [kind for kind in vars(reducers).values() if isinstance(kind, type)]
REDUCERS = [kind(steps=2) if kind is reducers.Autoencoder else kind() for kind in KINDS]
OPTIONS = [PearsonCFS(signed=True), Consistency(label_bins=5), Stepwise(criterion="bic")]
SELECTORS = [reducer for reducer in REDUCERS if hasattr(reducer, "get_support")]
RANKERS = [TopIG(), TopMIC(), ReliefF(), FCBF(), FECAR()]


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("reducer", REDUCERS, ids=repr)
@pytest.mark.parametrize("shape", [(8, 30), (8, 1), (2, 3)])
@pytest.mark.parametrize("spread", [0, 1])
def test_degenerate_tables_give_finite_columns(reducer, shape, spread):
    X = spread * np.random.default_rng(0).random(shape)
    output = reducer.fit(X, np.arange(len(X)) % 2).transform(X)
    assert output.shape[1] == len(reducer.get_feature_names_out()) > 0
    assert np.isfinite(output).all()


@pytest.mark.parametrize("selector", RANKERS, ids=repr)
def test_a_selector_prefers_signal_to_noise_and_noise_to_a_constant(selector):
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.3
    X = pd.DataFrame({"flat": 1.0, "noise": rng.random(300), "signal": rng.normal(-2.0 * y)})
    assert selector.fit(X, y).selected_[0] == 2 and 0 not in selector.selected_
    assert selector.fit(X[["flat", "noise"]], y).selected_ == [1]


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


def test_the_scores_on_a_synthetic_set_equal_wekas(reference):
    X, theirs = reference("synthetic/learn"), reference("synthetic/weka_rankers")
    y = X.pop("bug")
    for selector, name in zip([TopIG(), FCBF(), ReliefF()], theirs, strict=True):
        np.testing.assert_allclose(selector.fit(X, y).scores_, theirs[name], atol=1e-9)


def test_fcbf_and_fecar_drop_a_copy_that_a_ranking_keeps():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 600))
    X, y = np.c_[a, 2 * a, b, noise], 1.5 * a + b > 0
    assert TopIG(2).fit(X, y).selected_ == [0, 1]
    assert FCBF().fit(np.c_[X, 0 * X], y).selected_ == [0, 2]
    assert FCBF().fit(X, y).selected_ == [0]  # it looks at the best 4 / ln 4 only
    assert sorted(FECAR(2, 2).fit(X[:, [0, 1, 2, 2]], y).selected_) == [0, 2]


def test_the_autoencoder_learns_to_keep_its_input(data):
    Z = scale(np.log1p(data.X))
    codes = [Autoencoder(4, steps=steps, random_state=0).fit_transform(Z) for steps in (1, 600)]
    untrained, trained = (LinearRegression().fit(code, Z).score(code, Z) for code in codes)
    assert trained > untrained + 0.1
