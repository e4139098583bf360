"""CPU time of `sdpkit rank`, beside importing scikit-learn and fitting a default forest.

Each side is a fresh process on one thread that reads the same synthetic files, so imports count.
`sdpkit rank` also estimates its trust, explains every module and writes the CSV.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from sdpkit.data import make_releases

FOREST = """
import sys
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

old, new = (pd.read_csv(path, index_col=0) for path in sys.argv[1:])
forest = RandomForestClassifier().fit(old.drop(columns="bug"), old["bug"] > 0)
forest.predict_proba(new.drop(columns="bug"))
"""
RUNS = {1_000: 5, 100_000: 1}  # the fastest counts


def cpu_seconds(*arguments: str | Path) -> float:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, *arguments]
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    for modules, runs in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            old, new, out = (Path(folder) / f"{name}.csv" for name in ("old", "new", "out"))
            for path, table in zip((old, new), make_releases(modules, seed=0), strict=True):
                table.head(modules).to_csv(path, index=False)
            sides = [("-m", "sdpkit", "rank", old, new, "--out", out), ("-c", FOREST, old, new)]
            ours, forest = (min(cpu_seconds(*side) for _ in range(runs)) for side in sides)
        print(
            f"{modules:>7,} modules: sdpkit rank {ours:.1f} s, forest {forest:.1f} s, "
            f"ratio {ours / forest:.2f}"
        )


if __name__ == "__main__":
    main()
