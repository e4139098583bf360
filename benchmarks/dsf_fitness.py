"""CPU time of one fitness evaluation of the genetic selector, beside other forests of 25 trees.

An evaluation grows a forest on a random half of the metrics and predicts the rows out of bag. All
forests get the same rows and masks, on one thread. `setup` is the binning and the bootstraps, which
a search pays once for its 80 or so masks. LightGBM, if installed, only fits: it has no out-of-bag
predictions. Imports and numba's one-off compilation are not timed.
"""

import time
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import sdpkit
from sdpkit.preprocessing import imputer
from sdpkit.reducers._genetic import Confusions
from sdpkit.samplers._bagging import Bagging

SETS = [
    "jureczko/zuzel",
    "jureczko/lucene-2.4",
    "jureczko/camel-1.6",
    "nasa-promise/jm1",
    "jureczko/prop-1",
]
TREES, MASKS = 25, 10


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.process_time()
    result = call(*arguments)
    return 1000 * (time.process_time() - started), result


def scikit_learn(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    forest = RandomForestClassifier(TREES, oob_score=True, random_state=0)
    return forest.fit(X, y).oob_decision_function_[:, 1]


def lightgbm(X: np.ndarray, y: np.ndarray) -> None:
    from lightgbm import Dataset, train

    forest = {"boosting": "rf", "bagging_fraction": 0.632, "bagging_freq": 1, "max_bin": 32}
    options = {"objective": "binary", "min_data_in_leaf": 1, "num_threads": 1, "verbose": -1}
    train(forest | options | {"feature_fraction_bynode": X.shape[1] ** -0.5}, Dataset(X, y), TREES)


def compare(name: str) -> pd.Series:
    data = sdpkit.load(name)
    X, y = imputer().fit_transform(data.X).to_numpy(), data.y.to_numpy()
    setup, bags = timed(lambda: Bagging(X, y, False, 0).draw(TREES))
    runs = []
    for mask in np.random.default_rng(0).random((MASKS, X.shape[1])) < 0.5:
        run = {"sdpkit": timed(Confusions(bags).fitness, mask[None], "f_measure")[0]}
        run["scikit-learn"], theirs = timed(scikit_learn, X[:, mask], y)
        if find_spec("lightgbm"):
            run["LightGBM"] = timed(lightgbm, X[:, mask], y)[0]
        run["AUC"] = roc_auc_score(y, bags.out_of_bag(np.flatnonzero(mask)))
        runs.append(run | {"scikit-learn's AUC": roc_auc_score(y, theirs)})
    return pd.Series({"rows": len(y), "setup": setup, **pd.DataFrame(runs).mean()})


def main() -> None:
    warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
    with threadpool_limits(1):
        compare("synthetic/cedar-1")  # compiles the kernel, or loads it
        table = pd.DataFrame({name: compare(name) for name in SETS}).T.astype({"rows": int})
    for peer in ["scikit-learn", "LightGBM"]:
        if peer in table:
            table[f"{peer} / sdpkit"] = table[peer] / table["sdpkit"]
        else:
            print(f"{peer} is absent, so there is no ratio.")
    print(f"CPU milliseconds for one evaluation:\n{table.to_string(float_format='%.3f')}")


if __name__ == "__main__":
    main()
