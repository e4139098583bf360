"""Replay the commits that lead to a snapshot, to learn what happened to each of its files."""

import re
from collections import Counter
from collections.abc import Callable, Container

import numpy as np
import pandas as pd

from sdpkit.mining._git import Commit

SWEEPING = 30  # source files; a commit that changes more says nothing about any one of them
DAY, YEAR = 86400, 365  # in seconds, and in days
_FIX = re.compile(
    r"\b((bug|hot)?fix(e[sd]|ing)?|bugs?|defects?|crash\w*|regression|leak\w*|segfault\w*"
    r"|deadlock\w*|npe|race|incorrect\w*|wrong\w*|broken)\b",
    re.IGNORECASE,
)
_NO_FIX = re.compile(
    r"^\W*(feat|chore|ci|build|refactor|perf)\b|\b(typos?|spelling|grammar|(java)?docs?|docstrings?"
    r"|documentation|comments?|indent\w*|style|lint\w*|flake\w*|pep ?8|checkstyle|mypy|typing"
    r"|warnings?|tests?|whitespace|formatting)\b",
    re.IGNORECASE,
)
_NO_CHANGE = re.compile(r"(?i)(revert|reapply)(:| \")|.*\b(re-?format\w*|clang-format|gofmt)\b")


def subject(commit: Commit) -> str:
    return commit.message.partition("\n")[0]


def sounds_like_a_fix(commit: Commit) -> bool:
    line = subject(commit)
    return len(commit.parents) < 2 and bool(_FIX.search(line)) and not _NO_FIX.search(line)


class Past:
    """The changes to source files up to some commit. A file keeps its number through renames."""

    def __init__(
        self, commits: dict[str, Commit], is_source: Callable[[str], bool], fixes: Container[str]
    ) -> None:
        self.commits, self.is_source, self.fixes = commits, is_source, fixes
        self.changes: list[tuple[int, str, int, str, bool]] = []  # file, commit, time, author, fix
        self._numbers: dict[str, int] = {}  # an old name stays, for branches that still use it
        self._vacated: set[str] = set()
        self._born: list[int] = []
        self._replayed: set[str] = set()
        self._contents: dict[tuple[int, str], bool] = {}  # whether a fix led to it
        self._origins: dict[tuple[int, object], object] = {}

    def advance(self, tip: str) -> None:
        """Replay the new ancestors of `tip`: parents first, and first parents before the others."""
        stack = [] if tip in self._replayed else [(tip, "")]
        while stack:
            own, merge = stack[-1]
            parents = self.commits[own].parents
            if waiting := [parent for parent in parents if parent not in self._replayed]:
                brought = own in self.fixes and waiting[0] != parents[0]
                stack.append((waiting[0], merge or (own if brought else "")))
            else:
                self._replay(*stack.pop())

    def _replay(self, own: str, merge: str) -> None:
        """Count a commit's changes. Those that a fixing `merge` brings in count as one fix."""
        commit, counted = self.commits[own], []
        origin = merge or (commit.author, commit.written, subject(commit))
        copy = own if merge else commit.time
        for status, old, path, content in commit.changes:
            file = self._follow(status, old, path, commit.time)
            if status == "D" or not self.is_source(path):
                continue
            fix = status != "A" and (own in self.fixes or bool(merge))
            # A squash, a revert or a bare rename repeats a content, and a cherry-pick an origin.
            known = self._contents.get((file, content))
            fresh = known is None or (fix and not known and status == "M")
            if fresh and self._origins.setdefault((file, origin), copy) == copy:
                counted.append((file, own, commit.time, commit.author.lower(), fix))
            self._contents[file, content] = known or fix
        if len(counted) <= SWEEPING and not _NO_CHANGE.match(subject(commit)):
            self.changes += counted
        self._replayed.add(own)

    def _follow(self, status: str, old: str, path: str, time: int) -> int:
        if old not in self._numbers or (status == "A" and old in self._vacated):
            self._numbers[old] = len(self._born)
            self._born.append(time)
        if status == "R":
            self._vacated.add(old)
        if status in "AR":
            self._vacated.discard(path)
        self._numbers[path] = self._numbers[old]
        return self._numbers[path]

    def metrics(self, paths: pd.Index, now: int) -> pd.DataFrame:
        """Return the history of files that exist at the commit reached, whose time is `now`."""
        files = pd.Index([self._numbers.get(path, -1) for path in paths])
        log = pd.DataFrame(self.changes, columns=["file", "commit", "time", "author", "fix"])
        log = log.astype({"file": int, "time": float, "fix": bool})
        log = log.assign(days=(now - log["time"]).clip(0) / DAY).set_index("file")
        days, fix = log["days"], log["fix"]
        by_author = log.groupby(["file", "author"])["days"].min().droplevel("author")

        def total(values: pd.Series) -> pd.Series:
            return values.groupby("file").sum().reindex(files, fill_value=0)

        table = pd.DataFrame(index=files)
        kinds = {"changes": (days, 1), "fixes": (days[fix], 3), "authors": (by_author, 3)}
        for kind, (ages, half_life) in kinds.items():
            table[f"{kind}_before"] = total(ages >= 0)
            table[f"recent_{kind}"] = total(ages <= YEAR)
            table[f"past_{kind}_faded"] = total(0.5 ** (ages / half_life / YEAR))
        table["age_days"] = (now - pd.Series(self._born).reindex(files)).clip(0).fillna(0) // DAY
        latest = days.groupby("file").min().reindex(files) // 1
        table["idle_days"] = np.fmin(latest, table["age_days"])
        # How busy, against the average file, the other files of its commits are.
        busy = np.log(table["past_changes_faded"] + 0.2).groupby(level=0).first()
        own = (busy - busy.mean()).reindex(log.index)
        others = own.groupby(log["commit"].to_numpy()).transform
        weight = 0.5 ** (days / 2 / YEAR) / others("size")
        company = total(weight * (others("count") - 1)) + 0.5
        partners = total(weight * (others("sum") - own)) / company
        return table.assign(partner_activity=np.exp(partners)).set_axis(paths).round(4)

    def fixes_until(self, tip: str, paths: pd.Index) -> list[int]:
        """Advance to `tip`, and return how many fixes changed each file on the way."""
        before, start = dict(self._numbers), len(self.changes)
        self.advance(tip)
        fixes = Counter(file for file, *_, fix in self.changes[start:] if fix)
        numbers = self._numbers | before  # what a merge itself added has none until it is changed
        return [fixes[numbers.get(path, -1)] for path in paths]
