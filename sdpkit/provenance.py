"""What a result depends on besides its data and parameters: this code and the libraries."""

import hashlib
import platform
import site
import sys
from importlib import metadata
from pathlib import Path

from sdpkit.files import PACKAGE

INSTALLED = [Path(folder) for folder in [*site.getsitepackages(), site.getusersitepackages()]]
LIBRARIES = [
    "imbalanced-learn",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "papermill",
    "scikit-learn",
    "scipy",
    "sdpkit",
    "statsmodels",
]


def versions() -> dict[str, str]:
    """Return the versions that a reader would ask about."""
    return {"python": platform.python_version()} | {n: metadata.version(n) for n in LIBRARIES}


def source_hash() -> str:
    """Return a SHA-256 of the package's Python files as they are on disk now."""
    digest = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.relative_to(PACKAGE).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def environment_hash() -> str:
    """Return a SHA-256 of the interpreter's version and of everything installed in it.

    A package's RECORD lists the checksums of its files, so a rebuild under one version counts.
    """
    records = {
        package.read_text("RECORD") or f"{package.name} {package.version}"
        for package in metadata.distributions()
    }
    return hashlib.sha256(repr([sys.version, *sorted(records)]).encode()).hexdigest()


def _stamps() -> dict[Path, int]:
    libraries = (path for folder in INSTALLED for path in folder.glob("*.dist-info"))
    return {path: path.stat().st_mtime_ns for path in [*PACKAGE.rglob("*.py"), *libraries]}


_AT_IMPORT = _stamps()  # the package imports this module first


def code_is_as_imported() -> bool:
    """Say whether the code on disk is surely the code that runs, here and in any worker.

    Times are compared and not contents, because an edit can be imported and then undone.
    """
    return _stamps() == _AT_IMPORT
