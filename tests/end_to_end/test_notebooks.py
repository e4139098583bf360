"""The notebooks, run for real: by the command, by plain papermill, and in JupyterLab."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import requests
from jupyter_client import BlockingKernelClient

from sdpkit._files import notebooks
from sdpkit._settings import parameters
from sdpkit.cli import main

ROOT = Path(__file__).parents[2]
each_notebook = pytest.mark.parametrize("name", notebooks())


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    assert main(["reproduce", "--demo", "--out", str(out)]) == 0
    return out


@each_notebook
def test_a_source_notebook_is_clean(name):
    notebook = nbformat.read(notebooks()[name], as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    declared = set(parameters.declared(notebooks()[name]))
    assert {"seed", "demo", "n_jobs", "cache", "output_dir"} <= declared <= set(parameters.RULES)


@each_notebook
def test_a_demo_says_so_and_compares_nothing(demo, name):
    for page in (demo / "index.html", demo / name / "index.html"):
        assert "synthetic data" in page.read_text().partition("<body>")[2].partition("<h1")[0]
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
        for target in re.findall(r'(?:href|src)="(?!data:)([^"]+)"', text):
            found = (
                f'id="{target[1:]}"' in text
                if target[0] == "#"
                else (page.parent / target).exists()
            )
            assert found, target


def test_report_rebuilds_the_same_pages(demo):
    pages = {page: page.read_bytes() for page in demo.rglob("index.html")}
    for page in pages:
        page.unlink()
    assert main(["report", str(demo)]) == 0
    assert pages == {page: page.read_bytes() for page in demo.rglob("index.html")}


def test_banp_reproduces_the_paper(reproduced):
    folder = reproduced("banp")
    files = {f"tables/table{n}.{kind}" for n in range(1, 7) for kind in ("csv", "tex")}
    files |= {f"figures/figure{n}.{kind}" for n in range(1, 6) for kind in ("png", "pdf")}
    assert files <= set(json.loads((folder / "run.json").read_text())["files"])

    cells = pd.read_csv(folder / "cells.csv")
    compared = cells.dropna(subset="printed").eval("error = abs(value - printed)")
    assert len(compared) == len(pd.read_csv(ROOT / "sdpkit/published/banp.csv"))
    fixed = compared[compared["method"].isin(["C1", "C2", "A1", "A2", "L"])]
    assert (fixed.query("table == 'table3'")["error"] <= 0.005).sum() == 70
    assert fixed.query("measure in ['mean_auc', 'sd_auc']")["error"].max() <= 0.0001
    assert compared[compared["table"].str.startswith("figure")]["error"].max() < 0.00501
    errors = compared.groupby("table")["error"]
    assert errors.max()["table1"] < 0.0501
    assert errors.mean()["table2"] <= 0.008
    assert errors.mean()["table6"] <= 10
    assert compared.query("table == 'table4' and measure == 'mean_auc'")["error"].max() <= 0.006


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


@each_notebook
def test_a_notebook_runs_top_to_bottom_in_jupyterlab(lab, tmp_path, name):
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
