"""Three small, awkward projects of two releases each, which every notebook must get through.

`python tests/awkward.py DIR` writes them, and prints the values of `datasets` and `pairs`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from sdpkit.data import make_releases


def write_awkward(folder):
    """Write the files, which need no options, and return them as `datasets` and `pairs`."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    pairs = [
        [
            str(write(table.head(rows), Path(folder) / name.format(number)))
            for number, table in enumerate(make_releases(rows, seed=rows), 1)
        ]
        for write, name, rows in [
            (few_defects, "=few $a_b$ <i>-{}.csv", 30),
            (mostly_defective, "@90% bad & #big-{}.arff", 40),
            (separable, "-{{x}}^2 $_$ {}.xlsx", 50),
        ]
    ]
    return {"datasets": [learn for learn, _ in pairs], "pairs": pairs}


def few_defects(table, path):
    """Three defective rows; gaps; a constant, a negative and an empty metric; a European export."""
    table = table[["name", "loc", "wmc", "cbo", "cam", "avg_cc"]].assign(
        **{"=churn $": 5 - table["rfc"], "constant": 1, "empty": np.nan},
        Defective=np.where(table["loc"].rank(method="first").isin([12, 25, 30]), "Yes", "No"),
    )
    table.loc[::5, ["wmc", "loc"]] = np.nan
    totals = pd.DataFrame([{"name": "Total", **table.sum(numeric_only=True)}])
    text = pd.concat([table, totals]).to_csv(sep=";", decimal=",", index=False)
    path.write_text(f"sep=;\nMetrics, by class\n\n{text}", "utf-8-sig")
    return path


def mostly_defective(table, path):
    """Four clean rows, no size metric, and only three metrics, with names that need escaping."""
    clean = table["rfc"].rank(method="first").isin([1, 3, 8, 20])
    lines = ["@relation bad", "@attribute file string"]
    lines += [f"@attribute '{name}' numeric" for name in ["<b>calls", "$x_$", "-50% {a}"]]
    lines += ["@attribute class {buggy, 'not buggy'}", "@data"]
    for row, label in zip(table.itertuples(), np.where(clean, "not buggy", "buggy"), strict=True):
        coupling = row.cbo if row.Index % 9 else "?"
        lines.append(f"'{row.name}', {row.rfc}, {coupling}, {row.cam - 0.5:.3f}, '{label}'")
    path.write_text("\n".join(lines))
    return path


def separable(table, path):
    """A metric that all but copies the label, a doubled one, duplicate rows and sibling labels."""
    bugs = table.pop("bug")
    table = table.rename(columns={"loc": "CountLineCode"}).assign(
        twice_wmc=2 * table["wmc"],
        **{"+fixes": (3 * bugs).mask(table.index == bugs.argmin(), 3)},
        HeuBug=bugs > 1,
        RealBug=bugs > 0,
        RealBugCount=bugs,
    )
    pd.concat([table, table.head(6)]).to_excel(path, sheet_name="metrics", startrow=2)
    return path


if __name__ == "__main__":
    written = write_awkward(Path(sys.argv[1]).absolute())
    print(",".join(written["datasets"]))
    print(",".join(path for pair in written["pairs"] for path in pair))
