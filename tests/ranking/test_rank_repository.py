import re

import nbformat
import pandas as pd
import papermill
import pytest
from repositories import Repo, code, grown

import sdpkit
from sdpkit import UsageError, cli, rank
from sdpkit._files import kit_folder
from sdpkit.evaluation import measure
from sdpkit.ranking._repository import backtest


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return grown(tmp_path_factory.mktemp("large") / "shop")


@pytest.fixture(scope="module")
def mined(repo):
    return sdpkit.mine(repo.path, n_jobs=None)


@pytest.fixture(scope="module")
def ranking(repo):
    return rank(repo.path, modules=5)


def test_every_source_file_is_listed_with_its_evidence(repo, ranking):
    assert sorted(ranking["module"]) == repo.git("ls-tree", "-r", "--name-only", "main").split()
    assert ranking["score"].is_monotonic_decreasing and ranking["flagged"].sum() == 5
    top, now = ranking.iloc[0], int(repo.git("log", "-1", "--format=%ct"))
    year = repo.git("log", f"--max-age={now - 365 * 86400}", "--format=%an %s", "--", top["module"])
    authors, changes = set(re.findall(r"Author\d", year)), len(year.splitlines())
    assert top["reasons"].startswith(
        f"{year.count('Fix')} fixes in {changes} changes by {len(authors)} authors in the last year"
    )


def test_the_backtest_sets_the_order_beside_simple_ones(ranking, mined):
    auc = {order: each["auc"] for order, each in ranking.attrs["trust"]["measures"].items()}
    assert auc["sdpkit"] > auc["largest first"] + 0.1 and "recent fixes" in auc
    scores = [(t["bugs"] > 0, t["loc"] * t["past_changes_faded"]) for t in mined.tables.values()]
    expected = pd.Series(measure(y, score, y)["auc"] for y, score in scores).mean()
    assert auc["hotspots"] == pytest.approx(expected)


def test_the_backtest_scores_a_snapshot_without_its_own_or_later_labels(mined):
    tables = list(mined.tables.values())[:3]
    flipped = [tables[0], *(table.assign(bugs=1 * (table["bugs"] == 0)) for table in tables[1:])]
    same = [a[1].equals(b[1]) for a, b in zip(backtest(tables), backtest(flipped), strict=True)]
    assert same == [True, True, False]


def test_the_command_needs_no_options_and_admits_a_better_simple_order(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo.path)
    (repo.path / "data.csv").write_text("loc,bug\n1,0\n")  # it is still a repository
    assert cli.main(["rank", "."]) == 0
    text = capsys.readouterr().out
    assert "behind recent fixes. That simple order would serve you as well." in text
    assert "such as: Fix a crash" in text and "Author" not in text


def test_a_young_project_is_ranked_and_told_why_to_be_careful(tmp_path, capsys):
    young = Repo(tmp_path / "young")
    files = {"small.py": code("a", 2), "large.py": code("b", 90), "=odd.py": ""}
    young.commit("Start", files=files)
    assert cli.main(["rank", str(young.path), "--out", str(tmp_path / "list.csv")]) == 0
    assert pd.read_csv(tmp_path / "list.csv")["module"].tolist() == [
        "large.py",
        "small.py",
        "'=odd.py",
    ]
    text = capsys.readouterr().out
    assert "weights learnt from other projects" in text and "too short" in text


def test_a_file_of_fixes_and_other_options_reach_the_miner(repo, tmp_path, capsys):
    listed = repo.git("log", "-3", "--format=%h %s")
    (tmp_path / "fixes.txt").write_text(f"# Our fixes\r\n{listed}\r\n", "utf-8-sig")
    options = ["--fix-commits", str(tmp_path / "fixes.txt"), "--exclude", "app/p0", "--lines", "9%"]
    assert cli.main(["rank", str(repo.path), *options]) == 0
    text = capsys.readouterr().out
    assert re.search("30 source files.*count as fixes: [123]\\.", text, re.DOTALL)
    with pytest.raises(UsageError, match="label is no option for a repository"):
        rank(repo.path, label="bug")


@pytest.mark.slow
@pytest.mark.parametrize("commits", [600, 3])
def test_the_notebook_runs(tmp_path, commits):
    parameters = {"repository": str(grown(tmp_path / "shop", commits).path)}
    out = tmp_path / "out.ipynb"
    papermill.execute_notebook(kit_folder() / "repository.ipynb", out, parameters, cwd=tmp_path)
    shown = str([cell.get("outputs") for cell in nbformat.read(out, 4).cells])
    assert "in the last year" in shown
    assert ("hotspots" in shown) == (commits > 3) and ("too short" in shown) == (commits == 3)
