"""The notebooks, run for real: by the command, by plain papermill, and in JupyterLab."""

import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pandas as pd
import pytest
import requests
from IPython.core.interactiveshell import InteractiveShell
from jupyter_client import BlockingKernelClient
from matplotlib.figure import Figure

from sdpkit._files import notebooks
from sdpkit._settings import parameters
from sdpkit.cli import main
from sdpkit.methods import method

ROOT = Path(__file__).parents[2]
WITH_REPORT = [
    name for name, path in notebooks().items() if "output_dir" in parameters.declared(path)
]
SMALL = {"banp": "seeds = 3", "semi-supervised": "draws = 2", "replication": "repeats = 1"}
each_notebook = pytest.mark.parametrize("name", WITH_REPORT)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    assert main(["reproduce", *WITH_REPORT, "--demo", "--out", str(out)]) == 0
    return out


@each_notebook
def test_a_source_notebook_is_clean(name):
    notebook = nbformat.read(notebooks()[name], as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    declared = set(parameters.declared(notebooks()[name]))
    assert {"seed", "demo", "n_jobs", "cache", "output_dir"} <= declared
    lines = [
        len(c.source.splitlines()) for c in code_cells(name) if c.id not in ("parameters", "setup")
    ]
    assert statistics.median(lines) <= 8 and max(lines) <= 15


@each_notebook
def test_a_demo_says_so_and_compares_nothing(demo, name):
    for page in (demo / "index.html", demo / name / "index.html"):
        assert "synthetic data" in page.read_text().partition("<body")[2].partition("<h1")[0]
    cells = pd.read_csv(demo / name / "cells.csv")
    assert list(cells) == ["table", "dataset", "method", "measure", "protocol", "printed", "value"]
    assert cells["printed"].isna().all()
    claims = pd.read_csv(demo / name / "claims.csv")
    assert list(claims) == ["claim", "statement", "protocol", "verdict", "evidence"]
    assert set(claims["verdict"]) == {"untestable"}


@each_notebook
def test_an_executed_notebook_has_no_warnings_or_local_paths(demo, name):
    text = (demo / name / "notebook.ipynb").read_text()
    for unwanted in ['"stderr"', str(demo.parent), str(ROOT), sys.prefix, "/sdpkit-"]:
        assert unwanted not in text


def test_pages_are_offline_and_their_links_work(demo):
    for page in demo.rglob("index.html"):
        text = page.read_text()
        assert not re.search(r"<script|url\(|@import", text)
        for target in re.findall(r' (?:href|src)="(?!data:)([^"]+)"', text):
            file, _, anchor = target.partition("#")
            linked = page.parent / unquote(file) if file else page
            assert linked.exists(), target
            assert not anchor or f'id="{anchor}"' in linked.read_text(), target
        assert not re.search(r"[Rr]un all cells|google\.colab", text)


def test_the_contents_list_every_section(demo):
    page = (demo / "hfdra/index.html").read_text()
    contents = page.partition('<nav id="contents">')[2].partition("</nav>")[0]
    assert contents.count("<li>") == page.count("<h2") > 10


def test_report_rebuilds_the_same_pages(demo):
    pages = {page: page.read_bytes() for page in demo.rglob("index.html")}
    for page in pages:
        page.unlink()
    assert main(["report", str(demo)]) == 0
    assert pages == {page: page.read_bytes() for page in demo.rglob("index.html")}


def code_cells(name):
    return [
        c for c in nbformat.read(notebooks()[name], as_version=4).cells if c.cell_type == "code"
    ]


@each_notebook
def test_any_cell_can_be_run_twice_and_any_section_again(name, tmp_path, monkeypatch):
    def run(cells):
        for cell in (cell for cell in cells if cell.cell_type == "code"):
            shell.run_cell(cell.source).raise_error()
            if cell.id == "parameters":
                shell.run_cell(f"demo, n_jobs, output_dir = True, 1, 'out'; {SMALL.get(name, '')}")
        return {path: path.read_bytes() for path in Path("out").rglob("*.csv")}

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)  # most of a rerun's time
    cells, shell = nbformat.read(notebooks()[name], as_version=4).cells, InteractiveShell.instance()
    try:
        expected = run(cells)
        assert len(expected) > 3
        assert run([cell for cell in cells for _ in range(2)]) == expected
        for at in reversed(range(len(cells))):
            if cells[at].cell_type == "markdown" and re.search(r"(?m)^## ", cells[at].source):
                assert run(cells[at:]) == expected, cells[at].id
    finally:
        InteractiveShell.clear_instance()


def test_the_methods_that_compare_knows_are_those_of_the_notebooks():
    def defined(name, cell):
        wanted = (c.source for c in code_cells(name) if c.id in ("parameters", "setup", cell))
        exec("\n".join(wanted), variables := {})
        return variables

    def same(step, other):
        seedless = (
            {k: v for k, v in e.get_params().items() if "random_state" not in k}
            for e in (step, other)
        )
        return type(step) is type(other) and next(seedless) == next(seedless)

    for arm, pipeline in defined("banp", "arms")["arms"].items():
        assert same(pipeline["select"], method(f"BANP {arm}")["select"])
    for name, learner in defined("semi-supervised", "learners")["learners"].items():
        assert same(learner, method(name.replace("SVM", "transductive SVM"))[-1])
    network = defined("multifilter-mlp", "framework")["framework"]["MLP-FS-ROS"]
    assert all(map(same, network[1:], method("MLP-FS-ROS")[1:]))


def test_on_colab_the_first_cell_installs_the_kit_and_elsewhere_does_nothing(monkeypatch):
    (source,) = {code_cells(name)[0].source for name in WITH_REPORT}
    commands = []
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command))
    exec(source, {})
    assert not commands
    monkeypatch.setitem(sys.modules, "google.colab", object())
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(SystemExit, match="Restart"):
        exec(source, {"input": lambda _: "file:///kit"})
    assert commands == [[sys.executable, "-m", "pip", "install", "git+file:///kit"]]


def test_plain_papermill_takes_parameters_as_text(tmp_path):
    pair = "synthetic/alder-1,synthetic/alder-2"
    given = {"pairs": pair, "seeds": "1", "cache": "false", "n_jobs": "1"}
    options = [part for item in given.items() for part in ("-p", *item)]
    command = [sys.executable, "-m", "papermill", notebooks()["banp"], "out.ipynb", *options]
    subprocess.run(command, cwd=tmp_path, check=True)
    folder = tmp_path / "results/interactive/banp"
    cells = pd.read_csv(folder / "cells.csv").query("table == 'table3'")
    assert set(cells["dataset"]) == {"alder"} and cells["value"].notna().all()
    assert json.loads((folder / "run.json").read_text())["parameters"]["cache"] is False
    assert main(["report", str(tmp_path / "results")]) == 0
    assert "Table 3. AUC of BANP" in (folder / "index.html").read_text()


@pytest.fixture
def lab(tmp_path):
    """A session with a JupyterLab server on loopback, serving copies of the notebooks."""
    assert main(["init", str(tmp_path)]) == 0
    home = tmp_path / "jupyter"
    environment = os.environ | {
        f"JUPYTER_{kind}_DIR": str(home) for kind in ("RUNTIME", "CONFIG", "DATA")
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--port=0", "--LabApp.extension_manager=readonly"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            deadline = time.monotonic() + 120
            while not list(home.glob("jpserver-*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            about = json.loads(next(home.glob("jpserver-*.json")).read_text())
            with requests.Session() as session:
                session.trust_env, session.url = False, about["url"]
                session.headers["Authorization"] = f"token {about['token']}"
                yield session
        finally:
            server.terminate()


def test_a_notebook_runs_top_to_bottom_in_jupyterlab(lab, tmp_path, name="leaderboard"):
    assert "JupyterLab" in lab.get(f"{lab.url}lab").text
    notebook = lab.get(f"{lab.url}api/contents/{name}.ipynb").json()["content"]
    kernel = lab.post(f"{lab.url}api/kernels", json=notebook["metadata"]["kernelspec"]).json()
    client = BlockingKernelClient(
        connection_file=str(tmp_path / f"jupyter/kernel-{kernel['id']}.json")
    )
    client.load_connection_file()
    client.start_channels()
    client.wait_for_ready(120)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            source = cell["source"].replace("demo = False", "demo = True")
            reply = client.execute(source, reply=True, timeout=600)["content"]
            assert reply["status"] == "ok", reply
    client.stop_channels()
    assert json.loads((tmp_path / "results/interactive" / name / "run.json").read_text())[
        "synthetic"
    ]
