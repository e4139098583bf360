"""scikit-learn's checks of an estimator's input, with a short cut for tables that plainly pass.

On a frame of a few hundred rows, `validate_data` takes longer than most of the kit's fits.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

# numba compiles a kernel again for each other dtype or layout, and for a read-only array.
_KERNEL_READY: dict[str, Any] = {"dtype": np.float64, "order": "C", "force_writeable": True}


def rows_to_fit(estimator: Any, X: ArrayLike, *, gaps: bool = False) -> np.ndarray:
    """Return `X` as an array, and note its metrics. With `gaps`, values may be missing."""
    values, names = _plain(X, gaps)
    if values is None:
        return validate_data(estimator, X, **_options(gaps))
    estimator.n_features_in_ = values.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    if names:
        estimator.feature_names_in_ = np.array(names, object)
    return values


def rows_and_labels(estimator: Any, X: ArrayLike, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Do as `rows_to_fit`, and return `y` as an array too."""
    labels = y.to_numpy() if type(y) is pd.Series else y
    whole = type(labels) is np.ndarray and labels.dtype.kind in "biu"
    if whole and labels.ndim == 1 and labels.shape == getattr(X, "shape", ())[:1]:
        return rows_to_fit(estimator, X), labels
    return validate_data(estimator, X, y, **_options(False))


def rows_to_score(fitted: Any, X: ArrayLike, *, gaps: bool = False) -> np.ndarray:
    """Return `X` as an array, if it has the metrics that the estimator was fitted on."""
    values, names = _plain(X, gaps)
    known = getattr(fitted, "n_features_in_", None), list(getattr(fitted, "feature_names_in_", []))
    if values is not None and (values.shape[1], names) == known:
        return values
    check_is_fitted(fitted)
    return validate_data(fitted, X, reset=False, **_options(gaps))


def _plain(X: Any, gaps: bool) -> tuple[np.ndarray | None, list[str]]:
    """Return the values and any column names of a table of floats, or None if it may be faulty."""
    names = []
    if type(X) is pd.DataFrame:
        names, X = X.columns.tolist(), X.to_numpy()
        if {*map(type, names)} != {str} or len(set(names)) < len(names):
            return None, []
    floats = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
    if floats and (not np.isinf(X).any() if gaps else np.isfinite(X).all()):
        return X if X.flags.c_contiguous and X.flags.writeable else X.copy(), names
    return None, []


def _options(gaps: bool) -> dict[str, Any]:
    return _KERNEL_READY | {"ensure_all_finite": "allow-nan" if gaps else True}
