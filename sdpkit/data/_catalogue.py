"""The public data sets: their list, and a checked local copy of each."""

import hashlib
import logging
import os
import warnings
from functools import cache
from pathlib import Path

import pandas as pd

from sdpkit._files import cache_folder, from_home
from sdpkit.errors import FetchError

TIMEOUT = 5  # seconds of silence before a download is given up
WAYS_OUT = (
    "Set SDPKIT_DATA to a folder or mirror that holds the file, "
    "or use --demo to run on synthetic data."
)


@cache
def _manifest() -> pd.DataFrame:
    manifest = pd.read_csv(Path(__file__).with_name("manifest.csv"), dtype={"order": "Int64"})
    return manifest.set_index(manifest["file"].str.rsplit(".", n=1).str[0].rename("name"))


def catalogue() -> pd.DataFrame:
    """Return the public sets by name, with their counts, SHA-256 and pinned URL.

    `order` numbers the releases of a `project` within one corpus, from 1 for the oldest. It is
    missing for Jureczko's six prop sets, which are not releases of one program.
    """
    return _manifest().copy()


@cache
def _names() -> dict[str, str]:
    return {
        key: str(name) for name, file in _manifest()["file"].items() for key in (str(name), file)
    }


def find(name: str) -> str | None:
    """Return the catalogue name meant by `name`, which may end in the file's extension."""
    return _names().get(name)


def corpus(name: str) -> list[str]:
    """Return the sets of the corpus `name`, if it is one, by project and oldest first."""
    sets = _manifest()[_manifest().index.str.startswith(f"{name}/")]
    return list(sets.sort_values(["project", "order"]).index)


def entry(name: str) -> pd.Series:
    return _manifest().loc[name]


def fetch(name: str) -> Path:
    """Return the path of a public set whose SHA-256 is right, downloading it on first use.

    `SDPKIT_DATA` replaces the pinned URLs with a mirror's URL, or a folder that is only read.
    """
    file, sha256, url = _manifest().loc[name, ["file", "sha256", "url"]]
    source = os.environ.get("SDPKIT_DATA", "")
    if source.startswith(("http://", "https://")):
        return _download(file, sha256, f"{source.rstrip('/')}/{file}")
    if not source:
        return _download(file, sha256, url)
    path = from_home(source) / file
    if not path.is_file():
        raise FetchError(f"{file} is not in {source}. {WAYS_OUT}")
    if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise FetchError(f"{file} in {source} is not the public file (wrong SHA-256). {WAYS_OUT}")
    return path


def _download(file: str, sha256: str, url: str) -> Path:
    with warnings.catch_warnings(action="ignore"):  # in a notebook it asks for unused widgets
        import pooch

    target = cache_folder() / "datasets" / file
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(
            url,
            f"sha256:{sha256}",
            fname=target.name,
            path=target.parent,
            downloader=pooch.HTTPDownloader(timeout=TIMEOUT),
        )
    except (OSError, ValueError) as error:
        raise FetchError(f"Cannot get {file} from {url}: {_cause(error)}. {WAYS_OUT}") from error
    return target


def _cause(error: Exception) -> str:
    from requests import exceptions

    match error:
        case exceptions.HTTPError() if error.response is not None:
            return f"the server answered {error.response.status_code}"
        case exceptions.ChunkedEncodingError():
            return "the transfer was cut short"
        case exceptions.SSLError():
            return "the secure connection failed"
        case exceptions.ConnectionError() | exceptions.Timeout():
            return "the server did not answer"
        case OSError():
            return str(error)
    return "what arrived is not the public file (wrong SHA-256)"
