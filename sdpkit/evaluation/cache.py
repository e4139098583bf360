"""A store of finished results that is never stale.

A key covers the arguments, the package's source and every installed library. Code from anywhere
else (a notebook cell, a user's module) can change unseen, so results that use it are not stored.
"""

import hashlib
import io
import pickle
import sys
import warnings
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib

from sdpkit.files import cache_folder, write_whole
from sdpkit.provenance import INSTALLED, code_is_as_imported, environment_hash, source_hash

_CODE = source_hash(), environment_hash()


class Cache:
    """Results by key, one checksummed file each. The key None is never found and never stored."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled and code_is_as_imported()
        self.folder = cache_folder() / "results"

    def key(self, *parts: Any) -> str | None:
        """Return the key of these values, or None if they hold code that no key can cover."""
        return fingerprint((_CODE, parts)) if self.enabled else None

    def get(self, key: str | None) -> Any:
        """Return a stored result, or None if it is absent or damaged."""
        try:
            stored = self._path(key).read_bytes() if key else b""
        except OSError:
            return None
        checksum, payload = stored[:32], stored[32:]
        return pickle.loads(payload) if hashlib.sha256(payload).digest() == checksum else None

    def put(self, results: dict[str | None, Any]) -> None:
        payloads = {self._path(key): pickle.dumps(value) for key, value in results.items() if key}
        if payloads and code_is_as_imported():
            try:
                write_whole({path: hashlib.sha256(p).digest() + p for path, p in payloads.items()})
            except OSError as error:
                warnings.warn(f"Results are not being cached: {error.strerror}", stacklevel=1)

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key


def fingerprint(value: Any) -> str | None:
    """Return a hash of `value`, or None if it refers to code that is neither ours nor installed."""
    try:
        _TrackedCodeOnly(io.BytesIO()).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
    return joblib.hash(value, hash_name="sha1")


class _TrackedCodeOnly(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            module = value.__module__ or ""
            file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
            own = module.partition(".")[0] in {"sdpkit", "builtins"}
            standard = module.partition(".")[0] in sys.stdlib_module_names and (
                not file.name or file.is_relative_to(sys.base_prefix)
            )
            if not (own or standard or any(map(file.is_relative_to, INSTALLED))):
                raise pickle.PicklingError(module)
        return NotImplemented
