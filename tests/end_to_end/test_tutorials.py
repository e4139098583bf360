"""The three tutorials, followed word for word."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from sdpkit.cli import main

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.DOTALL)


def test_changing_one_thing_in_a_notebook(monkeypatch, capfd):
    def metrics_kept():
        assert main(shlex.split(rerun)[1:]) == 0
        page = Path("results/demo/multifilter-mlp/index.html").read_text()
        return int(re.search(r"Figure 2\. The (\d+) of", page)[1])

    start, rerun = blocks("tutorial-notebook", "sh")
    copy, enter = map(shlex.split, start.splitlines())
    assert main(copy[1:]) == 0
    monkeypatch.chdir(enter[1])
    before, notebook = metrics_kept(), Path("multifilter-mlp.ipynb")
    notebook.write_text(
        notebook.read_text().replace(*map(str.strip, blocks("tutorial-notebook", "python")))
    )
    assert metrics_kept() < before
    assert "running multifilter-mlp.ipynb" in capfd.readouterr().out


def test_reproducing_a_paper_of_ones_own(public, capfd):
    public("jureczko/ant-1.3.csv", "jureczko/log4j-1.0.csv")
    start, run = (shlex.split(command)[1:] for command in blocks("tutorial-paper", "sh"))
    assert main(start) == main(run) == 0
    printed, keys = Path("published/smote-forest.csv"), ["table", "dataset", "method", "measure"]
    cells = pd.read_csv("results/smote-forest/cells.csv")
    assert set(cells.set_index(keys).index) == set(pd.read_csv(printed, index_col=keys).index)
    code = [c.source for c in nbformat.read("smote-forest.ipynb", 4).cells if c.cell_type == "code"]
    assert sum(bool(line) for cell in code for line in cell.splitlines()) < 40

    printed.write_text(blocks("tutorial-paper", "csv")[0])
    assert main(run) == 0
    assert "Of 1, we match" in Path("results/index.html").read_text()
    assert set(pd.read_csv("results/smote-forest/cells.csv")["printed"].dropna()) == {0.95}
    verdicts = pd.read_csv("results/smote-forest/claims.csv", index_col="protocol")["verdict"]
    assert list(verdicts.index) == ["as published", "leak-free"] and "untestable" not in set(
        verdicts
    )

    printed.write_text(printed.read_text().replace("forest,auc,0.95", "forrest,auc,0.95"))
    assert main(run) == 1
    assert re.search(r"Line 2 of .*Did you mean 'forest'", capfd.readouterr().err)


def test_a_study_in_another_folder_finds_its_printed_numbers(public, monkeypatch):
    public("jureczko/ant-1.3.csv", "jureczko/log4j-1.0.csv")
    assert main(["new", "mine"]) == 0
    Path("published/mine.csv").write_text(blocks("tutorial-paper", "csv")[0])
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert main(["reproduce", "../mine.ipynb"]) == 0
    assert pd.read_csv("results/mine/cells.csv")["printed"].count() == 2


def test_from_an_estimator_to_a_journals_tables():
    (code,) = blocks("compare", "python")
    assert len(code.splitlines()) <= 10
    on_demo_data = code.replace('"smartshark"', "sdpkit.data.DEMO_PAIRS")
    said = subprocess.check_output([sys.executable, "-c", on_demo_data], text=True)
    assert said.startswith("On 6 projects") and len(said.splitlines()) == 1
    assert {"means", "means_new", "groups", "tests"} <= {
        p.stem for p in Path("study").glob("tables/*.tex")
    }
