"""Where the kit keeps files, and the one way it writes them."""

import os
import shutil
import uuid
from pathlib import Path

from platformdirs import user_cache_dir

PACKAGE = Path(__file__).parent


def cache_folder() -> Path:
    """Return the folder of downloads and cached results: `SDPKIT_CACHE` or the user's cache."""
    return Path(os.environ.get("SDPKIT_CACHE") or user_cache_dir("sdpkit")).expanduser()


def notebooks() -> dict[str, Path]:
    """Return the notebooks by name. A wheel holds them in the package, a checkout beside it."""
    inside = PACKAGE / "notebooks"
    folder = inside if inside.is_dir() else PACKAGE.parent / "notebooks"
    return {path.stem: path for path in sorted(folder.glob("*.ipynb"))}


def write_whole(contents: dict[Path, bytes]) -> None:
    """Write files so that none is seen half written, and none is replaced until all are on disk."""
    contents = {path.expanduser().resolve(): content for path, content in contents.items()}
    staged = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in contents}
    try:
        for path, temporary in staged.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(contents[path])
            if path.exists():
                shutil.copymode(path, temporary)
        for path, temporary in staged.items():
            temporary.replace(path)
    finally:
        for temporary in filter(Path.exists, staged.values()):
            temporary.unlink()
