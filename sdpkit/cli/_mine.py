"""The arguments and the handler of `sdpkit mine`, and what `sdpkit rank` shares with it."""

import argparse
import re
from typing import Any

import sdpkit
from sdpkit._files import from_home
from sdpkit._jobs.store import write_keeping_edits
from sdpkit.errors import DataError


def add_arguments(add: Any) -> None:
    add("repository", metavar="REPO", help="a git repository, bare or not")
    add("--out", type=from_home, required=True, metavar="DIR", help="the folder for the tables")
    add("--months", type=int, metavar="N", help="between snapshots (default: 6)")
    add("--tags", nargs="?", const="*", metavar="PATTERN", help="cut at tags, not by date")
    add("--last", type=int, default=10, metavar="N", help="snapshots to take (default: 10)")
    add_mining_flags(add)


def add_mining_flags(add: Any) -> None:
    add("--fix-pattern", metavar="REGEX", help="finds a repository's fixes by their messages")
    add("--fix-commits", type=from_home, metavar="FILE", help="lists its fixes, a hash to a line")
    add("--include", action="append", metavar="PATHS", help="take these files, such as 'tests/*'")
    add("--exclude", action="append", metavar="PATHS", help="leave these files out")


def mining_flags(options: argparse.Namespace) -> dict[str, Any]:
    given = {name: vars(options)[name] for name in ("fix_pattern", "include", "exclude")}
    if options.fix_commits:
        listed = options.fix_commits.read_text("utf-8-sig", "replace")
        given["fix_commits"] = re.findall(r'(?im)^[ "]*([0-9a-f]+)\b', listed)
    return {name: value for name, value in given.items() if value is not None}


def mine(options: argparse.Namespace) -> None:
    """Write a labelled table for each snapshot of a git repository."""
    from sdpkit._output.text import to_csv
    from sdpkit.mining._git import printable

    cuts = {name: vars(options)[name] for name in ("months", "tags", "last")}
    tables, _, notes = sdpkit.mine(options.repository, **cuts, **mining_flags(options))
    files = {}
    for name, table in tables.items():
        defective = (table["bugs"] > 0).sum()
        usable = 2 <= defective <= len(table) - 2  # notebooks refuse the others
        path = options.out / ("" if usable else "too-few-of-a-class") / f"{name}.csv"
        files[path] = to_csv(table)
        notes.append(f"{path}: {len(table):,} files, {defective:,} defective")
    if not files:
        raise DataError("The history is too short: a snapshot needs a whole period after it.")
    notes += write_keeping_edits(files, apart=True)
    if others := sorted(path.name for path in options.out.glob("*.csv") if path not in files):
        notes.append(f"Also in {options.out}, but not from this run: {', '.join(others)}")
    print(*map(printable, notes), sep="\n")
