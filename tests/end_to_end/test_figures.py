"""The committed run in figures/: it opens, it is today's, and its pages work in a browser."""

import json
import re
import shutil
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
each_notebook = pytest.mark.parametrize("name", notebooks())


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


def test_the_readme_has_the_committed_headlines():
    rows = (ROOT / "README.md").read_text().splitlines()
    for name in notebooks().keys() - {"leaderboard"}:
        headline = json.loads((FIGURES / name / "run.json").read_text())["headline"]
        (row,) = (row for row in rows if row.startswith("| [") and f"figures/{name}/" in row)
        ours = headline["values"]
        expected = [headline["printed"] or "none", ours["as published"]]
        assert f"| {' | '.join([*expected, ours.get('leak-free', 'the same run')])} |" in row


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


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("name", ["", *notebooks()])
def test_a_page_works_offline_in_a_browser(browser, site, name, width):
    requests = []
    with browser.new_page(viewport={"width": width, "height": 900}, offline=True) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto((site / name / "index.html").as_uri())
        images = page.evaluate("[...document.images].map(i => [i.src, i.naturalWidth, i.alt])")
        assert images and all(pixels and alt for _, pixels, alt in images)
        ids = set(page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)"))
        for link in map(urlsplit, page.evaluate("[...document.links].map(a => a.href)")):
            assert link.scheme == "file" and Path(unquote(link.path)).is_file(), link
            assert not link.fragment or {link.fragment, unquote(link.fragment)} & ids
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if not name and width == 1280:  # the table and its picture are the first screen
            picture = page.locator("img").first.bounding_box()
            assert picture["y"] + picture["height"] <= 900
    assert {urlsplit(url).scheme for url in requests} == {"file"}
