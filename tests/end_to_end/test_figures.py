"""The committed run in figures/: it opens, it is today's, and its pages work in a browser."""

import html
import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from sdpkit._files import notebooks
from sdpkit.cli import main

ROOT = Path(__file__).parents[2]
FIGURES = ROOT / "figures"
COMMITTED = sorted(notebooks().keys() - {"repository"})
each_notebook = pytest.mark.parametrize("name", COMMITTED)
CLIPPED = (
    "[...document.querySelectorAll('.scroll, .prose')].some(e => e.scrollWidth > e.clientWidth + 1)"
)
ROW_NAMES_STAY = """[...document.querySelectorAll('.scroll > table')].every(table => {
    table.parentNode.scrollLeft = 9999;
    return table.querySelector('tbody th').getBoundingClientRect().left >= 0;
})"""


@each_notebook
def test_no_committed_number_has_drifted(name, reproduced):
    """The tolerances leave room for another processor's rounding to tip a few folds."""
    keys = ["table", "dataset", "method", "measure", "protocol"]
    folders = reproduced(name), FIGURES / name
    new, old = (pd.read_csv(each / "cells.csv", index_col=keys)["value"] for each in folders)
    assert new.index.equals(old.index)
    assert np.isclose(new, old, rtol=0, atol=1e-6, equal_nan=True).mean() >= 0.98
    means = (each.groupby(["method", "measure", "protocol"]).mean() for each in (new, old))
    np.testing.assert_allclose(*means, rtol=0.005, atol=0.005)
    new, old = (pd.read_csv(each / "claims.csv").drop(columns="evidence") for each in folders)
    pd.testing.assert_frame_equal(new, old)


@each_notebook
def test_the_committed_notebook_is_todays_and_clean(name):
    executed = FIGURES / name / "notebook.ipynb"
    ran, source = (nbformat.read(path, 4).cells for path in (executed, notebooks()[name]))
    assert [c.source for c in ran if c.id != "injected-parameters"] == [c.source for c in source]
    assert not re.search(r'"stderr"|[ "\']/(tmp|home|root|work)/', executed.read_text())
    assert not json.loads((FIGURES / name / "run.json").read_text())["notice"]


def test_the_committed_run_is_small():
    assert sum(path.stat().st_size for path in FIGURES.rglob("*.*")) < 25e6


def test_the_readme_has_the_committed_results():
    script = runpy.run_path(ROOT / "docs/update_readme.py")
    assert script["BLOCK"].search((ROOT / "README.md").read_text("utf-8"))[0] == script["results"]()


def test_every_latex_table_compiles_in_a_document_and_one_alone(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex on the PATH")
    tables = sorted(FIGURES.glob("*/tables/*.tex"))
    body = "".join(f"\\input{{{path}}}\\clearpage\n" for path in tables)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{start}\n{body}\\end{{document}}")
    for source, pages in {"all.tex": len(tables), tables[0]: 1}.items():
        log = subprocess.check_output(
            ["pdflatex", "-halt-on-error", source], cwd=tmp_path, stdin=subprocess.DEVNULL
        )
        assert f".pdf ({pages} page".encode() in log and b"Float too large" not in log


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("site") / "figures"
    shutil.copytree(FIGURES, out, ignore=shutil.ignore_patterns("*.html", "*.svg"))
    assert main(["report", str(out)]) == 0
    return out


def test_the_committed_picture_is_that_of_the_run(site):
    assert (site / "headline.svg").read_text() == (FIGURES / "headline.svg").read_text()


def test_a_users_picture_that_names_the_kit_is_not_overwritten(tmp_path):
    shutil.copytree(FIGURES / "banp", tmp_path / "banp")
    mine = "<svg><text>Made from sdpkit's results</text></svg>"
    (tmp_path / "headline.svg").write_text(mine)
    assert main(["report", str(tmp_path)]) == 1
    assert (tmp_path / "headline.svg").read_text() == mine


def test_the_first_releases_results_still_open(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stored/results-1.zip", tmp_path)
    assert main(["report", str(tmp_path)]) == 0
    assert "56 of 56 printed values" in (tmp_path / "banp/index.html").read_text()
    assert "0.6543" in (tmp_path / "index.html").read_text()


def test_the_last_releases_results_still_open_beside_todays(tmp_path):
    shutil.unpack_archive(ROOT / "tests/stored/results-1-later.zip", tmp_path)
    shutil.copytree(FIGURES / "banp", tmp_path / "banp")
    assert main(["report", str(tmp_path)]) == 0
    assert {"0.815", "0.820", "0.776"} <= set(
        re.findall(r"0\.\d+", (tmp_path / "index.html").read_text())
    )
    for name in "dsf-ga", "leaderboard":
        page = (tmp_path / name / "index.html").read_text()
        files = (tmp_path / name).glob("*/*.*")
        assert all(f"{file.parent.name}/{file.name}" in page for file in files)
        assert all(
            html.escape(e) in page.replace("&#39;", "&#x27;")
            for e in pd.read_csv(tmp_path / name / "claims.csv")["evidence"]
        )


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("width", [1280, 720, 390])
@pytest.mark.parametrize("name", ["", *COMMITTED])
def test_a_page_works_offline_in_a_browser(browser, site, name, width):
    requests = []
    with browser.new_page(viewport={"width": width, "height": 900}, offline=True) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto((site / name / "index.html").as_uri())
        images = page.evaluate("[...document.images].map(i => [i.naturalWidth, i.alt, i.width])")
        assert images and all(pixels and alt and shown > 450 for pixels, alt, shown in images)
        links = {
            Path(unquote(urlsplit(a).path))
            for a in page.evaluate("[...document.links].map(a => a.href)")
        }
        assert (
            all(map(Path.is_file, links)) and {site / n / "index.html" for n in COMMITTED} <= links
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(ROW_NAMES_STAY)
        if width == 1280:
            assert not page.evaluate(CLIPPED)
    assert {urlsplit(url).scheme for url in requests} == {"file"}


@pytest.mark.parametrize("name", COMMITTED)
def test_no_column_is_lost_in_print(browser, site, name):
    with browser.new_page(viewport={"width": 718, "height": 1000}) as page:  # A4, less 1 cm margins
        page.emulate_media(media="print")
        page.goto((site / name / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 718


@pytest.mark.parametrize("file", ["tables/table1.tex", "tables/table1.csv", "notebook.ipynb"])
def test_a_download_downloads(browser, site, file):
    with browser.new_page() as page:
        page.goto((site / "banp/index.html").as_uri())
        with page.expect_download() as download:
            page.click(f'a[href="{file}"]')
        assert download.value.suggested_filename == Path(file).name
        assert download.value.path().read_bytes() == (site / "banp" / file).read_bytes()
