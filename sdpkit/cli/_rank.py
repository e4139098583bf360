"""The arguments and the handler of `sdpkit rank`."""

import argparse
from pathlib import Path
from typing import Any

import sdpkit
from sdpkit._files import from_home, write_whole
from sdpkit.cli._reading import add_flags, read_flags
from sdpkit.errors import UsageError

HEADER = b"module,rank,score,flagged,size,cumulative_size,reasons,row\n"


def add_arguments(add: Any) -> None:
    add("old", nargs="+", metavar="OLD", help="labelled releases, oldest first: files or names")
    add("new", metavar="NEW", help="the release to test; labels in it are never used")
    add("--out", type=Path, metavar="FILE.csv", help="write the whole list")
    add("--modules", metavar="N", help="budget in modules: a number, or a share such as 20%%")
    add("--lines", metavar="N", help="budget in lines, likewise; it orders by risk per line")
    add("--size-metric", metavar="COLUMN", help="the lines of code (default: found by name)")
    add("--no-history", action="store_true", help="do not match modules by name with the last OLD")
    add("--top", type=int, default=15, metavar="N", help="rows to show (default: 15)")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_flags(add)


def rank(options: argparse.Namespace) -> None:
    """List the modules of a new release in the order to test them."""
    read = read_flags(options)
    if options.top < 1:
        raise UsageError(f"--top must be at least 1, got {options.top}.")
    if options.out:
        _check_out(from_home(options.out), [*options.old, options.new])

    from sdpkit._output.text import to_csv
    from sdpkit.ranking._terminal import summary

    ranking = sdpkit.rank(
        options.old,
        options.new,
        modules=options.modules,
        lines=options.lines,
        size_metric=options.size_metric,
        history=not options.no_history,
        seed=options.seed,
        **read,
    )
    if options.out:
        write_whole({options.out: to_csv(ranking.assign(row=ranking.index + 1), index=False)})
    unit = "modules" if options.modules else "lines" if options.lines else None
    print(summary(ranking, options.top, unit), end="\n\n")
    print(f"The whole list: {options.out}" if options.out else "For the whole list, add --out.")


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
            if file.read(len(HEADER)) in (HEADER, b""):
                return
    raise UsageError(
        f"{out} exists and is not an earlier list with the same columns. "
        "Remove it, or choose another name."
    )
