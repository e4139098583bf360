"""The steps that most pipelines start with, and the scalings that learners apply themselves."""

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer

from sdpkit._settings.checks import check_choice


def imputer() -> SimpleImputer:
    """Return a step that fills gaps with the training medians, and keeps every column by name."""
    return SimpleImputer(strategy="median", keep_empty_features=True).set_output(transform="pandas")


def logarithm() -> FunctionTransformer:
    """Return a step that applies `signed_log`."""
    return FunctionTransformer(signed_log, feature_names_out="one-to-one")


def signed_log(X: np.ndarray) -> np.ndarray:
    """Return log(1 + x), mirrored for negative x."""
    X = np.multiply(X, 1.0)  # numpy would give small integers a logarithm of half precision
    return np.sign(X) * np.log1p(np.abs(X))


class Scaling:
    """A scaling fitted to `X`: "log" (log(1 + x), then z-scores), "standard", "minmax" or None.

    A metric that is constant in `X` becomes 0, in new rows too, as nothing can be learnt about it.
    """

    def __init__(self, kind: str | None, X: np.ndarray) -> None:
        check_choice("scale", kind, ["log", "standard", "minmax", None])
        self._kind = kind
        X = signed_log(X) if kind == "log" else X
        span = np.ptp(X, axis=0)
        self._shift = X.min(axis=0) if kind == "minmax" else X.mean(axis=0)
        size = np.ldexp(1.0, np.frexp(span)[1] - 1)  # exact, and keeps squares within range
        unit = span if kind == "minmax" else (X / size).std(axis=0) * size
        self._unit = np.where(span > 0, unit, np.inf)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if self._kind is None:
            return X
        return ((signed_log(X) if self._kind == "log" else X) - self._shift) / self._unit
