"""Record R's, Weka's and minepy's outputs for the tables in tests/reference/synthetic.

It needs RSCRIPT, WEKA_JAR and MINEPY_PYTHON, as docs/performance.md describes.
"""

import io
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

PEERS = Path(__file__).parent
OUT = PEERS.parents[1] / "tests/reference/synthetic"
LEARN = pd.read_csv(OUT / "learn.csv")
METRICS = LEARN.drop(columns="bug")


def output(*command: str | Path, **variables: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | variables)


def record_r(rscript: str) -> None:
    java = Path(rscript).resolve().parents[1] / "lib" / "jvm"  # where conda puts it
    home = {"JAVA_HOME": str(java)} if java.is_dir() else {}
    text = output(rscript, PEERS / "banp_arms.R", OUT / "learn.csv", OUT / "test.csv", **home)
    arms = pd.read_csv(io.StringIO(text)).drop(columns=["project", "cpu_s"])
    arms.to_csv(OUT / "r_arms.csv", index=False)


def record_weka(jar: str, folder: Path) -> None:
    (arff := folder / "nasa-clean" / "learn.arff").parent.mkdir()
    header = "".join(f"@attribute {name} numeric\n" for name in METRICS)
    rows = LEARN.assign(bug=LEARN["bug"].map({1: "Y", 0: "N"})).to_csv(header=False, index=False)
    arff.write_text(f"@relation learn\n{header}@attribute bug {{Y,N}}\n@data\n{rows}")

    output("sh", PEERS / "weka_run.sh", jar, folder, folder, "learn")
    scores = pd.read_csv(folder / "scores.csv").query("protocol == 'as_published'")
    scores[["classifier", "row", "score"]].to_csv(OUT / "weka_scores.csv", index=False)
    subsets = pd.read_csv(folder / "cfs_subsets.csv").drop(columns=["dataset", "merit"])
    subsets.to_csv(OUT / "weka_subsets.csv", index=False)

    java = "java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", jar
    names = "InfoGain", "SymmetricalUncert", "ReliefF"
    ranks = {
        name: output(*java, PEERS / "weka_ranker.java", name, arff).split()[1:] for name in names
    }
    pd.DataFrame(ranks).to_csv(OUT / "weka_rankers.csv", index=False)


def record_minepy(python: str, folder: Path) -> None:
    np.save(file := folder / "table.npy", METRICS.to_numpy())
    pairs = output(python, PEERS / "minepy_peer.py", file).split()[1:]
    pd.DataFrame({"mic": pairs}).to_csv(OUT / "minepy.csv", index=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record_r(os.environ["RSCRIPT"])
        record_weka(os.environ["WEKA_JAR"], Path(scratch))
        record_minepy(os.environ["MINEPY_PYTHON"], Path(scratch))
