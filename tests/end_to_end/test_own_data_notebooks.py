"""Every notebook on a user's own awkward files, run once and read as that user would."""

import html
import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from awkward import write_awkward

from sdpkit.cli import main
from sdpkit.data import make_releases

SMALL = {
    "banp": {"seeds": 2, "repeats": 2},
    "dsf-ga": {"seeds": 1},
    "hfdra": {"folds": 2, "seeds": 2},
    "leaderboard": {"repeats": 2},
    "multifilter-mlp": {"repeats": 2},
    "semi-supervised": {"draws": 2},
}
# The methods, measures and number of protocols that cells.csv has for every set.
PROMISED = {
    "banp": ("C1 C2 A1 A2 A3 L E0 E1 E2 E3 U B", "auc", 1),
    "dsf-ga": ("accuracy f_measure g_mean dsf forest", "auc", 3),
    "hfdra": ("HFDRA+SVM ALL+NB KPCA+SVM KPWE BPDET", "auc f1 mcc", 2),
    "leaderboard": ("sdpkit DSF HFDRA+SVM MLP-FS-ROS LDS", "auc binary_auc recall@20%modules", 1),
    "multifilter-mlp": (
        "NB RBF SVM kNN kStar OneR PART DT RF MLP MLP-FS MLP-FS-ROS",
        "accuracy",
        2,
    ),
    "semi-supervised": ("LDS SVM CMN EM-SEMI", "auc@5 auc@10 auc@20", 2),
}
NEED_MORE_DATA = {
    "banp": ["RQ1-projects"],
    "hfdra": ["C2", "C5", "C6", "C7", "C8"],
    "leaderboard": ["Papers", "sdpkit", "sdpkit-papers", "sdpkit-simple"],
    "multifilter-mlp": ["Described"],
    "semi-supervised": ["Large sets", "KC2", "EM near chance"],
}
LONG = "one metric of 缺陷" + ", as exported from the nightly build of the billing service" * 2
RUNS = {name: (name, {}) for name in SMALL}
RUNS["hfdra, SMOTE first"] = "hfdra", {"smote_first": True}


def one_metric(folder):
    """Two releases of 104 rows, of which the first two are defective, under a long name."""
    paths = [str(folder / f"{LONG}-{number}.csv") for number in (1, 2)]
    for path, table in zip(paths, make_releases(104), strict=True):
        table[["cam"]].assign(bug=(table.index < 2).astype(int)).to_csv(path, index=False)
    return paths


@pytest.fixture(scope="module", params=RUNS)
def run(request, tmp_path_factory):
    """A notebook's name, its folder of results, what it said, and the number of data sets."""
    (name, options), folder = RUNS[request.param], tmp_path_factory.mktemp("awkward")
    pairs = [*write_awkward(folder)["pairs"], one_metric(folder)]
    by_release = name in ("banp", "leaderboard")
    given = {"pairs": pairs} if by_release else {"datasets": [learn for learn, _ in pairs]}
    given |= SMALL[name] | options
    arguments = [part for key, value in given.items() for part in ("-p", key, json.dumps(value))]
    assert main(["reproduce", name, "--jobs", "1", "--out", str(folder / "out"), *arguments]) == 0
    cells = json.loads((folder / "out" / name / "notebook.ipynb").read_text())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return SimpleNamespace(
        name=name, folder=folder / "out" / name, outputs=outputs, sets=len(pairs)
    )


def test_it_says_what_differs_and_nothing_undefined(run):
    assert "stream" not in {output["output_type"] for output in run.outputs}  # so no warning
    ours = [output for output in run.outputs if output["output_type"] == "display_data"]
    said = "".join(line for output in ours for line in output["data"]["text/plain"])
    said += json.loads((run.folder / "run.json").read_text())["headline"]["why"]
    assert not re.search(r"\bnan\b|<NA>|printed values|Table 15", said, re.IGNORECASE)
    assert ("Not the paper's data" in said) == (run.name != "leaderboard")
    assert ("Size alone is left out" in said) == (run.name not in ("hfdra", "multifilter-mlp"))


def test_every_set_gets_every_number_and_none_is_compared(run):
    cells = pd.read_csv(run.folder / "cells.csv")
    assert cells["printed"].isna().all()
    methods, measures, protocols = PROMISED[run.name]
    promised = cells[
        cells["method"].isin(methods.split()) & cells["measure"].isin(measures.split())
    ]
    values = promised.groupby(["dataset", "method", "measure", "protocol"])["value"]
    assert len(values) == run.sets * len(methods.split()) * len(measures.split()) * protocols
    assert np.isfinite(promised["value"]).all()
    assert set(values.nunique()) == {1}  # BANP prints B and E2 twice


@pytest.mark.parametrize("run", ["multifilter-mlp"], indirect=True)
def test_test_rows_with_no_defect_do_not_count_as_an_f_measure_of_0(run):
    nb = pd.read_csv(run.folder / "cells.csv").query("method == 'NB' and protocol == 'leak-free'")
    nb = nb.pivot(index="dataset", columns="measure", values="value")
    measurable = nb.dropna(subset="roc_area")["f_measure"].fillna(0)
    assert len(measurable) < run.sets
    assert nb.at["all", "mean_f_measure"] == pytest.approx(measurable.mean())


def test_a_claim_that_needs_more_data_is_untestable(run):
    claims = pd.read_csv(run.folder / "claims.csv")
    verdicts = claims.groupby("claim")["verdict"].agg(set)
    assert set(verdicts.index[verdicts == {"untestable"}]) == set(NEED_MORE_DATA.get(run.name, []))
    assert set(claims["evidence"].str.contains("not the paper's experiment")) == {
        run.name != "leaderboard"
    }


def test_names_stay_text(run):
    page = (run.folder / "index.html").read_text()
    assert html.escape("=few $a_b$ <i>") in page
    assert "$a_b$ <i>" not in page and "<b>calls" not in page
    latex = "".join(file.read_text() for file in run.folder.glob("tables/*.tex"))
    assert r"=few \$a\_b\$ \textless{}i\textgreater{}" in latex
    assert not re.search(r"a_b|x_\$|90%| #big|\{x\}|\^2|<|[°†–]", latex)
    for file in run.folder.rglob("*.csv"):
        fields = pd.read_csv(file, header=None, dtype=str).stack().dropna()
        texts = fields[pd.to_numeric(fields, errors="coerce").isna()]
        assert not texts.str.match("[-=+@]").any(), file.name
