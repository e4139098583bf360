"""What a source stands for: one table, or the releases of a corpus, a folder or a stacked table."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from sdpkit._files import from_home
from sdpkit._settings.options import check_read, options_for
from sdpkit.data import _columns as columns
from sdpkit.data import _synthetic as synthetic
from sdpkit.data._catalogue import catalogue, corpus, entry, fetch, find
from sdpkit.data._interpret import modules
from sdpkit.data._join import join
from sdpkit.data._readers import read_file, read_frame, unpacked
from sdpkit.data._readers.table import Table, listed
from sdpkit.errors import DataError, UsageError, did_you_mean

FRAME = "a data frame"


@dataclass(frozen=True, eq=False)
class Opened:
    """A table that has been read but not interpreted. As a path, it is its `source`."""

    name: str
    source: str
    project: str
    table: Table
    is_part: bool = False

    def __fspath__(self) -> str:
        return self.source

    __repr__ = __fspath__


def expand(sources: Iterable[Any], **options: Any) -> list[Any]:
    """Replace each corpus or folder by its releases, by project and oldest first.

    With the option `split`, a stacked table is replaced by its parts. Every item returned is a
    source for `load`. The options are those of `load_all`. A file or folder wins over a name.
    """
    read = check_read(options)
    return [each for at, source in enumerate(sources) for each in members(source, read, at)]


def members(source: Any, read: Mapping[str, Any], position: int) -> list[Any]:
    """Expand the source at some position in a list, under checked options."""
    found = [source]
    if isinstance(source, str | os.PathLike) and (name := os.fspath(source)):
        if (folder := from_home(name)).is_dir() and folder.suffix != ".parquet":
            found = _tables(folder, name)
        elif not folder.exists():
            found = corpus(name) or found
    parts: list[Any] = []
    for each in found:
        options = options_for(each, read)
        if "split" in options and isinstance(each, str | os.PathLike | pd.DataFrame):
            each = open_table(each, options)
            if each.source == FRAME:
                frame = f"frame {position + 1}"
                each = Opened(frame, frame, frame, each.table)
            parts += [each] if each.is_part else _parts(each, options).values()
        else:
            parts.append(each)
    return parts


def consecutive(source: Any, read: Mapping[str, Any], position: int) -> list[tuple[Any, Any]]:
    """Pair each release that one source holds with the next of its project."""
    found = members(source, read, position)
    hint = "Give [learning, test] pairs, or one folder or table that holds a project's releases."
    try:
        found = found if found[1:] else members(found[0], {"split": "release", **read}, position)
    except DataError as error:
        raise DataError(f"{error} {hint}") from None
    if pairs := [(a, b) for a, b in pairwise(found) if _lineage(a) == _lineage(b)]:
        return pairs
    raise DataError(f"{found[0]} is followed by no release of its project. {hint}")


def _lineage(source: str | Opened) -> str:
    if isinstance(source, Opened):
        return source.project
    if Path(source).exists() or not find(source):
        return project_of(from_home(source))
    return source if pd.isna(entry(source)["order"]) else entry(source)["project"]


def _tables(folder: Path, name: str) -> list[str]:
    pattern = r"(?i)[^.~].*\.(csv|tsv|arff|xlsx|xlsm|parquet|pq)"
    files = [path for path in folder.iterdir() if re.fullmatch(pattern, unpacked(path).name)]
    if not files:
        raise DataError(f"The folder {name} holds no CSV, ARFF, Excel or Parquet file.")
    files.sort(key=lambda path: (project_of(path), version_key(unpacked(path).stem), path))
    return [str(Path(name, path.name)) for path in files]


@contextmanager
def reading(source: str) -> Iterator[None]:
    """Say which source an error is about."""
    try:
        yield
    except (DataError, OSError) as error:
        raise DataError(f"Cannot read {source}: {error}") from None
    except MemoryError:
        raise DataError(f"Cannot read {source}: it does not fit in the free memory") from None


def open_table(source: Any, options: Mapping[str, Any]) -> Opened:
    """Read a source's cells, with those of the option `labels`, and take the part after a #."""
    if isinstance(source, Opened):
        return source
    opened, part = _whole(source, options)
    if "labels" in options and options.get("label") is not False:
        bugs, _ = _whole(options["labels"], {"encoding": options.get("encoding", "UTF-8")})
        with reading(opened.source):
            opened = replace(opened, table=join(opened.table, bugs.table))
    if not part:
        return opened
    if part not in (parts := _parts(opened, options)):
        raise DataError(f"{opened.source} has no part {part!r}, only {listed(parts)}.")
    return parts[part]


def _parts(whole: Opened, options: Mapping[str, Any]) -> dict[str, Opened]:
    """Split a table by a column, and by project too, so that two projects never share a part."""
    stack, table = columns.stack_columns(whole.table), whole.table
    by = options.get("split", "project" if [*stack] == ["project"] else "release")
    with reading(whole.source):
        by = columns.column(table, by if by in table.cells else stack.get(by, by), "split")
        keys = list(dict.fromkeys([stack.get("project", by), by]))
        if any(table.blank([key]).any() for key in keys):  # as in a row of totals
            table = modules(table, options)[0]
        for key in [key for key in keys if table.blank([key]).any()]:
            raise DataError(f"{key!r} is blank in {table.where(table.blank([key]).argmax())}")
    parts, projects = {}, table.text(keys[0]) if "project" in stack else lambda _: whole.project
    for project, cells in table.cells.groupby(projects):
        found = dict(iter(cells.groupby(table.text(by), sort=False)))
        for release in in_order([*found]):
            key = f"{project}-{release}" if keys[1:] else release
            name, source = f"{whole.name} {key}", f"{whole.source}#{key}"
            parts[key] = Opened(name, source, project, replace(table, cells=found[release]), True)
    return parts


def _whole(source: Any, options: Mapping[str, Any]) -> tuple[Opened, str]:
    """Return the table of a frame, a file or a name, and the part of it that is asked for."""
    if isinstance(source, pd.DataFrame):
        with reading(FRAME):
            return Opened("frame", FRAME, "frame", read_frame(source)), ""
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"Expected a name, a path or a data frame, got {type(source).__name__}.")
    given, sheet = os.fspath(source), options.get("sheet")
    for end in [len(given), *(at for at in reversed(range(len(given))) if given[at] == "#")]:
        source, part, path = given[:end], given[end + 1 :], from_home(given[:end])
        if path.is_file() or (path.suffix == ".parquet" and path.is_dir()):
            name, project = unpacked(path).stem, project_of(path)
            if part and path.suffix.lower() in (".xlsx", ".xlsm"):
                name, source, sheet, part = f"{name} {part}", given, part, ""
            # A user's file must not be taken for the public or synthetic set of the same name.
            source = f"./{source}" if is_kits(source.partition(" with ")[0]) else source
        elif source in synthetic.NAMES:
            name, table = Path(source).name, read_frame(synthetic.release(source))
            return Opened(name, source, name.partition("-")[0], table), part
        elif public := find(source):
            source, path, project = public, fetch(public), entry(public)["project"]
            name = path.stem
        else:
            continue
        with reading(source):
            table = read_file(path, options.get("encoding", "UTF-8"), sheet)
        return Opened(name, source, project, table), part
    if (given and from_home(given).is_dir()) or corpus(given):
        raise DataError(f"{given} holds several tables; name one, or give it to load_all.")
    hint = did_you_mean(given, [*catalogue().index, *synthetic.NAMES])
    raise DataError(f"{given} is neither a file nor a set that `sdpkit data` lists.{hint}")


def is_kits(source: str) -> bool:
    """Say whether a source is the name of a public or a synthetic set."""
    return bool(find(source)) or source in synthetic.NAMES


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
