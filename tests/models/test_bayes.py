import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import sdpkit
from sdpkit.models import (
    LogOddsNB,
)


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


def test_log_odds_break_the_ties_of_saturated_probabilities(data):
    ours, theirs = LogOddsNB().fit(data.X, data.y), GaussianNB().fit(data.X, data.y)
    saturated = theirs.predict_proba(data.X)[:, 1] == 1
    assert len(set(ours.decision_function(data.X)[saturated])) == saturated.sum() > 1
    assert (ours.predict(data.X) == theirs.predict(data.X)).all()
    flat = LogOddsNB().fit(np.ones((4, 2)), [0, 0, 0, 1])
    assert flat.decision_function([[1, 1]]) == pytest.approx(np.log(1 / 3))
