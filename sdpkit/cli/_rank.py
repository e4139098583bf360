"""The arguments and the handler of `sdpkit rank`."""

import argparse
import re
from pathlib import Path
from typing import Any

import sdpkit
from sdpkit._files import from_home
from sdpkit.cli._mine import add_mining_flags, mining_flags, write_keeping_edits
from sdpkit.cli._reading import add_flags, read_flags
from sdpkit.errors import UsageError

HEADER = b"module,rank,score,flagged,size,cumulative_size,reasons,row\n"


def add_arguments(add: Any) -> None:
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
    read, (*old, new) = read_flags(options) | mining_flags(options), options.sources
    if options.top < 1:
        raise UsageError(f"--top must be at least 1, got {options.top}.")
    if options.out:
        _check_out(options.out, options.sources)

    from sdpkit._output.text import to_csv
    from sdpkit.ranking._terminal import summary

    ranking = sdpkit.rank(
        old or new,
        new if old else None,
        modules=options.modules,
        lines=options.lines,
        size_metric=options.size_metric,
        history=not options.no_history,
        seed=options.seed,
        **read,
    )
    ending = ["For the whole list, add --out."]
    if options.out:
        files = {options.out: to_csv(ranking.assign(row=ranking.index + 1), index=False)}
        ending = [*write_keeping_edits(files), f"The whole list: {options.out}"]
    unit = "modules" if options.modules else "lines" if options.lines else None
    print(summary(ranking, options.top, unit), "", *ending, sep="\n")


def _check_out(out: Path, sources: list[str]) -> None:
    """Let the list replace only an earlier list, and not one to which columns were added."""
    if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".arff", ".tsv", ".json"):
        raise UsageError(f"The list is written as CSV, so it cannot be named {out}.")
    if not out.exists():
        return
    if any(path.exists() and path.samefile(out) for path in map(from_home, sources)):
        raise UsageError(f"{out} is an input, so the list cannot be written to it.")
    if out.is_file():
        with out.open("rb") as file:
            saved = re.findall(rb"[a-z_]+", file.readline(1000))  # as a spreadsheet may save it
            if b",".join(saved) + b"\n" == HEADER or not file.tell():
                return
    raise UsageError(
        f"{out} exists and is not an earlier list with the same columns. "
        "Remove it, or choose another name."
    )
