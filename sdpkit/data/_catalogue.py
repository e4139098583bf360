"""The public data sets: their list, and a checked local copy of each."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from sdpkit._files import cache_folder, from_home, write_whole
from sdpkit.errors import FetchError

TIMEOUT = 3, 10  # seconds to connect, and of silence, before a request is made again
BACK_OFF = 0.25  # seconds, which double with each further try
PATIENCE = 60  # seconds that a server may ask us to wait, in all
BUSY = 408, 429, 500, 502, 503, 504  # the answers that are worth another try
WRONG = "not the public file (wrong SHA-256)"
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


def find(name: str) -> str | None:
    """Return the catalogue name meant by `name`, which may end in the file's extension."""
    stem = name if name in _manifest().index else name.rpartition(".")[0]
    return stem if stem in _manifest().index and name in (stem, entry(stem)["file"]) else None


def corpus(name: str) -> list[str]:
    """Return the sets of the corpus `name`, if it is one, by project and oldest first."""
    sets = _manifest()[_manifest().index.str.startswith(f"{name}/")]
    return list(sets.sort_values(["project", "order"]).index)


def entry(name: str) -> pd.Series:
    return _manifest().loc[name]


def fetch(name: str) -> Path:
    """Return the checked path of a public set, in `SDPKIT_DATA` or downloaded on first use."""
    file, sha256, url = entry(name)[["file", "sha256", "url"]]
    source = os.environ.get("SDPKIT_DATA", "")
    is_folder = source and not source.startswith(("http://", "https://"))
    path = (from_home(source) if is_folder else cache_folder() / "datasets") / file
    if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
        return path
    if is_folder:
        fault = f"in {source} is {WRONG}" if path.is_file() else f"is not in {source}"
        raise FetchError(f"{file} {fault}. {WAYS_OUT}")
    url = f"{source.rstrip('/')}/{file}" if source else url
    try:
        if hashlib.sha256(content := _download(url)).hexdigest() != sha256:
            raise OSError(f"what arrived is {WRONG}")
        write_whole({path: content})
    except (OSError, FetchError) as error:
        raise FetchError(f"Cannot get {file} from {url}: {error}. {WAYS_OUT}") from error
    return path


def _download(url: str) -> bytes:
    import requests
    from urllib3 import Retry

    class Patient(Retry):
        def get_retry_after(self, response: Any) -> float | None:
            if (wait := super().get_retry_after(response)) and wait * len(self.history) > PATIENCE:
                raise FetchError(f"the server asks for a wait of {wait:.0f} seconds")
            return wait

    busy: dict[str, Any] = {"status_forcelist": BUSY, "raise_on_status": False}
    retry = Patient(total=4, connect=1, read=1, other=0, backoff_factor=BACK_OFF, **busy)
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        for _ in range(2):  # Retry does not cover the body
            try:
                response = session.get(url, timeout=TIMEOUT, stream=True)
            except requests.exceptions.SSLError:
                raise OSError("the secure connection failed") from None
            except requests.RequestException:
                raise OSError("the server did not answer") from None
            with response, suppress(requests.RequestException):
                if not response.ok:
                    raise OSError(f"the server answered {response.status_code}")
                return response.content
    raise OSError("the transfer was cut short")
