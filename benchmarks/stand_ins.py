"""CPU time of the SVM, the forest and the imputer, beside the scikit-learn classes they stand for.

Each is fitted on the even rows of a set and applied to the odd ones, on one thread. A time is the
best of three, so numba's one-off compilation is left out.
"""

import time
import timeit
from functools import partial
from typing import Any

import pandas as pd
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import sdpkit
from sdpkit.models import KernelSVM, RandomForest
from sdpkit.preprocessing import imputer

SETS = ["jureczko/zuzel", "jureczko/ant-1.7", "nasa-promise/kc1", "jureczko/prop-1"]
PAIRS = {
    "SVM": (KernelSVM(scale=None), SVC()),
    "forest": (
        RandomForest(max_features=5),
        RandomForestClassifier(criterion="entropy", max_features=5),
    ),
    "bagged trees": (RandomForest(10, criterion="gini", max_features="all"), BaggingClassifier()),
    "imputer": (imputer(), SimpleImputer(strategy="median").set_output(transform="pandas")),
}


def use(estimator: Any, X: pd.DataFrame, y: pd.Series) -> None:
    estimator.fit(X[::2], y[::2])
    (getattr(estimator, "predict", None) or estimator.transform)(X[1::2])


def main() -> None:
    times = {}
    for data in map(sdpkit.load, SETS):
        X = pd.DataFrame(scale(data.X), columns=data.X.columns)
        for name, pair in PAIRS.items():
            calls = (partial(use, each, X, data.y) for each in pair)
            times[name, f"{data.name}, {len(X):,} rows"] = [
                min(timeit.repeat(call, timer=time.process_time, repeat=3, number=1))
                for call in calls
            ]
    table = pd.DataFrame(times, ["sdpkit", "peer"]).T.eval("ratio = peer / sdpkit")
    print("CPU seconds:", table.loc[list(PAIRS)].to_string(float_format="%.4f"), sep="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
