"""`sdpkit report` on result folders that their owner has worked in."""

import fcntl
import json
import os
import shutil
from pathlib import Path

import pytest

from sdpkit import UsageError
from sdpkit._output import pages as site
from sdpkit._output import results
from sdpkit.cli import main


@pytest.fixture
def folder(tmp_path):
    stored = Path(__file__).parents[2] / "figures/banp"
    return shutil.copytree(stored, tmp_path / "banp", ignore=shutil.ignore_patterns("*.html"))


@pytest.mark.parametrize(
    ("name", "edit", "named"),
    [
        ("claims.csv", lambda text: text.replace(b",", b";"), "banp/claims.csv"),
        ("claims.csv", lambda text: text + b"caf\xe9", "banp/claims.csv"),
        ("claims.csv", lambda text: text.splitlines()[0], "banp"),
        ("claims.csv", lambda text: text.replace(b"verdict", b"mine", 1), "banp"),
        ("notebook.ipynb", lambda text: text[:100], "banp/notebook.ipynb"),
        ("notebook.ipynb", lambda text: b"[]", "banp/notebook.ipynb"),
        ("run.json", lambda text: text.replace(b'"notice"', b'"mine"'), "banp"),
    ],
)
def test_a_damaged_run_is_named_in_one_message(folder, capfd, name, edit, named):
    (folder / name).write_bytes(edit((folder / name).read_bytes()))
    assert main(["report", str(folder.parent)]) == 1
    (message,) = capfd.readouterr().err.splitlines()
    assert message.startswith(f"sdpkit: {folder.parent / named} is damaged")


def test_claims_that_a_spreadsheet_saved_give_the_same_index(folder):
    index, claims = site.build(folder.parent).read_bytes(), folder / "claims.csv"
    claims.write_text(claims.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert site.build(folder.parent).read_bytes() == index


def test_a_users_own_page_in_a_runs_folder_stays(folder):
    (page := folder / "index.html").write_text("mine")
    with pytest.raises(UsageError, match="not an sdpkit report"):
        site.build(folder.parent)
    with pytest.raises(UsageError, match=r"index\.html is not part of"):
        results.check_folder(folder)
    results.publish(folder, {}, results.read_run(folder))
    assert page.read_text() == "mine"


def test_the_page_of_a_notebook_that_papermill_saved_goes_with_its_run(folder):
    run = results.read_run(folder)
    run["files"].remove("notebook.ipynb")
    (folder / "run.json").write_text(json.dumps(run))
    site.build(folder.parent)
    results.check_folder(folder)
    results.publish(folder, {}, run)
    assert {p.name for p in folder.iterdir() if p.is_file()} == {"notebook.ipynb", "run.json"}


def test_two_commands_take_turns_from_reading_the_runs_to_writing_the_pages(folder, monkeypatch):
    def when_locked(function):
        def call(argument):
            with pytest.raises(BlockingIOError):
                fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return function(argument)

        return call

    other = os.open(folder.parent, os.O_RDONLY)
    for name in ("read_runs", "write_whole"):
        monkeypatch.setattr(site, name, when_locked(getattr(site, name)))
    assert site.build(folder.parent).exists()
    os.close(other)
