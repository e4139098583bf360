"""The `sdpkit` command. Each subcommand imports what it needs, so that help is instant."""

import argparse
import logging
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sdpkit
from sdpkit import parameters, results
from sdpkit.errors import UsageError, did_you_mean
from sdpkit.files import notebooks


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return options.command(options) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 0
    except (UsageError, OSError) as error:
        print(f"sdpkit: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        logging.getLogger("asyncio").disabled = True  # it would list the tasks left waiting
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
    add("notebooks", nargs="*", metavar="NOTEBOOK", help=f"{', '.join(notebooks())} (default: all)")
    add(
        "-p",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter; give a list as JSON or with commas",
    )
    add("--out", type=Path, metavar="DIR", help="default: results, or results/demo with --demo")
    add("--jobs", metavar="N", help="worker processes (default: one per core)")
    add("--demo", action="store_true", help="use synthetic data and download nothing")
    add("--no-cache", action="store_true", help="neither read nor store cached results")
    add = command(_report)
    add(
        "out", nargs="?", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    add = command(_data)
    add("source", nargs="?", metavar="FILE_OR_NAME")
    add("--fetch", action="store_true", help="download every public set, or the one named")
    add = command(_init)
    add("folder", type=Path, metavar="DIR")
    return parser


def _reproduce(options: argparse.Namespace) -> int:
    """Run notebooks, and write their tables, figures and report."""
    known = notebooks()
    names = list(dict.fromkeys(options.notebooks or known))
    for name in names:
        if name not in known:
            raise UsageError(f"There is no notebook {name!r}. Choose from: {', '.join(known)}.")
    given = _given_parameters(options, {name: parameters.declared(known[name]) for name in names})
    out = (options.out or Path("results/demo" if given.get("demo") else "results")).expanduser()
    for name in names:
        results.check_folder(out / name, "notebook.ipynb")

    from sdpkit import runner, site

    site.check_index(out)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the kernel is stopped too
    finished = []
    for name in names:
        print(f"{name}: running", flush=True)
        started = time.perf_counter()
        try:
            runner.run_notebook(known[name], given, out)
        except runner.NotebookError as error:
            print(f"sdpkit: {error}", file=sys.stderr)
        else:
            finished.append(name)
            print(f"{name}: done in {time.perf_counter() - started:.0f} s")
    if finished:
        print(f"Report: {site.build(out).absolute()}")
    return int(finished != names)


def _given_parameters(
    options: argparse.Namespace, declared: dict[str, list[str]]
) -> dict[str, Any]:
    given = dict(options.p)
    if len(given) < len(options.p):
        raise UsageError("A parameter is given twice. Give a list as JSON or with commas.")
    if "output_dir" in given:
        raise UsageError("Choose the output folder with --out.")
    flags = {"n_jobs": options.jobs, "demo": options.demo or None}
    given |= {name: value for name, value in flags.items() if value is not None}
    given |= {"cache": False} if options.no_cache else {}
    for notebook, names in declared.items():
        for name in sorted(given.keys() - names):
            raise UsageError(
                f"{notebook} has no parameter {name!r}.{did_you_mean(name, names)} "
                f"It takes: {', '.join(names)}."
            )
    given = parameters.check(given)
    if given.get("demo") and (data := given.keys() & {"datasets", "pairs", "read"}):
        raise UsageError(f"--demo brings its own data. Leave out either it or -p {min(data)}.")
    return given


def _report(options: argparse.Namespace) -> None:
    """Rebuild the HTML from executed notebooks, computing nothing."""
    from sdpkit import site

    print(f"Report: {site.build(options.out.expanduser()).absolute()}")


def _data(options: argparse.Namespace) -> None:
    """List the public data sets, or show how one table is read."""
    from sdpkit.data import catalogue, fetch, load

    if options.source:
        data = load(options.source)
        print(
            f"{data.source}: {len(data.y)} modules, {data.y.sum()} defective ({data.y.mean():.1%})"
        )
        print(f"Label: {data.label}")
        print(f"Metrics ({data.X.shape[1]}): {', '.join(data.X)}")
        print(f"Missing cells: {data.X.isna().to_numpy().sum()}")
        for column, reason in data.set_aside.items():
            print(f"Set aside: {column!r}, {reason}")
    elif options.fetch:
        for name in catalogue().index:
            print(fetch(name), flush=True)
    else:
        print(catalogue()[["rows", "defective", "metrics"]].rename_axis(None).to_string())


def _init(options: argparse.Namespace) -> None:
    """Copy the notebooks to a folder, to explore them in JupyterLab."""
    copies = {options.folder.expanduser() / path.name: path for path in notebooks().values()}
    for taken in filter(Path.exists, copies):
        raise UsageError(f"{taken} already exists, so nothing was copied.")
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        print(shutil.copyfile(source, target))
