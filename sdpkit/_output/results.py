"""A notebook's folder of results. Its `run.json` lists the files that belong to the run."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from sdpkit._files import is_writable, locked, nearest_existing, write_whole
from sdpkit.errors import UsageError

FORMAT = 1
INCOMING = ".sdpkit-incoming"  # in a folder of results: a run that is on its way in
SHOWN = "shown.json"  # the tables and figures in order, for a page when there is no notebook
PAGE_MARK = b'<meta name="generator" content="sdpkit">'
# How claims.csv marks our own question, and a verdict on other data or settings.
OURS, OTHER = "Our question: ", "This run is not the paper's experiment. "
HERE = " in this run, which is not the paper's experiment"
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


def check_folder(folder: Path, *more_names: str, notebook: str = "") -> None:
    """Refuse, before any work, a folder that is not writable or where others' files are at risk."""
    check_writable(folder)
    run = read_run(folder)
    if run and notebook and run.get("notebook", notebook) != notebook:
        raise UsageError(f"{folder} holds the results of {run['notebook']}. Choose another folder.")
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


def publish(folder: Path, files: Mapping[str, bytes], run: Mapping[str, Any]) -> str:
    """Replace the run in a folder with a finished one. Say where any edited files were kept.

    The earlier run stays whole if the new one cannot be written, or if a program holds one of its
    files. Otherwise the change always completes, here or in the next `read_run`, and the folder
    never holds files of both. Other files there stay.
    """
    hashes = {name: _hash(content) for name, content in sorted(files.items())}
    record = {**run, "files": sorted(files), "files_sha256": hashes}
    incoming = folder / INCOMING
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        _settle(folder)
        try:
            write_whole({incoming / name: content for name, content in files.items()})
            earlier = _read(folder / "run.json")
            for name in [*files, "run.json"]:
                check_writable((folder / name).resolve().parent)
                if name not in _files(folder, earlier):
                    check_absent(folder / name)
                elif name in files and (folder / name).exists():
                    shutil.copymode(folder / name, incoming / name)
            kept = _keep_edited(folder, earlier, hashes) if earlier else ""
            text = json.dumps(record, indent=1, ensure_ascii=False, default=str)
            write_whole({incoming / "run.json": f"{text}\n".encode()})
            _settle(folder)
        finally:
            _settle(folder)  # after an error this clears up, and after Ctrl-C it carries on
    return kept


def _keep_edited(folder: Path, run: Mapping[str, Any], new: Mapping[str, str]) -> str:
    """Copy aside the files of a run that are neither as it wrote them nor as the new run's."""
    written = run.get("files_sha256", {})
    found = {name: path.read_bytes() for name, path in _inside(folder, run["files"]).items()}
    edited = [n for n in found if _hash(found[n]) not in (written.get(n), new.get(n))]
    if not edited:
        return ""
    kept = next(path for n in count(1) if not (path := folder / f"kept-{n}").exists())
    write_whole({kept / name: found[name] for name in edited})
    if not written:
        return f"The earlier run cannot say which files were edited, so it is kept in {kept}."
    return f"Edited files are kept in {kept}: {', '.join(edited)}."


def _settle(folder: Path) -> None:
    """Move an incoming run in if it is whole, or else drop it. Any step can be done again."""
    incoming = folder / INCOMING
    aside = incoming / ".earlier"  # where the earlier run waits until all of it has moved
    if run := _read(incoming / "run.json"):
        earlier = _read(folder / "run.json") or _read(aside / "run.json")
        for name, path in _inside(folder, reversed(_files(folder, earlier))).items():
            try:
                _move(path, aside / name)
            except OSError as error:
                (incoming / "run.json").unlink()
                _settle(folder)
                raise UsageError(
                    f"Cannot replace {folder / name} ({error.strerror}). Close any program that "
                    "has it open, and run again. The earlier results are unchanged."
                ) from None
        if aside.exists():
            aside.replace(incoming / ".replaced")
    names, source = (run, incoming) if run else (_read(aside / "run.json"), aside)
    for name in _files(source, names):
        if (source / name).exists():
            _move(source / name, (folder / name).resolve())
    shutil.rmtree(incoming, ignore_errors=True)


def _inside(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """Return the named files that exist, less any that a link or a name leads out of the folder."""
    paths = {name: (folder / name).resolve() for name in names}
    return {n: p for n, p in paths.items() if p.is_file() and p.is_relative_to(folder.resolve())}


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.stat().st_dev == target.parent.stat().st_dev:
        source.replace(target)  # where this fails, shutil would leave a copy behind
    else:
        shutil.move(source, target)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends


def _files(folder: Path, run: Mapping[str, Any] | None) -> list[str]:
    """Return the names of all that a run owns, `run.json` last. It does not list its page."""
    if run is None:
        return []
    page = folder / "index.html"
    has_page = page.is_file() and PAGE_MARK in page.read_bytes()
    return [*run["files"], *([page.name] * has_page), "run.json"]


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
