from pathlib import Path

import pytest

from sdpkit.cli import main


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def reproduced(public, tmp_path_factory):
    """Call it with a notebook's name for the folder of its real run, made once for all tests."""

    def folder(name):
        public()
        out = tmp_path_factory.getbasetemp() / "reproduced"
        if not (out / name).exists():
            assert main(["reproduce", name, "--out", str(out)]) == 0
        return out / name

    return folder
