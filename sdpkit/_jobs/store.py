"""The cache's files. Each holds a group of entries, and is only ever appended to.

An entry starts with its group's name, which is a hash and so occurs nowhere else, and then has a
checksum. What a kill, a full disk or a second writer tears costs that entry and no other.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from sdpkit._files import cache_folder

_SIZE = hashlib.sha256().digest_size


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


def _path(group: bytes) -> Path:
    return cache_folder().joinpath("results", group.hex()[:2], group.hex())
