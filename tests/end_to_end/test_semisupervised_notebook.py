"""The notebook of the semi-supervised comparison, on the paper's data."""

import json

import pandas as pd
import pytest

NAME = "semi-supervised"
LEARNERS = ["LDS", "SVM", "CMN", "EM-SEMI"]


def test_the_paper_is_reproduced(reproduced):
    folder = reproduced(NAME)
    run = json.loads((folder / "run.json").read_text())
    assert run["parameters"]["draws"] >= 40
    assert {f"figures/{name}.png" for name in ("figure1", "summary", "rho", "shares")} <= set(
        run["files"]
    )
    cells = pd.read_csv(folder / "cells.csv")
    ours = cells[cells["method"].isin(LEARNERS)]
    assert ours.groupby(["dataset", "method", "measure", "protocol"]).size().tolist() == [1] * 96
    assert ours[["printed", "value"]].notna().all(axis=None)

    published = ours.query("protocol == 'as published'").eval("error = abs(value - printed)")
    means = published.groupby("method")[["error", "value"]].mean().loc[LEARNERS]
    assert (means["error"] <= [0.035, 0.035, 0.05, 0.15]).all()
    assert ((means["value"] - [0.737, 0.772, 0.703, 0.504]).abs() <= [0.02, 0.02, 0.02, 0.04]).all()
    tables = pd.concat(pd.read_csv(folder / f"tables/table{n}.csv") for n in range(1, 5))
    inside = tables["printed AUC"].between(
        tables["as published 2.5%"], tables["as published 97.5%"]
    )
    assert len(inside) == 48 and inside.sum() >= 38
    size = cells.query("method == 'size alone' and protocol == 'as published'")["value"]
    assert size.mean() == pytest.approx(0.774, abs=0.003)

    verdicts = pd.read_csv(folder / "claims.csv").set_index("claim")["verdict"]
    assert "untestable" not in set(verdicts)
    expected = {"EM-SEMI": "holds", "CMN": "holds", "Large sets": "fails", "KC2": "partly"}
    for claim, verdict in expected.items():
        assert verdicts[claim].tolist() == [verdict] * 2
