"""On import, make processes take turns to compile each of the package's files of kernels.

numba's cache has no lock, so workers that start together would each compile the same kernel.
With one, the first compiles it and the rest load it. Other people's kernels are left alone.
"""

from pathlib import Path
from typing import Any

from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from sdpkit._files import PACKAGE, locked

_load_or_compile = Dispatcher.compile
_held: set[Path] = set()  # compiling a kernel compiles those that it calls


def _in_turn(kernel: Any, *arguments: Any, **options: Any) -> Any:
    file = Path(kernel.py_func.__code__.co_filename)
    with global_compiler_lock:
        if file in _held or not file.is_relative_to(PACKAGE):
            return _load_or_compile(kernel, *arguments, **options)
        try:
            _held.add(file)
            with locked(file):
                return _load_or_compile(kernel, *arguments, **options)
        finally:
            _held.discard(file)


Dispatcher.compile = _in_turn  # type: ignore[assignment, method-assign]
