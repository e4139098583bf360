import itertools
from itertools import permutations

import numpy as np
import pytest

from sdpkit import DataError, UsageError
from sdpkit.evaluation.effort import effort_measures, ifa, per_line, popt, recall_within


@pytest.mark.parametrize("tested", range(1, 7))
def test_recall_is_the_mean_over_every_order_of_the_ties(tested):
    actual, score = np.array([1, 0, 1, 0, 0, 1]), np.array([3, 2, 2, 2, 1, 1])
    found = [
        actual[np.lexsort((luck, -score))[:tested]].sum() / 3 for luck in permutations(range(6))
    ]
    assert recall_within(actual, score, tested / 6) == pytest.approx(np.mean(found))


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_rows_does_not_count_and_no_order_gives_the_share(seed):
    rng = np.random.default_rng(seed)
    actual, score, lines = rng.integers(0, [[2], [4], [500]], (3, 60))
    order = rng.permutation(60)
    shuffled = effort_measures(actual[order], score[order], lines[order])
    assert effort_measures(actual, score, lines) == shuffled
    assert list(effort_measures(actual, 0 * score, lines).values()) == pytest.approx([0.2, 0.2])


def test_lines_count_in_part_with_empty_modules_free_and_gaps_at_the_median():
    assert recall_within([1, 1, 0], [3, 2, 1], 0.2, [10, 40, 50]) == pytest.approx(1.25 / 2)
    assert recall_within([0, 1, 1], [3, 2, 1], 0.5, [10, 0, 10]) == 0.5
    assert recall_within([1, 0, 0], [3, 2, 1], 0.25, [np.nan, 10, 30]) == 0.75
    assert per_line([0.5, 0.5, 0.5], [0, 2, 10]).tolist() == [0.25, 0.25, 0.05]


def test_what_cannot_be_measured():
    assert np.isnan(recall_within([0, 0], [1, 2], 0.2))
    assert list(effort_measures([1, 0], [1, 2], share=0.1)) == ["recall@10%modules"]
    with pytest.raises(UsageError, match="got 20"):
        recall_within([1, 0], [1, 2], 20)
    with pytest.raises(DataError, match="missing"):
        recall_within([1, 0], [1, np.nan], 0.2)
    for lines in ([5, -1], [0, 0], [np.nan, np.nan]):
        with pytest.raises(DataError, match="To count lines"):
            recall_within([1, 0], [1, 2], 0.2, lines)


def test_popt_worked_out_by_hand():
    """Each term of an area is a module's lines times the defects found half-way through it."""
    defects, lines = [1, 0, 3], [20, 50, 30]
    best, worst = 30 * 1.5 + 20 * 3.5 + 50 * 4, 50 * 0 + 20 * 0.5 + 30 * 2.5
    in_file_order = 20 * 0.5 + 50 * 1 + 30 * 2.5
    assert popt(defects, [3, 2, 1], lines) == pytest.approx(
        (in_file_order - worst) / (best - worst)
    )
    assert (popt(defects, [2, 1, 3], lines), popt(defects, [2, 3, 1], lines)) == (1, 0)
    assert popt(defects, [7, 7, 7], lines) == pytest.approx(0.5)
    assert np.isnan(popt([0, 0], [1, 2], [5, 5]))


def test_false_alarms_among_ties_are_the_mean_of_all_their_orders():
    assert (ifa([0, 0, 1, 0, 1], [5, 4, 3, 2, 1]), ifa([1, 0], [2, 1])) == (2, 0)
    tied = [order.index(1) for order in itertools.permutations([0, 0, 0, 1, 1])]
    assert ifa([0, 0, 1, 0, 1, 0], [9, 1, 1, 1, 1, 1]) == pytest.approx(1 + np.mean(tied))
    assert np.isnan(ifa([0, 0], [1, 2]))
