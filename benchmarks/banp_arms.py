"""CPU time of BANP's 56 arms, beside the authors' toolchain in R.

R is found as `Rscript` on the PATH, or through the variable RSCRIPT; see docs/performance.md.
Both sides time the selector, the logistic fit, the cut-off and the test predictions, on one thread.
Neither times imports, reading files, or numba's one-off compilation.
"""

import io
import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from sdpkit._files import PACKAGE
from sdpkit.data import DEMO_PAIRS, Pair, fetch, load_pairs
from sdpkit.models import TopLeftCutoff
from sdpkit.reducers import Consistency, PearsonCFS, Stepwise

SELECTORS = {
    "C1": PearsonCFS(signed=True),
    "C2": Consistency(label_bins=5),
    "A1": Stepwise(criterion="aic"),
    "A2": Stepwise(criterion="bic"),
}


def run_sdpkit(pairs: list[Pair]) -> pd.DataFrame:
    rows = []
    for pair in pairs:
        for arm, selector in SELECTORS.items():
            started = time.process_time()
            model = make_pipeline(selector, TopLeftCutoff())
            model.fit(pair.learn.X.to_numpy(), pair.learn.y.to_numpy())
            model.predict(pair.test.X.to_numpy())
            seconds = time.process_time() - started
            rows.append(
                (pair.name, arm, " ".join(pair.learn.X.columns[selector.selected_]), seconds)
            )
    return pd.DataFrame(rows, columns=["project", "arm", "features", "cpu_s"])


def run_r(rscript: str, datasets: Path) -> pd.DataFrame:
    java = Path(rscript).resolve().parents[1] / "lib" / "jvm"  # where conda puts it
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment |= {"JAVA_HOME": str(java)} if java.is_dir() else {}
    script = Path(__file__).parent / "peers" / "banp_arms.R"
    done = subprocess.run(
        [rscript, script, datasets], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"R failed:\n{done.stderr}")
    return pd.read_csv(io.StringIO(done.stdout))


def main() -> None:
    sources = tomllib.loads((PACKAGE / "published" / "banp.toml").read_text())["datasets"]
    pairs = load_pairs(sources.values())
    with threadpool_limits(1):
        run_sdpkit(load_pairs(DEMO_PAIRS[:1]))  # compiles the kernels, or loads them
        runs = {"sdpkit": run_sdpkit(pairs)}
    if rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript")):
        runs["R"] = run_r(rscript, fetch(pairs[0].learn.source).parents[1])
    table = pd.DataFrame(
        {name: run.groupby("arm", sort=False)["cpu_s"].sum() for name, run in runs.items()}
    )
    table.loc["total"] = table.sum()
    largest = np.argmax([len(pair.learn.y) for pair in pairs]) * len(SELECTORS)
    table.loc["largest pair"] = [run["cpu_s"][largest:][:4].sum() for run in runs.values()]
    if "R" in runs:
        table["ratio"] = table["R"] / table["sdpkit"]
        ours, theirs = (run["features"].str.split().map(set) for run in runs.values())
        print(f"{(ours == theirs).sum()} of {len(ours)} arms keep the same metrics as R's.")
    else:
        print("R is absent, so there is no ratio.")
    print(f"CPU seconds:\n{table.to_string(float_format='%.2f')}")


if __name__ == "__main__":
    main()
