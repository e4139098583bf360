"""Software-defect-prediction papers rerun in notebooks, beside their printed numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sdpkit._jobs import provenance
from sdpkit.errors import DataError, UsageError

if TYPE_CHECKING:
    from sdpkit.data import load
    from sdpkit.mining import mine
    from sdpkit.ranking import rank
    from sdpkit.study import compare

__version__ = "0.2.0"
__all__ = ["DataError", "UsageError", "compare", "load", "mine", "rank"]


def __getattr__(name: str) -> Any:
    # pandas is imported on first use, so that the command line starts at once.
    homes = {"load": "data", "mine": "mining", "rank": "ranking", "compare": "study"}
    if module := homes.get(name):
        return getattr(import_module(f"sdpkit.{module}"), name)
    if name == "data":
        return import_module("sdpkit.data")
    raise AttributeError(f"module 'sdpkit' has no attribute {name!r}")
