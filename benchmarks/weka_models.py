"""CPU time to fit and score each classifier on the 12 NASA sets, beside Weka.

Weka is found through the variable WEKA_JAR; see docs/performance.md. Neither side times start-up
or reading files. Weka's times include Java's compilation, and ours leave out numba's one-off one.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from sdpkit import models
from sdpkit.data import Dataset, catalogue, fetch, load_all
from sdpkit.evaluation import PercentageSplit

MODELS = {
    "NB": models.NaiveBayes(),
    "kStar": models.KStar(),
    "OneR": models.OneR(),
    "DT": models.C45(),
    "PART": models.PART(),
    "MLP": models.MLP(),
    "kNN": models.NearestNeighbour(growing_ranges=True),
    "SVM": models.LinearSVM(),
    "RF": models.RandomForest(),
    "RBF": models.RBFNetwork(),
}


def run_sdpkit(data: list[Dataset]) -> pd.Series:
    seconds = pd.Series(0.0, list(MODELS))
    for each in data:
        X, y = each.X.to_numpy(), each.y.to_numpy()
        train, test = next(PercentageSplit(70, 1).split(X, y))
        for name, model in MODELS.items():
            started = time.process_time()
            model.fit(X[train], y[train]).predict_proba(X[test])
            seconds[name] += time.process_time() - started
    return seconds


def run_weka(jar: str, datasets: Path) -> pd.Series:
    with tempfile.TemporaryDirectory() as out:
        script = Path(__file__).parent / "peers" / "weka_run.sh"
        subprocess.run(["sh", script, jar, datasets, out], check=True)
        return pd.read_csv(Path(out) / "metrics.csv").groupby("classifier")["cpu_s"].sum()


def main() -> None:
    names = [name for name in catalogue().index if name.startswith("nasa-clean/")]
    with threadpool_limits(1):
        run_sdpkit(load_all(["synthetic/cedar-1"]))  # compiles the kernels, or loads them
        table = run_sdpkit(load_all(names)).to_frame("sdpkit")
    if jar := os.environ.get("WEKA_JAR"):
        table["Weka"] = run_weka(jar, fetch(names[0]).parents[1])
    table.loc["all"] = table.dropna().sum()  # RBF counts only if Weka has its package
    if jar:
        table["ratio"] = table["Weka"] / table["sdpkit"]
    else:
        print("Weka is absent, so there is no ratio.")
    print(f"CPU seconds:\n{table.to_string(float_format='%.2f', na_rep='absent')}")


if __name__ == "__main__":
    main()
