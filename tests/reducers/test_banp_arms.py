"""BANP's arms against R's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.metrics import (
    roc_auc_score,
)

import sdpkit
from sdpkit.models import (
    TopLeftCutoff,
)
from sdpkit.reducers import (
    Consistency,
    PearsonCFS,
    Stepwise,
)

ARMS = pd.read_csv(Path(__file__).parents[1] / "reference/banp/arms.csv")
SELECTORS = {
    "C1": PearsonCFS(signed=True),
    "C2": Consistency(label_bins=5),
    "A1": Stepwise(criterion="aic"),
    "A2": Stepwise(criterion="bic"),
}


@pytest.mark.parametrize("r", list(ARMS.itertuples()), ids=lambda r: f"{r.project}-{r.arm}")
def test_an_arm_equals_rs(public, reference, r):
    public(r.learn, r.test)
    learn, test = sdpkit.load(r.learn), sdpkit.load(r.test)
    selector = SELECTORS[r.arm].fit(learn.X, learn.y)
    order = selector.selected_ if r.arm.startswith("A") else sorted(selector.selected_)
    features = list(learn.X.columns[order])
    assert features == r.features.split()

    model = TopLeftCutoff().fit(learn.X[features], learn.y)
    fit = model.estimator_
    terms = reference("banp/coefficients").query("project == @r.project and arm == @r.arm")
    np.testing.assert_allclose(np.r_[fit.intercept_, fit.coef_[0]], terms["coefficient"], rtol=1e-6)
    assert (fit.n_iter_, fit.converged_) == (r.iterations, r.converged)
    assert fit.deviance_ == pytest.approx(r.deviance, rel=1e-9, abs=1e-12)
    assert model.cutoff_ == pytest.approx(r.cutoff, abs=1e-8)
    assert model.train_auc_ == pytest.approx(r.learn_score_auc, abs=1e-9)

    expected = reference("banp/test_predictions").query("project == @r.project")[r.arm]
    assert model.predict(test.X[features]).tolist() == expected.tolist()

    if r.arm == "C2":
        cuts = reference("banp/consistency_cuts").query("project == @r.project")
        cuts = cuts.set_index("metric")["cuts"]
        for metric, ours in zip(learn.X, selector.cuts_, strict=True):
            np.testing.assert_allclose(ours, np.array(cuts.get(metric, "").split(), dtype=float))


@pytest.mark.parametrize("arm", SELECTORS)
def test_an_arm_on_a_synthetic_pair_equals_rs(arm, reference):
    learn, test = reference("synthetic/learn"), reference("synthetic/test")
    y, actual, r = (
        learn.pop("bug"),
        test.pop("bug"),
        reference("synthetic/r_arms").set_index("arm").loc[arm],
    )
    model = make_pipeline(clone(SELECTORS[arm]), TopLeftCutoff()).fit(learn, y)
    assert set(model[0].get_feature_names_out()) == set(r.features.split())
    ours = (
        model[1].estimator_.deviance_,
        model[1].cutoff_,
        roc_auc_score(actual, model.predict(test)),
    )
    assert ours == pytest.approx((r.deviance, r.cutoff, r.test_auc), rel=1e-9)
