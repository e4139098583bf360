import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

PROTOCOLS = ["as published", "leak-free"]


@pytest.fixture
def folder(reproduced):
    return reproduced("hfdra")


def values(folder, table, *keys):
    cells = pd.read_csv(folder / "cells.csv").query("table == @table")
    return cells.groupby([*keys, "protocol"])["value"].mean().unstack()[PROTOCOLS]


def test_every_table_figure_and_score_is_there(folder):
    files = {f"tables/table{n}.{kind}" for n in range(1, 9) for kind in ("csv", "tex")}
    files |= {f"figures/figure{n}.{kind}" for n in range(1, 9) for kind in ("png", "pdf")}
    assert files <= set(json.loads((folder / "run.json").read_text())["files"])
    cells = pd.read_csv(folder / "cells.csv")
    scores = cells.query("table == 'scores'")
    assert len(scores) == scores["value"].count() == 22 * 19 * 3 * 2
    assert not cells.duplicated(["dataset", "method", "measure", "protocol"]).any()


def test_the_printed_numbers_are_matched(folder):
    printed = pd.read_csv(folder / "cells.csv").dropna(subset="printed")
    assert len(printed) == 12 + 22
    np.testing.assert_allclose(printed["value"], printed["printed"], atol=0.005)


def test_hfdras_lead_comes_from_the_protocol(folder):
    auc = values(folder, "scores", "measure", "method").loc["auc"]
    assert auc.loc["HFDRA+SVM"].tolist() == pytest.approx([0.916, 0.762], abs=0.01)
    leaky, sound = auc.loc["HFDRA+SVM"] - auc.loc["ALL+SVM"]
    assert leaky > 0.02 and abs(sound) < 0.015
    leaky, sound = values(folder, "control", "measure", "method").loc["mean_auc", "HFDRA, shuffled"]
    assert leaky > 0.7 and abs(sound - 0.5) < 0.05


def test_all_17_claims_have_a_verdict_under_both_protocols(folder):
    verdicts = pd.read_csv(folder / "claims.csv").set_index(["claim", "protocol"])["verdict"]
    assert list(verdicts.index) == list(product([f"C{n}" for n in range(1, 18)], PROTOCOLS))
    assert set(verdicts) == {"holds", "partly", "fails"}
    assert verdicts["C5"].tolist() == ["holds", "fails"]
    assert verdicts["C8", "leak-free"] == "fails"  # no lead over anyone, KPCA included
