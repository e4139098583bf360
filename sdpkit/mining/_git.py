"""Read a repository with the `git` command, changing nothing in it and running none of its code."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from sdpkit.errors import DataError

RENAME_LIMIT = 5000  # files of one commit among which git looks for inexact renames
HUGE = 2**20  # bytes; a larger file is taken to be generated
text = partial(bytes.decode, errors="backslashreplace")
progress = partial(tqdm, unit="", delay=2, mininterval=1, leave=False)


class Commit(NamedTuple):
    parents: list[str]
    time: int  # when it was committed, in Unix seconds
    author: str
    written: str  # the author's date, which a cherry-pick keeps
    message: str
    changes: list[tuple[str, str, str, str]]  # status, old path, new path, new content's hash


def git(folder: Path, *arguments: str, given: Iterable[str] = (), alone: bool = True) -> bytes:
    """Return git's output for the lines `given`. `alone` keeps the user's configuration out."""
    unwanted = "GIT_|XDG_CONFIG_HOME" if alone else "GIT_(?!CONFIG_|CEILING)"
    environment = {k: value for k, value in os.environ.items() if not re.match(unwanted, k)}
    environment |= {"GIT_ALLOW_PROTOCOL": ""}  # a partial clone would fetch what it lacks
    if alone:
        environment |= {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
    lines = "".join(f"{line}\n" for line in given).encode()
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(command, input=lines, capture_output=True, env=environment)
    if done.returncode:
        raise DataError(f"git says: {' '.join(text(done.stderr).removeprefix('fatal:').split())}")
    return done.stdout


def printable(name: str) -> str:
    """Keep a name or a message from breaking its line or steering the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)


def in_batches(items: Sequence[str], size: int, what: str) -> Iterator[Sequence[str]]:
    for start in progress(range(0, len(items), size), desc=f"Reading {what}", unit_scale=size):
        yield items[start : start + size]


class Repository:
    """The commits that lead to HEAD, and to the `tags` if those are asked for.

    They are read through `view`, an empty folder that becomes a repository which borrows the
    objects. So no setting, attribute, hook or driver of the real one can take effect.
    """

    def __init__(self, path: Path, view: Path, tags: bool) -> None:
        def ask(*arguments: str) -> str:
            return git(path, *arguments, alone=False).decode(errors="surrogateescape")[:-1]

        if not shutil.which("git"):
            raise DataError("that needs the program git, which is not on the PATH.")
        if ask("rev-parse", "--is-shallow-repository") == "true":
            raise DataError("a shallow clone lacks the history. Run `git fetch --unshallow`.")
        self.view, self.head = view, ask("rev-list", "-1", "--ignore-missing", "HEAD", "--")
        if not self.head:
            raise DataError("it is empty: HEAD has no commit.")
        home = (path / ask("rev-parse", "--git-common-dir")).resolve()
        name = (home.parent if home.name == ".git" else home).name.removesuffix(".git")
        self.folder = ask("rev-parse", "--show-prefix")  # such as "src/", or "" for the whole
        self.name = "-".join([name, *Path(self.folder).parts])
        form = "--format=%(*objectname) %(objectname) %(refname:strip=2)"
        listed = ask("for-each-ref", form, "refs/tags").splitlines() if tags else []
        self.tags = {line.split()[-1]: line.split()[0] for line in listed}

        kind = ask("rev-parse", "--show-object-format")
        git(view, "init", "--bare", "--template=", f"--object-format={kind}")
        (view / "objects/info/alternates").write_bytes(os.fsencode((home / "objects").as_posix()))
        tips = [self.head, *self.tags.values()]
        self.absent = self._absent(tips) if any(home.glob("objects/pack/*.promisor")) else set()
        if self.absent and re.search("clonefilter=.*(blob:none|tree:)", ask("config", "--list")):
            raise DataError("this partial clone lacks earlier contents. Clone it without --filter.")
        hashes = text(git(view, "rev-list", "--topo-order", "--reverse", "--stdin", given=tips))
        self.commits = dict(self._log(hashes.split()))  # parents first

    def _absent(self, tips: list[str]) -> set[str]:
        """Return the large files that a partial clone left out, and let git see them as empty."""
        listed = git(self.view, "rev-list", "--objects", "--missing=print", "--stdin", given=tips)
        absent = set(re.findall(r"(?m)^\?(\w+)", text(listed)))
        empty = text(git(self.view, "hash-object", "-w", "--stdin")).strip()
        lines = (f"create refs/replace/{content} {empty}" for content in absent)
        git(self.view, "update-ref", "--stdin", given=lines)
        return absent

    def _log(self, hashes: list[str]) -> Iterator[tuple[str, Commit]]:
        command = ["diff-tree", "--stdin", "--always", "--root", "-r", "-z", "-M"]
        command += [f"-l{RENAME_LIMIT}", "--format=%H %P%n%ct%n%ae%n%at%n%B"]
        changes: list[tuple[str, str, str, str]] = []  # a merge has none of its own
        for batch in in_batches(hashes, 2000, "commits"):
            fields = iter(text(git(self.view, *command, given=batch)).split("\0")[:-1])
            for field in fields:
                if field.startswith((":", "\n:")):
                    *_, content, status = field.split()
                    old = next(fields)
                    new = next(fields) if status[0] == "R" else old
                    changes.append((status[0], old, new, content))
                else:
                    family, time, author, written, message = field.split("\n", 4)
                    (own, *parents), changes = family.split(), []
                    yield own, Commit(parents, int(time or 0), author, written, message, changes)

    def files(self, commit: str) -> dict[str, str]:
        """Return the hash of each regular file that is at hand and not huge, by its path."""
        listed = text(git(self.view, "ls-tree", "-r", "-l", "-z", commit))
        entries = re.findall(r"(?:^|\0)100\d+ blob (\w+) +(\d+)\t([^\0]*)", listed)
        return {p: own for own, size, p in entries if int(size) <= HUGE and own not in self.absent}

    def contents(self, hashes: Sequence[str]) -> Iterator[bytes]:
        for batch in in_batches(hashes, 200, "files"):
            output = BytesIO(git(self.view, "cat-file", "--batch=%(objectsize)", given=batch))
            yield from (output.read(int(output.readline()) + 1)[:-1] for _ in batch)

    def first_parents(self, commit: str) -> list[str]:
        """Return the line of commits that leads to one without entering a merged branch."""
        line = [commit]
        while parents := self.commits[line[-1]].parents:
            line.append(parents[0])
        return line[::-1]
