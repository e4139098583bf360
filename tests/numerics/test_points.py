import numpy as np

from sdpkit._numerics.points import distinct


def test_equal_rows_and_no_others_are_merged():
    X = np.random.default_rng(0).integers(-2, 3, (2000, 4)) * np.array([[1.0], [-1.0]] * 1000)
    points, point_of = distinct(X)
    assert len(points) == len(np.unique(X + 0.0, axis=0))
    np.testing.assert_array_equal(points[point_of], X)
