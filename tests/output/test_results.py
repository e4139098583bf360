import json
import os
from pathlib import Path

import pytest

from sdpkit import UsageError
from sdpkit._output import results

RUN = {"format": 1, "versions": {"sdpkit": "0"}}


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_new_run_replaces_the_last_and_nothing_else(tmp_path):
    folder = tmp_path / "run"
    results.publish(folder, {"tables/old.csv": b"1", "cells.csv": b"1"}, RUN)
    for mine in (folder / "tables/mine.csv", tmp_path / "outside"):
        mine.write_text("mine")
    run = results.read_run(folder)
    (folder / "run.json").write_text(json.dumps(run | {"files": [*run["files"], "../outside"]}))
    results.publish(folder, {"cells.csv": b"2"}, RUN)
    left = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {"mine.csv", "outside", "cells.csv", "run.json"}


def test_a_write_that_fails_replaces_nothing(tmp_path):
    results.publish(tmp_path, {"cells.csv": b"1"}, RUN)
    with pytest.raises(OSError, match="cells"):
        results.publish(tmp_path, {"cells.csv": b"2", "cells.csv/impossible": b""}, RUN)
    assert (tmp_path / "cells.csv").read_bytes() == b"1"
    assert {path.name for path in tmp_path.iterdir()} == {"cells.csv", "run.json"}


def test_a_users_file_in_the_way_is_refused_and_kept(tmp_path):
    results.publish(tmp_path, {"tables/a.csv": b"1"}, RUN)
    (tmp_path / "tables/b.csv").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=r"b\.csv is not part of"):
        results.publish(tmp_path, {"tables/a.csv": b"2", "tables/b.csv": b"2"}, RUN)
    assert contents(tmp_path) == before


def test_an_edited_file_is_kept_even_if_the_new_run_lacks_it(tmp_path):
    for number in (1, 2):
        assert not results.publish(tmp_path, {"a": b"1\n", "tables/b": b"1"}, RUN)
        (tmp_path / "a").write_bytes(b"1\r\n")  # as git checks it out on Windows
        (tmp_path / "tables/b").write_text(f"edit {number}")
        assert results.publish(tmp_path, {"a": b"2"}, RUN).endswith(f"kept-{number}: tables/b.")
    assert (
        contents(tmp_path).items()
        > {"kept-1/tables/b": b"edit 1", "kept-2/tables/b": b"edit 2"}.items()
    )


def test_a_run_from_before_checksums_is_kept_whole(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(RUN | {"files": ["a"]}))
    (tmp_path / "a").write_text("perhaps edited")
    assert "kept-1" in results.publish(tmp_path, {"a": b"2"}, RUN)
    assert (tmp_path / "kept-1/a").read_text() == "perhaps edited"


@pytest.mark.parametrize("held", ["a", "tables/b.csv", "z", "run.json"])
def test_a_file_that_is_open_in_excel_leaves_the_earlier_run_whole(tmp_path, monkeypatch, held):
    def as_windows(real):
        def call(*paths, **options):
            if tmp_path / held in map(Path, paths):
                raise PermissionError(13, "The file is in use by another process")
            return real(*paths, **options)

        return call

    names = ["a", "tables/b.csv", "z"]
    results.publish(tmp_path, dict.fromkeys(names, b"old"), RUN)
    before = contents(tmp_path)
    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, as_windows(getattr(os, name)))
    with pytest.raises(UsageError, match=f"Cannot replace .*{held}.*Close"):
        results.publish(tmp_path, dict.fromkeys(names, b"new"), RUN)
    assert contents(tmp_path) == before
