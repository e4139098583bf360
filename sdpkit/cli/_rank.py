"""The arguments and the handlers of `sdpkit rank` and `sdpkit mine`."""

import argparse
import re
from pathlib import Path
from typing import Any

import sdpkit
from sdpkit._files import from_home
from sdpkit._jobs.store import write_keeping_edits
from sdpkit.cli._reading import add_flags, read_flags
from sdpkit.errors import DataError, UsageError

HEADER = b"module,rank,score,flagged,size,cumulative_size,reasons,row\n"
OTHER_FORMATS = (".xlsx", ".xls", ".parquet", ".arff", ".tsv", ".json")


def add_rank_arguments(add: Any) -> None:
    about = "a git repository; or labelled releases, oldest first, and then the one to test"
    add("sources", nargs="+", metavar="REPO_OR_TABLE", help=about)
    add("--out", type=from_home, metavar="FILE.csv", help="write the whole list")
    add("--modules", metavar="N", help="budget in modules: a number, or a share such as 20%%")
    add("--lines", metavar="N", help="budget in lines, likewise; it orders by risk per line")
    add("--size-metric", metavar="COLUMN", help="the lines of code (default: found by name)")
    add("--no-history", action="store_true", help="do not match modules with earlier releases")
    add("--top", type=int, default=15, metavar="N", help="rows to show (default: 15)")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_mining_flags(add)
    add_flags(add)


def rank(options: argparse.Namespace) -> None:
    """List a repository's files, or a new release's modules, in the order to test them."""
    from sdpkit._output.text import to_csv
    from sdpkit._settings.checks import check_count
    from sdpkit.ranking._assessment import summary

    read, (*old, new) = read_flags(options) | mining_flags(options), options.sources
    check_count("--top", options.top)
    if options.out:
        _check_out(options.out)
    read |= {name: vars(options)[name] for name in ("modules", "lines", "size_metric", "seed")}
    ranking = sdpkit.rank(old or new, new if old else None, history=not options.no_history, **read)
    ending = ["For the whole list, add --out."]
    if options.out:
        files = {options.out: to_csv(ranking.assign(row=ranking.index + 1), index=False)}
        ending = [*write_keeping_edits(files), f"The whole list: {options.out}"]
    unit = "modules" if options.modules else "lines" if options.lines else None
    print(*summary(ranking, options.top, unit), "", *ending, sep="\n")


def _check_out(out: Path) -> None:
    """Let the list replace only an earlier list, and not one to which columns were added."""
    if out.suffix.lower() in OTHER_FORMATS or out.is_dir():
        raise UsageError(f"The list is written as CSV, so it cannot be named {out}.")
    if out.is_file():
        with out.open("rb") as file:
            words = re.sub(rb"[^a-z_]+", b" ", file.readline(1000).lower()).split()  # however saved
            if file.tell() and words != HEADER.strip().split(b","):
                raise UsageError(f"{out} is not an earlier list with the same columns; rename it.")


def add_mine_arguments(add: Any) -> None:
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
