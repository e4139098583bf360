"""A notebook's folder of results. Its `run.json` lists the files that belong to the run."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sdpkit.errors import UsageError
from sdpkit.files import write_whole

FORMAT = 1
_OUR_NAMES = ["run.json", "cells.csv", "claims.csv", "tables", "figures", "index.html"]


def read_run(folder: Path) -> dict[str, Any] | None:
    """Return a folder's `run.json`, or None if it has none that the kit wrote."""
    try:
        run = json.loads((folder / "run.json").read_bytes())
        found = run["format"] if "sdpkit" in run["versions"] else None
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if found not in (None, FORMAT):
        raise UsageError(f"{folder} holds results of format {found}, which needs a newer sdpkit.")
    return run if found else None


def check_folder(folder: Path, *more_names: str) -> None:
    """Refuse, before any work, a folder that is not writable or where others' files are at risk."""
    nearest = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise UsageError(f"Cannot write to {folder}: {nearest} is not a writable folder.")
    run = read_run(folder)
    ours = [*_OUR_NAMES, *run["files"]] if run else []
    taken = [n for n in [*_OUR_NAMES, *more_names] if n not in ours and (folder / n).exists()]
    if taken:
        raise UsageError(
            f"{folder / taken[0]} is not part of an sdpkit run and could be overwritten. "
            "Move it, or choose another folder."
        )


def publish(folder: Path, files: Mapping[str, bytes], run: Mapping[str, Any]) -> None:
    """Replace the run in a folder with a finished one. Other files there stay."""
    earlier = read_run(folder) or {"files": []}
    record = json.dumps({**run, "files": sorted(files)}, indent=1, ensure_ascii=False, default=str)
    contents = {**files, "run.json": f"{record}\n".encode()}
    write_whole({folder / name: content for name, content in contents.items()})
    outdated = set(earlier["files"]) - set(contents)
    if "notebook.ipynb" in outdated:
        outdated.add("index.html")  # the page that was made from it
    for name in outdated:
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
