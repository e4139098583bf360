"""What a result depends on besides its data and parameters: this code and the libraries."""

import hashlib
import platform
import site
import sys
from collections.abc import Container
from functools import cache
from importlib import metadata
from pathlib import Path

from sdpkit._files import PACKAGE

INSTALLED = [Path(folder) for folder in [*site.getsitepackages(), site.getusersitepackages()]]
# These parts of the package cannot change a fold's result, and no other part imports them.
PRESENTATION = {"__main__", "_output", "cli", "report", "study"}
NUMERICAL = ["imbalanced-learn", "numba", "numpy", "pandas", "scikit-learn", "scipy", "statsmodels"]


def versions() -> dict[str, str]:
    """Return the versions that a reader would ask about."""
    names = sorted([*NUMERICAL, "matplotlib", "papermill", "sdpkit"])
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


def source_hash(without: Container[str] = ()) -> str:
    """Return a SHA-256 of the package's Python files as they are on disk now, wherever that is."""
    digest = hashlib.sha256()
    for path in package_files(without):
        name, content = path.relative_to(PACKAGE).as_posix(), path.read_bytes()
        digest.update(name.encode() + content.replace(b"\r\n", b"\n"))  # as git does on Windows
    return digest.hexdigest()


@cache
def computing_hash() -> str:
    """Return a SHA-256 of the files that compute. It holds while `code_is_as_imported`."""
    return source_hash(without=PRESENTATION)


def package_files(without: Container[str] = ()) -> list[Path]:
    """Return the package's Python files, but no editor's locks or checkpoints."""
    found = []
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.parts[len(PACKAGE.parts) :]
        hidden = any(part.startswith(".") for part in parts)
        if not hidden and parts[0].removesuffix(".py") not in without and path.is_file():
            found.append(path)
    return found


def is_library(module: str, file: str | None) -> bool:
    """Say whether `environment_hash` covers a module, given the file that it is loaded from."""
    path = Path(file or "")
    standard = module.partition(".")[0] in sys.stdlib_module_names and (
        not file or path.is_relative_to(sys.base_prefix)
    )
    return standard or any(map(path.is_relative_to, INSTALLED))


@cache
def environment_hash() -> str:
    """Return a SHA-256 of the interpreter's version and of everything installed in it.

    A package's RECORD lists the checksums of its files, so a rebuild under one version counts.
    """
    packages = metadata.distributions()
    records = {each.read_text("RECORD") or f"{each.name} {each.version}" for each in packages}
    return hashlib.sha256(repr([sys.version, *sorted(records)]).encode()).hexdigest()


def _stamps() -> dict[Path, int]:
    libraries = (path for folder in INSTALLED for path in folder.glob("*.dist-info"))
    return {path: path.stat().st_mtime_ns for path in [*package_files(PRESENTATION), *libraries]}


_AT_IMPORT = _stamps()  # the package imports this module first


def code_is_as_imported() -> bool:
    """Say whether the computing code on disk is surely what runs, here and in any worker.

    Times are compared and not contents, because an edit can be imported and then undone.
    """
    return _stamps() == _AT_IMPORT
