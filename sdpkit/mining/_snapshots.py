"""Cut a repository's history into snapshots, each labelled by the fixes that came next."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdpkit._files import from_home
from sdpkit._settings.checks import check_count
from sdpkit.data._sources import project_of, version_key
from sdpkit.errors import DataError, UsageError
from sdpkit.mining._git import Repository, progress
from sdpkit.mining._past import Past, sounds_like_a_fix, subject
from sdpkit.mining._sources import Sources

_CANDIDATE = re.compile(r"(?i)((?<![a-z])(rc|alpha|beta|dev|pre)|\d[-.]?[abm](?=\d))[-._\d]*$")


class Mined(NamedTuple):
    """Labelled `tables` by name, oldest first; the unlabelled `head`; `notes` on the reading."""

    tables: dict[str, pd.DataFrame]
    head: pd.DataFrame
    notes: list[str]


def mine(
    repository: str | os.PathLike[str],
    *,
    months: int | None = None,
    tags: str | None = None,
    last: int = 10,
    fix_pattern: str | None = None,
    fix_commits: str | Sequence[str] | None = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    n_jobs: int | None = -1,
) -> Mined:
    """Return a table of source files for each snapshot of a git repository.

    The options are those of `sdpkit mine` in docs/repositories.md, with `fix_commits` as a list of
    hashes. `n_jobs` processes run lizard; with None, its metrics are left out.
    """
    check_count("months", months, also=[None])
    check_count("last", last)
    if months and tags:
        raise UsageError("Cut the history by months or by tags, not both.")
    with TemporaryDirectory(prefix="sdpkit-") as view:
        try:
            source = Repository(from_home(repository), Path(view), bool(tags))
            sources = Sources(source, _listed(include), _listed(exclude))
            if sources.metrics(source.head).empty:
                raise DataError("it has no source files but tests and the like; see --include.")
            cuts = _by_tag(source, tags, last) if tags else _by_date(source, months)
            fixes, notes = _fixes(source, fix_pattern, fix_commits)
            past, tables = _replay(sources, fixes, [*cuts[-last - 1 :], ("", source.head)], n_jobs)
            notes = [*_describe(source, tables[""], past), *notes]
        except DataError as error:
            raise DataError(f"Cannot read the repository {repository}: {error}") from None
    return Mined(tables, tables.pop(""), notes)


def _replay(
    sources: Sources, fixes: set[str], cuts: list[tuple[str, str]], n_jobs: int | None
) -> tuple[Past, dict[str, pd.DataFrame]]:
    """Return the past of HEAD, which is the last cut, and the tables of those that have files."""
    source, tables = sources.repository, {}
    for place, (name, commit) in enumerate(progress(cuts, desc="Snapshots")):
        if not place or cuts[place - 1][1] not in source.first_parents(commit):
            past = Past(source.commits, sources.is_source, fixes)
        past.advance(commit)
        jobs = n_jobs if name else None  # the cut before HEAD only ends a period
        if place != len(cuts) - 2 and len(code := sources.metrics(commit, jobs)):
            tables[name] = code.join(past.metrics(code.index, source.commits[commit].time))
            if name:
                tables[name]["bugs"] = past.fixes_until(cuts[place + 1][1], code.index)
    return past, tables


def _describe(source: Repository, head: pd.DataFrame, past: Past) -> list[str]:
    fixes = list({own: None for _, own, *_, fix in past.changes if fix})
    samples = [subject(source.commits[own]) for own in fixes[:: -(len(fixes) // 3 + 1)]]
    others = len(source.files(source.head)) - len(head)
    return [
        f"{source.name} at {source.head[:10]}: {len(source.commits):,} commits and {len(head):,} "
        f"source files. Other files, such as tests and vendored code, left out: {others:,}.",
        f"Commits that count as fixes: {len(fixes):,}. Messages are noisy evidence; if they "
        "mislead here, give --fix-pattern or --fix-commits.",
        *("  such as: " + re.sub(r"\S+@\S+\.\S+", "...", sample)[:90] for sample in samples),
    ]


def _listed(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _fixes(source: Repository, pattern: str | None, hashes: Any) -> tuple[set[str], list[str]]:
    """Return the commits that are fixes, and a note if some that were listed are unknown."""
    commits = source.commits
    if pattern is None and hashes is None:
        return {own for own, commit in commits.items() if sounds_like_a_fix(commit)}, []
    try:
        search = re.compile(pattern or "(?!)", re.IGNORECASE | re.MULTILINE).search
    except re.error as error:
        raise UsageError(f"The fix pattern is no regular expression: {error}.") from None
    given = {each.lower() for each in _listed(hashes or ())}
    lengths = {len(each) for each in given if len(each) >= 7}
    found = {own[:n]: own for n in lengths for own in commits if own[:n] in given}
    if hashes is not None and not found:
        raise DataError("none of the listed fixes is 7 or more digits of a hash in its history.")
    unknown = [f"Listed fixes that are not in this history: {len(given) - len(found):,}."]
    fixes = {*found.values(), *(own for own in commits if search(commits[own].message))}
    return fixes, unknown * (len(found) < len(given))


def _by_date(source: Repository, months: int | None) -> list[tuple[str, str]]:
    """Return the commit in force as each period of the calendar began, by the name of its table."""
    line = source.first_parents(source.head)
    # Sorted, so that a commit with a wrong clock shifts a cut by one commit at most.
    times = np.sort([source.commits[own].time for own in line]).astype("datetime64[s]")
    for step in [months] if months else [6, 3, 1]:
        periods = times.astype("datetime64[M]").astype(int) // step
        starts = ((periods + 1) * step).astype("datetime64[M]")
        ends = np.flatnonzero(np.diff(periods))
        cuts = [(f"{source.name}-{starts[i]}-01", line[i]) for i in ends]
        if len(cuts) > 3:
            break
    return cuts


def _by_tag(source: Repository, pattern: str, last: int) -> list[tuple[str, str]]:
    """Return the first release at each point where releases leave HEAD's line of first parents."""
    fork = {own: place for place, own in enumerate(source.first_parents(source.head))}
    for own, commit in source.commits.items():
        fork.setdefault(own, max((fork[parent] for parent in commit.parents), default=-1))
    tags = [t for t in source.tags if fnmatchcase(t, pattern) and not _CANDIDATE.search(t)]
    first = {fork.get(source.tags[t], -1): t for t in sorted(tags, key=version_key, reverse=True)}
    tags = [first[place] for place in sorted(first) if place >= 0][-last - 1 :]
    if len(tags) < 2:
        raise DataError(f"it needs two release tags that match {pattern!r}, and has {len(tags)}.")
    versions = (re.sub(r"\W", ".", re.sub(r"^.*[-_/@](?=v?\d+[._]\d)", "", t)) for t in tags)
    names = [f"{source.name}-{version}" for version in versions]
    projects = {project_of(Path(f"{name}.csv")) for name in names}
    if len(projects) > 1 or names != sorted(set(names), key=version_key):
        names = [f"{source.name}-{fork[source.tags[tag]] + 1}" for tag in tags]
    return [(name, source.tags[tag]) for name, tag in zip(names, tags, strict=True)]
