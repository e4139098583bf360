"""Whole runs in the cache: a notebook is not executed again while all that it reads is unchanged.

Even with every fold cached, a notebook spends seconds on imports, statistics and drawing.
"""

import ast
import json
import pickle
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sdpkit._files import from_home
from sdpkit._jobs import provenance, store
from sdpkit.errors import DataError

Finished = tuple[dict[str, bytes], dict[str, Any]]  # a run's files, and its run.json
_ENTRY = store.digest(b"run")


class Replay:
    """The place in the cache of one notebook with its parameters. Make it before the run."""

    def __init__(self, source: Path, parameters: Mapping[str, Any]) -> None:
        self._source, self._parameters = source, parameters
        self._key = _key(source, parameters)

    def get(self) -> Finished | None:
        if self._key and (stored := store.read(self._key).get(_ENTRY)):
            files, run = pickle.loads(stored)
            if _data_is_covered(run, self._parameters):
                return files, run
        return None

    def put(self, files: dict[str, bytes], run: dict[str, Any]) -> None:
        key = self._key and _key(self._source, self._parameters)  # an input may have changed
        if key and key == self._key and _data_is_covered(run, self._parameters):
            with suppress(OSError):  # the folds have already warned of a cache that takes nothing
                store.add(key, {_ENTRY: pickle.dumps((files, run))})


def _key(source: Path, parameters: Mapping[str, Any]) -> bytes | None:
    """Hash the notebook, its parameters, the files they name, the package and the libraries."""
    if not (parameters.get("cache", True) and provenance.code_is_as_imported()):
        return None
    if not _imports_are_covered(notebook := source.read_bytes()):
        return None
    try:
        given = {name: store.digest(path.read_bytes()) for name, path in _files(parameters)}
    except OSError:
        return None
    code = provenance.hash_files(provenance.package_files()), provenance.environment_hash()
    return store.digest(notebook + repr([sorted(parameters.items()), given, code]).encode())


def _files(value: Any) -> Iterator[tuple[str, Path]]:
    """Yield the files that a parameter names, at any depth."""
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _files(part)
    elif isinstance(value, str):
        with suppress(OSError):  # too long for a path
            if (path := from_home(value)).is_file():
                yield value, path


def _imports_are_covered(notebook: bytes) -> bool:
    """Say whether a notebook imports only sdpkit and libraries, and uses no IPython magic."""
    cells = [cell for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code"]
    try:
        nodes = [node for cell in cells for node in ast.walk(ast.parse("".join(cell["source"])))]
    except SyntaxError:
        return False
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "?" for node in nodes if isinstance(node, ast.ImportFrom)]
    specs = map(find_spec, {module.partition(".")[0] for module in modules} - {"sdpkit"})
    return all(
        spec and provenance.is_library(spec.name, spec.origin if spec.has_location else None)
        for spec in specs
    )


def _data_is_covered(run: Mapping[str, Any], parameters: Mapping[str, Any]) -> bool:
    """Say whether each table of a run is a file in its key, synthetic, or public and at hand."""
    from sdpkit.data import _synthetic as synthetic
    from sdpkit.data._catalogue import fetch, find

    others = [*run["data_sha256"].keys() - dict(_files(parameters)).keys()]
    try:
        return not any(_files(others)) and all(
            source in synthetic.NAMES or (find(source) == source and fetch(source))
            for source in others
        )
    except DataError:
        return False
