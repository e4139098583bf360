import numpy as np
import pytest
from sklearn.metrics import (
    accuracy_score,
    f1_score,
    precision_score,
    recall_score,
)

import sdpkit
from sdpkit import UsageError
from sdpkit._numerics.forest import Bags
from sdpkit.models import (
    DSF,
)
from sdpkit.reducers import (
    GeneticSelector,
)
from sdpkit.reducers._genetic import FITNESS, Confusions, _parents
from sdpkit.samplers._bagging import Bagging


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/larch-1")


@pytest.fixture
def grown(monkeypatch):
    """The metrics of each forest that a search grows."""
    masks, grow = [], Bags.out_of_bag
    monkeypatch.setattr(Bags, "out_of_bag", lambda b, c: masks.append(tuple(c)) or grow(b, c))
    return masks


def test_the_fitness_functions_equal_scikit_learns(data):
    y, masks = data.y.to_numpy(), np.array([np.arange(20) < 6, np.zeros(20, bool)])
    bags = Bagging(data.X.to_numpy(), y, True, 0).draw(25)
    flagged = bags.out_of_bag(np.arange(6)) > 0.5
    expected = {
        "accuracy": accuracy_score(y, flagged),
        "f_measure": f1_score(y, flagged),
        "g_mean": (precision_score(y, flagged) * recall_score(y, flagged)) ** 0.5,
    }
    for name in FITNESS:
        assert Confusions(bags).fitness(masks, name) == pytest.approx([expected[name], 0])


def test_dsf_finds_what_three_selectors_do_with_one_forest_per_mask(data, grown):
    dsf, shared = DSF(random_state=1).fit(data.X, data.y), sorted(grown)
    for name in FITNESS:
        selector = GeneticSelector(name, random_state=1).fit(data.X, data.y)
        assert (dsf.masks_[name] == selector.get_support()).all()
        assert (dsf.progress_[name] == selector.progress_).all()
    assert shared == sorted(set(grown[len(shared) :]))


def test_the_best_mask_survives_and_is_the_answer(data, grown):
    selector = GeneticSelector(random_state=0).fit(data.X, data.y)
    bags = Bagging(data.X.to_numpy(), data.y.to_numpy(), True, 0).draw(25)
    f1 = {mask: f1_score(data.y, bags.out_of_bag(np.array(mask)) > 0.5) for mask in set(grown)}
    best, mean = selector.progress_.T
    assert len(best) == 11 and (np.diff(best) >= 0).all() and mean[-1] > mean[0]
    assert f1[tuple(selector.selected_)] == pytest.approx(best[-1]) == max(f1.values())


@pytest.mark.parametrize(("crossover", "mutation"), [(0, 0), (1, 0), (0, 0.1)])
def test_only_crossover_and_mutation_make_new_masks(data, grown, crossover, mutation):
    selector = GeneticSelector(pool=10, crossover=crossover, mutation=mutation, random_state=0)
    selector.fit(data.X, data.y)
    assert (len(grown) > 10) == bool(crossover or mutation)


def test_one_seed_gives_each_fold_its_own_first_population(data, grown):
    for first in 0, 1:
        GeneticSelector(generations=0, random_state=0).fit(data.X[first:], data.y[first:])
    assert len(set(grown)) == 2 * 50


def test_parents_differ_and_come_in_proportion_to_fitness():
    weights = np.array([0.1, 0.2, 0.3, 0.4])
    pairs = _parents(weights, *np.random.default_rng(0).random((2, 100_000)))
    expected = np.outer(weights / (1 - weights), weights) * (1 - np.eye(4))
    shares = np.bincount(pairs @ [4, 1], minlength=16).reshape(4, 4) / len(pairs)
    assert not shares.trace()
    np.testing.assert_allclose(shares, expected, atol=0.005)


@pytest.mark.parametrize(
    "option",
    [{"fitness": "auc"}, {"pool": 1}, {"generations": 1.5}, {"elite": 51}, {"mutation": "0.1"}],
)
def test_a_bad_setting_is_named(data, option):
    with pytest.raises(UsageError, match=f"{min(option)} must be"):
        GeneticSelector(**option).fit(data.X, data.y)
