"""Errors that the user can put right. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(ValueError):
    """A parameter, name or folder cannot be used as given."""

    def _render_traceback_(self) -> list[str]:
        """Let a notebook show the message alone."""
        return [f"{type(self).__name__}: {self}"]


class DataError(UsageError):
    """A table cannot be fetched, read or learnt from."""


class FetchError(DataError):
    """A public data set is not at hand and cannot be downloaded."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the nearest known name, or nothing if none is near."""
    return "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, list(known), 1))
