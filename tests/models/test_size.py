import numpy as np
import pandas as pd
import pytest

import sdpkit
from sdpkit import models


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


def test_size_flags_large_modules_as_buggy_and_skips_the_mark_of_no_label():
    X = np.arange(5.0)[:, None]
    for y in ["clean"] * 3 + ["buggy"] * 2, np.array(["clean", -1, -1, -1, "buggy"], object):
        assert models.Size(0).fit(X, y).predict(X).tolist() == ["clean"] * 3 + ["buggy"] * 2
