"""CPU time of `sdpkit.load`, beside the library call that only parses the same file.

Each time is the best of five, on one thread. A public set that is not at hand is left out.
"""

import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff

from sdpkit import DataError, load
from sdpkit.data import check_labels, describe, fetch, make_releases


def seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, timer=time.process_time, repeat=5, number=1))


def cases(folder: Path) -> dict[str, tuple[Path, Callable[[Path], object]]]:
    rng = np.random.default_rng(0)
    long = make_releases(100_000, releases=1)[0]
    wide = pd.DataFrame(rng.lognormal(size=(2000, 600)).round(3)).add_prefix("m")
    wide = wide.mask(rng.random(wide.shape) < 0.01).assign(bug=long["bug"])
    found = {}
    for name, (table, options) in {
        "100,000 × 20": (long, {}),
        "100,000 × 20, decimal commas": (long, {"sep": ";", "decimal": ","}),
        "2,000 × 600, with gaps": (wide, {}),
    }.items():
        table.to_csv(path := folder / f"{len(found)}.csv", index=False, **options)
        found[name] = path, partial(pd.read_csv, **options)
    long.head(2000).to_excel(path := folder / "book.xlsx", index=False)
    found["2,000 × 20, workbook (read_excel)"] = path, pd.read_excel
    for name, peer in {
        "jureczko/ant-1.7": pd.read_csv,
        "jureczko/prop-1": pd.read_csv,
        "smartshark/wss4j-2.0.0": pd.read_csv,
        "nasa-promise/jm1": loadarff,
    }.items():
        try:
            found[name + " (loadarff)" * (peer is loadarff)] = fetch(name), peer
        except DataError:
            print(f"{name} is absent.")
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        times = {
            name: {
                "load": seconds(partial(load, path)),
                "peer": seconds(partial(peer, path)),
                "describe": seconds(partial(describe, load(path))),
                "check_labels": seconds(partial(check_labels, load(path))),
            }
            for name, (path, peer) in cases(Path(folder)).items()
        }
    table = pd.DataFrame(times).T.eval("ratio = peer / load")
    print("CPU seconds. The peer is pandas.read_csv unless another is named.")
    print(table.to_string(float_format="%.3f"))


if __name__ == "__main__":
    main()
