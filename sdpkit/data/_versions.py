"""Read a release's project and its place in time from its name."""

import re
from pathlib import Path

from sdpkit.data._readers import unpacked

_VERSION = (
    r"((v|r|ver|rel|version|release|sprint)[-_. ]?)?\d+([-_.tq]+\d+)*"
    r"([-_.+]?(rc|alpha|beta|a|b|m|dev|pre|final|ga|snapshot|incubating)[-_.]?\d*)*"
    r"([-_+]g?[0-9a-f]{7,40})?"
)


def project_of(path: Path) -> str:
    """Return a file's name less its version, tag or date or, if nothing is left, its folder's."""
    name = re.sub(rf"(?i)(^|[-_. @]+|(?<=[a-z])(?=\d+\.\d)){_VERSION}$", "", unpacked(path).stem)
    return name or path.resolve().parent.name


def version_key(name: str) -> list[tuple[int, int | str]]:
    """Order names as versions: by their numbers, with a candidate before its release."""
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<![a-z])v(?=\d)", "", name.lower()))
    return [*((2, int(part)) if part.isdecimal() else (0, part) for part in parts), (1, "")]


def in_order(names: list[str]) -> list[str]:
    """Sort versions, and dates that start with the year. Any other names keep their order."""
    pattern = rf"(?i)(?!\d\d?\D\d\d?\D\d{{4}})(\D*[-_ ])?{_VERSION}"
    return sorted(names, key=version_key) if all(re.fullmatch(pattern, n) for n in names) else names
