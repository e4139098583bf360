"""What runs on a Dask worker. It is sent all that it needs, and reads no data folder or cache."""

import pickle
import platform
import threading
from functools import cache
from importlib import metadata
from typing import Any

from sdpkit._jobs import provenance
from sdpkit.errors import UsageError

_COMPARED = sorted(
    {*provenance.LIBRARIES, "dask", "distributed", "joblib"} - {"matplotlib", "papermill"}
)
# A job seeds numpy, catches warnings and limits BLAS for its whole process, so threads take turns.
_TURN = threading.Lock()


@cache
def installation() -> dict[str, str]:
    """Return what must be equal on two machines for them to give the same numbers."""
    return {
        "Python": platform.python_version().rpartition(".")[0],
        **{name: metadata.version(name) for name in _COMPARED},
        "sdpkit's source": provenance.computing_hash()[:12],
    }


def check(expected: dict[str, str]) -> None:
    """Refuse to work for a caller with another `installation`."""
    here, name = installation(), f"A worker on {platform.node()}"
    if not provenance.code_is_as_imported():
        raise UsageError(f"{name} started before sdpkit or a library changed. Restart it.")
    if other := [f"{k} {here.get(k)} (here {v})" for k, v in expected.items() if here.get(k) != v]:
        raise UsageError(
            f"{name} has other versions: {', '.join(other)}. Install the same, and restart it."
        )


def work(expected: dict[str, str], batch: bytes) -> list[Any]:
    """Run a pickled batch of calls. Each batch checks, because workers can join at any time."""
    from joblib import parallel_config

    check(expected)
    # Left to joblib, an estimator's own parallel loops would spread over the cluster again.
    with _TURN, parallel_config(backend="sequential"):
        try:
            calls = pickle.loads(batch)
        except ImportError as error:
            raise UsageError(
                f"A worker on {platform.node()} lacks code that a method uses: {error}."
            ) from None
        return [function(*arguments, **options) for function, arguments, options in calls]
