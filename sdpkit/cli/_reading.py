"""The loader's options as flags, which every command that reads tables has."""

import argparse
from typing import Any

from sdpkit._settings import parameters
from sdpkit._settings.options import LISTS, OPTIONS, check_read
from sdpkit.errors import UsageError


def add_flags(add: Any) -> None:
    """Collect the options in the order given, since `--for` bears on those after it."""
    scope = {"for": ("FILE", "apply the options after it to this file, or pattern, alone")}
    for name, (kind, meaning) in (OPTIONS | scope).items():
        shared = {"action": "append", "dest": "reading", "default": [], "metavar": kind}
        add(f"--{name.replace('_', '-')}", type=lambda v, n=name: (n, v), help=meaning, **shared)


def read_flags(options: argparse.Namespace) -> dict[str, Any]:
    """Return the loader's flags as the notebooks' parameter `read`."""
    read: dict[str, Any] = {}
    scope = read
    for name, value in options.reading:
        if name == "for":
            scope = read.setdefault("files", {}).setdefault(value, {})
        elif name in LISTS:
            try:
                scope[name] = [*scope.get(name, []), *parameters.as_list(value)]
            except ValueError:
                raise UsageError(f"Give {name} as JSON or with commas, not {value!r}.") from None
        elif scope.setdefault(name, value) != value:
            raise UsageError(
                f"--{name} is given twice. Put --for FILE before a file's own options."
            )
    for file in [file for file, own in read.get("files", {}).items() if not own]:
        raise UsageError(f"--for {file} must come before the options that are for that file.")
    return check_read(read)
