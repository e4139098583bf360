"""The `sdpkit` command. Each subcommand imports what it needs, so that help is instant."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sdpkit
from sdpkit._files import discard, from_home, kit_folder, notebooks, write_whole
from sdpkit._settings import parameters
from sdpkit.cli import _rank as rank
from sdpkit.cli._plan import check_data, find_notebooks, plan
from sdpkit.cli._reading import add_flags, read_flags
from sdpkit.errors import UsageError


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that its encoding lacks
    try:
        status = options.command(options) or 0
        print(end="", flush=True)
        return status
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        discard(sys.stdout)
        return 0
    except (UsageError, OSError) as error:
        print(f"sdpkit: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("sdpkit: interrupted. Run it again to resume.", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sdpkit", description=sdpkit.__doc__)
    parser.add_argument("--version", action="version", version=f"sdpkit {sdpkit.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Any) -> Any:
        name, about = function.__name__.lstrip("_"), function.__doc__
        subparser = commands.add_parser(name, help=about, description=about)
        subparser.set_defaults(command=function)
        return subparser.add_argument

    add = command(_reproduce)
    add("notebooks", nargs="*", metavar="NOTEBOOK", help=f"PATH.ipynb, or {', '.join(notebooks())}")
    about = "set a parameter; give a list as JSON or with commas"
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help=about)
    add("--out", type=from_home, metavar="DIR", help="default: results, or results/demo")
    add("--jobs", metavar="N", help="worker processes (default: one per core)")
    add("--demo", action="store_true", help="use synthetic data and download nothing")
    add("--scheduler", metavar="ADDRESS", help="run the folds on this Dask cluster")
    add("--no-cache", action="store_true", help="neither read nor store cached results")
    add_flags(add)
    add = command(_report)
    add("out", nargs="?", type=from_home, default="results", metavar="DIR", help="default: results")
    add = command(_data)
    add("sources", nargs="*", metavar="FILE_OR_NAME")
    add("--fetch", action="store_true", help="download every public set, or those named")
    add("--no-label", action="store_true", help="the table has no bug data")
    add_flags(add)
    rank.add_rank_arguments(command(rank.rank))
    rank.add_mine_arguments(command(rank.mine))
    command(_init)("folder", type=from_home, metavar="DIR")
    command(_new)("name", metavar="NAME")
    return parser


def _reproduce(options: argparse.Namespace) -> int:
    """Run notebooks, and write their tables, figures and report."""
    given = _given_parameters(options)
    sources = find_notebooks(options.notebooks)
    declared = {name: parameters.declared(source) for name, source in sources.items()}
    runs, remarks = plan(declared, given, named=bool(options.notebooks))
    out = options.out or Path("results/demo" if given.get("demo") else "results")
    check_data(runs, declared)

    from sdpkit.cli._batch import reproduce, say

    for remark in remarks:
        say(remark, sys.stdout)
    return reproduce({sources[name]: own for name, own in runs.items()}, out, options.scheduler)


def _given_parameters(options: argparse.Namespace) -> dict[str, Any]:
    given = dict(options.p)
    if len(given) < len(options.p):
        raise UsageError("A parameter is given twice. Give a list as JSON or with commas.")
    if "output_dir" in given:
        raise UsageError("Choose the output folder with --out.")
    if options.reading and "read" in given:
        raise UsageError("Give the loader's options either as flags or as -p read.")
    flags = {
        "n_jobs": options.jobs,
        "demo": options.demo or None,
        "read": read_flags(options) or None,
        "cache": False if options.no_cache else None,
    }
    given |= {name: value for name, value in flags.items() if value is not None}
    given |= parameters.check({name: given[name] for name in given if name in parameters.RULES})
    if given.get("demo") and (data := given.keys() & {"datasets", "pairs", "read"}):
        raise UsageError(f"--demo brings its own data, so it cannot be combined with {min(data)}.")
    return given


def _report(options: argparse.Namespace) -> None:
    """Rebuild the HTML from executed notebooks, computing nothing."""
    from sdpkit._output import pages

    print(f"Report: {pages.build(options.out).absolute()}")


def _data(options: argparse.Namespace) -> None:
    """List the public data sets, or show how tables are read."""
    from sdpkit.data import catalogue, fetch
    from sdpkit.data._experiment import load_each, refuse
    from sdpkit.data._inspect import explain

    read = read_flags(options)
    if options.no_label and read.setdefault("label", False) is not False:
        raise UsageError("Give either --label or --no-label.")
    if options.sources:
        loaded, problems = load_each(options.sources, read)
        if shown := [explain(data) for data in loaded if data]:
            print("\n\n".join(shown))
        refuse(problems)
    elif read:
        raise UsageError("Name the file that these options are for.")
    elif options.fetch:
        for name in catalogue().index:
            print(fetch(name), flush=True)
    else:
        print(catalogue()[["rows", "defective", "metrics"]].rename_axis(None).to_string())


def _init(options: argparse.Namespace) -> None:
    """Copy the notebooks and their printed numbers to a folder, to explore them in JupyterLab."""
    sources = [*notebooks().values(), *sorted(kit_folder().glob("published/*.*"))]
    _create({options.folder / s.relative_to(kit_folder()): s.read_bytes() for s in sources})


def _new(options: argparse.Namespace) -> None:
    """Start a study of your own: a short notebook, and two files for a paper's printed numbers."""
    if not re.fullmatch(r"\w[\w.-]*", name := options.name.removesuffix(".ipynb")):
        raise UsageError(f"A study's name takes letters, digits, _, - and dots, got {name!r}.")
    if name in notebooks():
        raise UsageError(f"{name} is one of the kit's notebooks, which `sdpkit init` copies.")
    folders = {".ipynb": Path(), ".toml": Path("published"), ".csv": Path("published")}
    starts = {kind: Path(__file__).with_name(f"new{kind}").read_bytes() for kind in folders}
    _create({folders[k] / f"{name}{k}": starts[k].replace(b"STUDY", name.encode()) for k in starts})
    print(f"Run it with: sdpkit reproduce {name}.ipynb")


def _create(files: dict[Path, bytes]) -> None:
    for taken in filter(Path.exists, files):
        raise UsageError(f"{taken} already exists, so nothing was written.")
    write_whole(files)
    print(*files, sep="\n")
