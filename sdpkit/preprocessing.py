"""The steps that most pipelines start with."""

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer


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
