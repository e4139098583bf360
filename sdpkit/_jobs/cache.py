"""A store of finished results that is never stale.

A key covers the arguments, the package's computing code and every installed library. Code from
anywhere else (a notebook cell, a user's module) can change unseen, so its results are not stored.
"""

import io
import pickle
import sys
import time
import uuid
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from sdpkit._files import cache_folder
from sdpkit._jobs import provenance, store

SAVE_EVERY = 0.5  # seconds; each save first looks at every source file
Key = tuple[bytes, bytes]  # a group in the store, and a name in it


class Cache:
    """Results by the input that they share and their own item, for the length of one computation.

    Each object is hashed once, however many folds hold it, so none may change meanwhile.
    """

    def __init__(self, computation: Any, enabled: bool = True) -> None:
        self._digests: dict[int, tuple[Any, bytes | None]] = {}
        self._found: dict[bytes, dict[bytes, bytes]] = {}
        self._unsaved: dict[bytes, dict[bytes, bytes]] = defaultdict(dict)
        self._saved_at = 0.0
        self._enabled = enabled and provenance.code_is_as_imported()
        code = (provenance.computing_hash(), provenance.environment_hash()) if self._enabled else ()
        self._code = self._digest((*code, computation))

    def key(self, shared: Any, item: Any) -> Key:
        """Return where a result belongs. One that must not be stored gets a key with no group."""
        if self._code and (inputs := self._digest(shared)) and (name := self._digest(item)):
            return store.digest(self._code + inputs), name
        return b"", uuid.uuid4().bytes

    def get(self, key: Key) -> Any:
        """Return a stored result, or None if it is absent or damaged."""
        group, name = key
        if not (self._enabled and group):
            return None
        if group not in self._found:
            self._found[group] = store.read(group)
        return pickle.loads(found) if (found := self._found[group].get(name)) else None

    def put(self, results: dict[Key, Any], seconds: float) -> None:
        """Keep the results of a job that took `seconds`. Call `save` after the last job.

        Only quick jobs wait to be saved together, since the next may end long after a kill.
        """
        for (group, name), result in results.items():
            if self._enabled and group:
                self._unsaved[group][name] = pickle.dumps(result)
        if max(seconds, time.monotonic() - self._saved_at) > SAVE_EVERY:
            self.save()

    def save(self) -> None:
        try:
            if self._unsaved and provenance.code_is_as_imported():
                for group, entries in self._unsaved.items():
                    store.add(group, entries)
        except OSError as error:
            self._enabled = False
            _warn_once(cache_folder(), error.strerror)
        self._unsaved.clear()
        self._saved_at = time.monotonic()

    def _digest(self, value: Any) -> bytes | None:
        if id(value) not in self._digests:
            content = self._content(value)
            # Holding the value keeps its id from being used again.
            self._digests[id(value)] = value, content and store.digest(content)
        return self._digests[id(value)][1]

    def _content(self, value: Any) -> bytes | None:
        """Return bytes that only an equal value gives. Tables' layout in memory does not count."""
        if type(value) in (str, int, float, bool, type(None)):
            return f"plain {value!r}".encode()
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            return f"array {value.dtype.str} {value.shape}".encode() + value.tobytes()
        if type(value) is pd.DataFrame and all(kind == np.float64 for kind in value.dtypes):
            labels = repr([value.index.tolist(), value.columns.tolist()])
            return f"frame {labels}".encode() + value.to_numpy().tobytes()
        if isinstance(value, tuple | list) and not hasattr(value, "__dict__"):
            parts = [self._digest(part) for part in (type(value), *value)]
            return None if None in parts else b"parts " + b"".join(filter(None, parts))
        return None if (other := fingerprint(value)) is None else f"other {other}".encode()


@cache
def _warn_once(folder: Path, reason: str) -> None:
    warnings.warn(f"Results are not being cached in {folder}: {reason}", stacklevel=1)


def fingerprint(value: Any) -> str | None:
    """Return a hash of `value`, or None if it refers to code that no key covers."""
    try:
        _TrackedCodeOnly(io.BytesIO()).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
    return joblib.hash(value, hash_name="sha1")


class _TrackedCodeOnly(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A compiled or decorated function is of another type, and is also pickled by its name.
        module = getattr(value, "__module__", None) or ""
        if module or isinstance(value, type | FunctionType):
            package, part, *_ = f"{module}.".split(".")
            file = getattr(sys.modules.get(module), "__file__", None)
            own = package == "sdpkit"
            if part in provenance.PRESENTATION if own else not provenance.is_library(module, file):
                raise pickle.PicklingError(module)
        return NotImplemented
