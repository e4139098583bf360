"""A random forest that can cut a metric between any two values."""

import numpy as np
from sklearn.utils import check_random_state

from sdpkit._numerics.cart import grow_trees
from sdpkit._settings.checks import check_choice, check_count
from sdpkit.models._base import Classifier


class RandomForest(Classifier):
    """Unpruned trees on bootstrap samples. The defaults are Weka's, but not the random numbers.

    Parameters
    ----------
    n_estimators : the number of trees
    criterion : "entropy" or "gini"
    max_features : how many of the d metrics a node tries: a number, "all", or None
        None is floor(log2 d) + 1. With "all" the forest is one of bagged trees.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "entropy",
        max_features: int | str | None = None,
        random_state: int | None = 1,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_features = max_features
        self.random_state = random_state

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        check_count("n_estimators", self.n_estimators)
        check_choice("criterion", self.criterion, ["entropy", "gini"])
        check_count("max_features", self.max_features, also=["all", None])
        usual = X.shape[1].bit_length()
        tries = X.shape[1] if self.max_features == "all" else int(self.max_features or usual)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self.trees_ = grow_trees(
            X, y, self.n_estimators, tries, self.criterion == "entropy", random
        )

    def _support(self, X: np.ndarray) -> np.ndarray:
        defective = sum(tree.score(X) for tree in self.trees_)
        return np.column_stack([len(self.trees_) - defective, defective])
