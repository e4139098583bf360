import numpy as np
import pytest
from imblearn.pipeline import Pipeline
from sklearn.model_selection import GridSearchCV

import sdpkit
from sdpkit._numerics.irls import Design
from sdpkit.data import make_releases
from sdpkit.models import (
    TopLeftCutoff,
)
from sdpkit.reducers import (
    Stepwise,
)
from sdpkit.reducers._stepwise import Moves


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/birch-1")


def test_grid_search_keeps_column_names(data):
    arm = Pipeline([("select", Stepwise()), ("model", TopLeftCutoff())])
    grid = {"select__criterion": ["aic", "bic"]}
    search = GridSearchCV(arm, grid, cv=2, scoring="roc_auc", error_score="raise").fit(
        data.X, data.y
    )
    assert set(search.best_estimator_[0].get_feature_names_out()) < set(data.X)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_stepwise_equals_a_search_that_fits_every_candidate(seed, criterion):
    table = make_releases(120 + 60 * seed, defect_rate=0.3, seed=seed)[0]
    X, y = table.iloc[:, 1:-1].to_numpy(), table["bug"].to_numpy() > 0
    design, penalty = Design(X, y), 2 if criterion == "aic" else np.log(len(y))
    model, best = None, list(range(20))
    while best is not model:
        model = best
        moves = [[c for c in model if c != drop] for drop in model if len(model) > 1]
        moves += [[*model, c] for c in range(20) if c not in model]
        best = min([model, *moves], key=lambda m: design.fit(m).deviance + penalty * len(m))
    assert Stepwise(criterion=criterion).fit(X, y).selected_ == model


@pytest.mark.parametrize("seed", range(4))
def test_no_move_fits_better_than_its_floor_and_most_floors_are_close(seed):
    table = make_releases(100 + 200 * seed, defect_rate=0.3, seed=seed)[0]
    design = Design(table.iloc[:, 1:-1].to_numpy(), table["bug"].to_numpy() > 0)
    model, additions = list(range(0, 20, 2)), list(range(1, 20, 2))
    floors = Moves(design, model, design.fit(model), additions).floors()
    moves = [[c for c in model if c != drop] for drop in model] + [[*model, c] for c in additions]
    slack = np.array([design.fit(move).deviance for move in moves]) - floors
    assert slack.min() >= 0 and np.median(slack) < 0.5


def test_stepwise_finds_the_few_metrics_that_matter_among_hundreds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 300)) * (np.arange(300) > 0)
    y = X[:, [7, 150, 299]].sum(axis=1) + rng.logistic(size=600) > 1
    chosen = Stepwise(criterion="bic").fit(X, y).selected_
    assert sorted(chosen[:3]) == [7, 150, 299] and len(chosen) < 12
    assert Stepwise().fit(0 * X, y).selected_ == [0]
