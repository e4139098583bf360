"""A notebook's folder of results. Its `run.json` lists the files that belong to the run."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sdpkit._files import is_writable, locked, nearest_existing, write_whole
from sdpkit.errors import UsageError

FORMAT = 1
INCOMING = ".sdpkit-incoming"  # in a folder of results: a run that is on its way in
PAGE_MARK = b'<meta name="generator" content="sdpkit">'
_OUR_NAMES = ["run.json", "cells.csv", "claims.csv", "tables", "figures", "index.html"]


def read_run(folder: Path) -> dict[str, Any] | None:
    """Return a folder's `run.json`, or None if it has none that the kit wrote.

    If a process was killed while it put a finished run in place, that is completed first.
    """
    if _read(folder / INCOMING / "run.json"):
        with locked(folder):
            _settle(folder)
    return _read(folder / "run.json")


def read_runs(out: Path) -> dict[Path, dict[str, Any]]:
    """Do `read_run` for each folder in `out`, and return the runs by folder."""
    return {folder: run for folder in sorted(out.glob("*")) if (run := read_run(folder))}


def check_folder(folder: Path, *more_names: str) -> None:
    """Refuse, before any work, a folder that is not writable or where others' files are at risk."""
    check_writable(folder)
    run = read_run(folder)
    ours = {"tables", "figures", *_files(folder, run)} if run else set()
    for name in [*_OUR_NAMES, *more_names]:
        if name not in ours:
            check_absent(folder / name)


def check_absent(path: Path) -> None:
    if path.exists():
        raise UsageError(
            f"{path} is not part of an sdpkit run and could be overwritten. "
            "Move it, or choose another folder."
        )


def publish(folder: Path, files: Mapping[str, bytes], run: Mapping[str, Any]) -> None:
    """Replace the run in a folder with a finished one. Other files there stay.

    The earlier run is untouched until the new one is whole on disk. From then on the change always
    completes, here or in the next `read_run`, and the folder never holds files of both.
    """
    record = json.dumps({**run, "files": sorted(files)}, indent=1, ensure_ascii=False, default=str)
    incoming = folder / INCOMING
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        _settle(folder)
        try:
            write_whole({incoming / name: content for name, content in files.items()})
            earlier = _files(folder, _read(folder / "run.json"))
            for name in [*files, "run.json"]:
                check_writable((folder / name).resolve().parent)
                if name not in earlier:
                    check_absent(folder / name)
                elif name in files and (folder / name).exists():
                    shutil.copymode(folder / name, incoming / name)
            write_whole({incoming / "run.json": f"{record}\n".encode()})
            _settle(folder)
        finally:
            _settle(folder)  # after an error this clears up, and after Ctrl-C it carries on


def _settle(folder: Path) -> None:
    """Move an incoming run in if it is whole, or else drop it. Any step can be done again."""
    incoming = folder / INCOMING
    if run := _read(incoming / "run.json"):
        outgoing = incoming / "earlier.json"
        if (folder / "run.json").exists():
            (folder / "run.json").replace(outgoing)
        for name in _files(folder, _read(outgoing)):
            if (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
                path.unlink(missing_ok=True)
        outgoing.unlink(missing_ok=True)
        for name in [*run["files"], "run.json"]:
            if (incoming / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(incoming / name, (folder / name).resolve())
    shutil.rmtree(incoming, ignore_errors=True)


def _files(folder: Path, run: Mapping[str, Any] | None) -> list[str]:
    """Return the names of all that a run owns. Its page is made later, so it is not listed."""
    if run is None:
        return []
    page = folder / "index.html"
    has_page = page.is_file() and PAGE_MARK in page.read_bytes()
    return [*run["files"], "run.json", *([page.name] * has_page)]


def _read(path: Path) -> dict[str, Any] | None:
    try:
        run = json.loads(path.read_bytes())
        found = run["format"] if "sdpkit" in run["versions"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if found not in (None, FORMAT):
        raise UsageError(
            f"{path.parent} holds results of format {found}, which needs a newer sdpkit."
        )
    return run if found and "files" in run else None


def check_writable(folder: Path) -> None:
    if not is_writable(folder):
        raise UsageError(
            f"Cannot write to {folder}: {nearest_existing(folder)} is not a writable folder."
        )
