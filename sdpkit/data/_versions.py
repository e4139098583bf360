"""Read a project's name, and the order of its releases, from the names of files."""

import re
from pathlib import Path

_STAGE = "rc|alpha|beta|a|b|m|dev|pre|post|final|ga|snapshot|incubating"
_VERSION = (
    r"((v|r|ver|rel|version|release)[-_. ]?)?\d+([-_.t]\d+)*"
    rf"([-_.+]?({_STAGE}|q)[-_.]?\d*)*([-_+]g?[0-9a-f]{{7,40}})?"
)


def stem(path: Path) -> str:
    """Return a file's name less its extension, and less that of its compression."""
    return Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", path.name)).stem


def project_of(path: Path) -> str:
    """Return a file's name less its version, tag or date or, if nothing is left, its folder's.

    >>> [project_of(Path(f)) for f in ["log4j-1.0rc1.csv", "kc1.arff", "shop/v2.csv"]]
    ['log4j', 'kc1', 'shop']
    """
    name = re.sub(rf"(?i)(^|[-_. @]+|(?<=[a-z])(?=\d+\.\d)){_VERSION}$", "", stem(path))
    return name or path.absolute().parent.name or stem(path)


def version_key(name: str) -> list[tuple[int, int | str]]:
    """Order names as versions: by their numbers, with a candidate before its release.

    >>> sorted(["1.10", "v1.9.1", "1.9", "1.9rc1"], key=version_key)
    ['1.9rc1', '1.9', 'v1.9.1', '1.10']
    """
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<![a-z])v(?=\d)", "", name.lower()))
    return [*((2, int(part)) if part.isdecimal() else (0, part) for part in parts), (1, "")]
