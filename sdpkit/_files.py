"""Where the kit keeps files, and the one way it writes them."""

import atexit
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from platformdirs import user_cache_dir

PACKAGE = Path(__file__).parent
NOTEBOOK_FOLDER = "SDPKIT_NOTEBOOK_FOLDER"  # the command tells a kernel where its notebook lies


def from_home(path: str | os.PathLike[str]) -> Path:
    """Return a path with its leading ~ expanded. pathlib would raise on a name such as ~a.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    """Return the folder of downloads and cached results: `SDPKIT_CACHE` or the user's cache."""
    return from_home(os.environ.get("SDPKIT_CACHE") or user_cache_dir("sdpkit"))


def kit_folder() -> Path:
    """Return the kit's notebooks' folder: in the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / "notebooks"
    return inside if inside.is_dir() else PACKAGE.parent / "notebooks"


def notebooks() -> dict[str, Path]:
    """Return the kit's notebooks by name."""
    return {path.stem: path for path in sorted(kit_folder().glob("*.ipynb"))}


def nearest_existing(path: Path) -> Path:
    return next(each for each in [path, *path.absolute().parents] if os.path.exists(each))  # noqa: PTH110


def is_writable(folder: Path) -> bool:
    """Say whether files can be made in a folder, which need not exist yet."""
    nearest = nearest_existing(folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def write_whole(contents: dict[Path, bytes]) -> None:
    """Write files so that none is seen half written, and none is replaced until all are on disk."""
    contents = {from_home(path).resolve(): content for path, content in contents.items()}
    staged = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in contents}
    try:
        for path, temporary in staged.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(contents[path])
            if path.exists():
                shutil.copymode(path, temporary)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # not the temporary's name
    finally:
        for temporary in filter(Path.exists, staged.values()):
            temporary.unlink()


def discard(stream: TextIO) -> None:
    """Send the rest of a broken stream nowhere, or Python would fail on it again as it exits."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Take turns with other processes at an existing file or folder, where the system has locks."""
    with ExitStack() as stack:
        with suppress(ImportError, OSError):  # Windows, and some network file systems
            import fcntl

            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _place_kernels() -> None:
    """Give numba a folder if the install is read-only. With none, importing a kernel would fail."""
    if "NUMBA_CACHE_DIR" in os.environ or is_writable(PACKAGE):
        return
    folder = cache_folder().absolute() / "kernels"
    if not is_writable(folder):
        folder = Path(tempfile.mkdtemp(prefix="sdpkit-kernels-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = str(folder)  # notebooks and workers inherit it
    if "numba" in sys.modules:
        sys.modules["numba"].config.reload_config()


_place_kernels()  # the package imports this module before any kernel
