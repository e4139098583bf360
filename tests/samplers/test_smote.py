import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.utils.estimator_checks import estimator_checks_generator
from scipy.sparse import csr_array, issparse

from sdpkit.samplers import Smote, double_minority


def noise(rows=400, defective=60):
    return np.random.default_rng(0).random((rows, 8)), (np.arange(rows) < defective).astype(int)


@pytest.mark.parametrize(
    ("estimator", "check"),
    [*estimator_checks_generator(Smote(random_state=0))],
    ids=lambda each: getattr(each, "func", Smote).__name__,
)
def test_imbalanced_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        pd.DataFrame,
        csr_array,
        lambda X: pd.DataFrame(X, dtype="Int64"),
        lambda X: pd.DataFrame(X, dtype="Sparse[int]"),
    ],
)
def test_rows_between_counts_are_not_cut_off(form):
    X, y = noise(40, 9)
    counts = (100 * X).astype(int)
    found = Smote(random_state=0).fit_resample(form(counts), y)[0]
    expected = SMOTE(random_state=0).fit_resample(counts * 1.0, y)[0]
    np.testing.assert_allclose(found.toarray() if issparse(found) else found, expected)


@pytest.mark.parametrize("strategy", ["auto", 0.5, double_minority])
@pytest.mark.parametrize("minority", [0, 1])
def test_smote_is_imbalanced_learns_and_names_each_rows_parents(strategy, minority):
    # The parents come from a private method of SMOTE, which this pins.
    X, y = noise()
    X, y = pd.DataFrame(X[::-1]).add_prefix("m"), y[::-1] if minority else 1 - y[::-1]
    smote = Smote(sampling_strategy=strategy, random_state=3)
    ours, labels = smote.fit_resample(X, y)
    theirs, _ = SMOTE(sampling_strategy=strategy, random_state=3).fit_resample(X, y)
    pd.testing.assert_frame_equal(ours, theirs)
    assert (labels[smote.parents_] == minority).all()
    child, (a, b) = ours.to_numpy()[400:], X.to_numpy()[smote.parents_.T]
    step = (child - a) / (b - a)
    assert np.allclose(step, step[:, :1]) and (step >= 0).all() and (step <= 1).all()


@pytest.mark.parametrize(("defective", "made"), [(1, 0), (2, 16), (10, 0)])
def test_smote_on_a_tiny_or_equal_minority(defective, made):
    smote = Smote(random_state=0)
    assert len(smote.fit_resample(*noise(20, defective))[1]) == 20 + made
    assert smote.parents_.shape == (made, 2)
