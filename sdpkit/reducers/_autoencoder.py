"""The stacked denoising autoencoder of our reconstruction of BPDET (Pandey et al. 2020)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from sdpkit._base import count, number, rows_to_fit, rows_to_score, with_fields
from sdpkit.reducers._base import how_many

BATCH = 100
RATE = 0.01


@with_fields
class Autoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Encode z-scores by two sigmoid layers, each trained alone to undo noise in its input.

    The first has a unit for each metric, and the second `n_components`, a count or a share of them.
    Each takes `steps` of Adam on 100 random rows, in which the share `noise` of the cells is
    zeroed.
    """

    n_components: float = 2 / 3
    noise: float = number(0.1, below=1)
    steps: int = count(150)
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        metrics = rows_to_fit(self, X)
        self._n_features_out = how_many("n_components", self.n_components, metrics.shape[1])
        self.scaler_ = StandardScaler().set_output(transform="default")
        code, rng = self.scaler_.fit_transform(metrics), check_random_state(self.random_state)
        self.layers_ = []
        for units in metrics.shape[1], self._n_features_out:
            clean = code.astype(np.float32)[rng.randint(len(code), size=self.steps * BATCH)]
            noisy = clean * (rng.random_sample(clean.shape) >= self.noise)
            network = MLPRegressor(
                hidden_layer_sizes=[units],
                activation="logistic",
                batch_size=BATCH,
                learning_rate_init=RATE,
                shuffle=False,
                random_state=rng,
            ).partial_fit(noisy, clean.squeeze())
            self.layers_.append((network.coefs_[0], network.intercepts_[0]))
            code = _encode(code, *self.layers_[-1])
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        metrics = rows_to_score(self, X)
        code = self.scaler_.transform(metrics)
        for layer in self.layers_:
            code = _encode(code, *layer)
        return code


def _encode(X: np.ndarray, weights: np.ndarray, biases: np.ndarray) -> np.ndarray:
    return expit(X @ weights + biases)
