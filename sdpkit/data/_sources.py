"""What a source stands for: one table, or the releases of a corpus or a folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sdpkit._files import from_home
from sdpkit.data._catalogue import corpus
from sdpkit.data._dataset import Source
from sdpkit.data._versions import project_of, stem, version_key
from sdpkit.errors import DataError

_TABLE = re.compile(r"(?i)[^.~].*\.(csv|tsv|arff|xlsx|xlsm|parquet|pq)(\.(gz|bz2|xz|zip))?")


def expand(sources: Iterable[Source], **options: Any) -> list[Source]:
    """Replace each corpus or folder by its releases, by project and oldest first.

    An existing file or folder wins over a name. The options are those of `load_all`.

    >>> expand(["relink"])
    ['relink/Apache', 'relink/Safe', 'relink/Zxing']
    """
    return [each for source in sources for each in _members(source)]


def _members(source: Source) -> list[Source]:
    if not isinstance(source, str | os.PathLike):
        return [source]
    name = os.fspath(source)
    folder = from_home(name)
    if not (name and folder.is_dir()) or folder.suffix == ".parquet":
        return [source] if folder.is_file() else [*corpus(name)] or [source]
    files = [Path(name, path.name) for path in folder.iterdir() if _TABLE.fullmatch(path.name)]
    if not files:
        raise DataError(f"The folder {name} holds no CSV, ARFF, Excel or Parquet file.")
    return [*map(str, sorted(files, key=lambda file: (project_of(file), version_key(stem(file)))))]
