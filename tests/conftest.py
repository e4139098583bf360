import os
from pathlib import Path

import pandas as pd
import pytest

from sdpkit._files import cache_folder
from sdpkit.data import catalogue

# Noted before any test redirects the two variables.
PUBLIC = Path(os.environ.get("SDPKIT_DATA") or cache_folder() / "datasets").expanduser().absolute()


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Keep tests off the network and out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SDPKIT_DATA", str(tmp_path_factory.mktemp("no-data")))
        patch.setenv("SDPKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SDPKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def public(monkeypatch):
    """Call it with the catalogue's files that a test needs; it skips if one is not at hand."""

    def need(*files):
        for file in files or catalogue()["file"]:
            if not (PUBLIC / file).exists():
                pytest.skip("needs the public data: set SDPKIT_DATA or run `sdpkit data --fetch`")
        monkeypatch.setenv("SDPKIT_DATA", str(PUBLIC))

    return need


@pytest.fixture(scope="session")
def reference():
    return lambda name: pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv")
