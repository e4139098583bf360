"""What a result depends on besides its data and parameters: this code and the libraries."""

import hashlib
import platform
import sys
from importlib import metadata

from sdpkit.files import PACKAGE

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
