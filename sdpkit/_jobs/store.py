"""The cache's files. Each holds a group of entries, and is only ever appended to.

An entry starts with its group's name, which is a hash and so occurs nowhere else, and then has a
checksum. What a kill, a full disk or a second writer tears costs that entry and no other.
"""

import hashlib
import shutil
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from sdpkit._files import cache_folder, write_whole

_SIZE = hashlib.sha256().digest_size
_WRITTEN = hashlib.sha256(b"the lists and tables that were written").digest()


def digest(content: bytes) -> bytes:
    """Return a hash that can name a group or an entry."""
    return hashlib.sha256(content).digest()


def read(group: bytes) -> dict[bytes, bytes]:
    """Return a group's undamaged entries by name."""
    try:
        entries = _path(group).read_bytes().split(group)
    except OSError:
        return {}
    whole = (entry[_SIZE:] for entry in entries if digest(entry[_SIZE:]) == entry[:_SIZE])
    return {entry[:_SIZE]: entry[_SIZE:] for entry in whole}


def add(group: bytes, entries: Mapping[bytes, bytes]) -> None:
    path = _path(group)
    path.parent.mkdir(parents=True, exist_ok=True)
    bodies = [name + content for name, content in entries.items()]
    with path.open("ab") as file:
        file.write(b"".join(group + digest(body) + body for body in bodies))


def keep_if_edited(path: Path, apart: bool = False) -> list[str]:
    """Copy a file that is not as the kit wrote it: `apart`, lest it pass for a release."""
    if not (path.is_file() and path.stat().st_size) or digest(path.read_bytes()) in read(_WRITTEN):
        return []
    form = "edited-{n}/{0.name}" if apart else "{0.stem}.edited-{n}{0.suffix}"
    kept = next(p for n in count(1) if not (p := path.parent / form.format(path, n=n)).exists())
    kept.parent.mkdir(exist_ok=True)
    return [f"{path} may have been edited, and is kept as {shutil.copy2(path, kept)}"]


def write_keeping_edits(files: dict[Path, bytes], apart: bool = False) -> list[str]:
    """Write files and note their hashes. Say where any edited ones were kept."""
    with suppress(OSError):  # with no record, the next run keeps a copy
        add(_WRITTEN, dict.fromkeys(map(digest, files.values()), b""))
    notes = [note for path in files for note in keep_if_edited(path, apart)]
    write_whole(files)
    return notes


def _path(group: bytes) -> Path:
    return cache_folder().joinpath("results", group.hex()[:2], group.hex())
