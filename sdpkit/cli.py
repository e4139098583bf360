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
from sdpkit.errors import UsageError
from sdpkit.files import notebooks
from sdpkit.options import LISTS, OPTIONS, check_read
from sdpkit.plan import check_data, plan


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
    _add_reading(add)
    add = command(_report)
    add(
        "out", nargs="?", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    add = command(_data)
    add("sources", nargs="*", metavar="FILE_OR_NAME")
    add("--fetch", action="store_true", help="download every public set, or those named")
    add("--no-label", action="store_true", help="the table has no bug data")
    _add_reading(add)
    add = command(_init)
    add("folder", type=Path, metavar="DIR")
    return parser


class _Reading(argparse.Action):
    """Collect the loader's options in the order given, since `--for` bears on those after it."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: Any = None) -> None:
        namespace.reading = [*namespace.reading, (self.const, value)]


def _add_reading(add: Any) -> None:
    scope = {"for": ("FILE", "apply the options after it to this file, or pattern, alone")}
    for name, (kind, meaning) in (OPTIONS | scope).items():
        flag = f"--{name.replace('_', '-')}"
        add(
            flag,
            action=_Reading,
            dest="reading",
            const=name,
            default=[],
            metavar=kind,
            help=meaning,
        )


def _read(options: argparse.Namespace) -> dict[str, Any]:
    """Return the loader's flags as the notebooks' parameter `read`."""
    read: dict[str, Any] = {}
    scope = read
    for name, value in options.reading:
        if name == "for":
            scope = read.setdefault("files", {}).setdefault(value, {})
        elif name in LISTS:
            try:
                scope[name] = [*scope.get(name, []), *parameters.as_list(value)]
            except ValueError:
                raise UsageError(f"Give {name} as JSON or with commas, not {value!r}.") from None
        elif scope.setdefault(name, value) != value:
            raise UsageError(
                f"--{name} is given twice. Put --for FILE before a file's own options."
            )
    for file in [file for file, own in read.get("files", {}).items() if not own]:
        raise UsageError(f"--for {file} must come before the options that are for that file.")
    return check_read(read)


def _reproduce(options: argparse.Namespace) -> int:
    """Run notebooks, and write their tables, figures and report."""
    known = notebooks()
    names = list(dict.fromkeys(options.notebooks or known))
    for name in names:
        if name not in known:
            raise UsageError(f"There is no notebook {name!r}. Choose from: {', '.join(known)}.")
    given = _given_parameters(options)
    declared = {name: parameters.declared(known[name]) for name in names}
    runs, remarks = plan(declared, given, named=bool(options.notebooks))
    out = (options.out or Path("results/demo" if given.get("demo") else "results")).expanduser()
    for name in runs:
        results.check_folder(out / name, "notebook.ipynb")
    check_data(runs)

    from sdpkit import runner, site

    site.check_index(out)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the kernel is stopped too
    for remark in remarks:
        print(remark)
    finished = []
    for name, own in runs.items():
        print(f"{name}: running", flush=True)
        started = time.perf_counter()
        try:
            runner.run_notebook(known[name], own, out)
        except runner.NotebookError as error:
            print(f"sdpkit: {error}", file=sys.stderr)
        else:
            finished.append(name)
            print(f"{name}: done in {time.perf_counter() - started:.0f} s")
    if finished:
        print(f"Report: {site.build(out).absolute()}")
    return int(finished != list(runs))


def _given_parameters(options: argparse.Namespace) -> dict[str, Any]:
    given = dict(options.p)
    if len(given) < len(options.p):
        raise UsageError("A parameter is given twice. Give a list as JSON or with commas.")
    if "output_dir" in given:
        raise UsageError("Choose the output folder with --out.")
    if options.reading and "read" in given:
        raise UsageError("Give the loader's options either as flags or as -p read.")
    flags = {"n_jobs": options.jobs, "demo": options.demo or None, "read": _read(options) or None}
    given |= {name: value for name, value in flags.items() if value is not None}
    given = parameters.check(given | ({"cache": False} if options.no_cache else {}))
    if given.get("demo") and (data := given.keys() & {"datasets", "pairs", "read"}):
        raise UsageError(f"--demo brings its own data, so it cannot be combined with {min(data)}.")
    return given


def _report(options: argparse.Namespace) -> None:
    """Rebuild the HTML from executed notebooks, computing nothing."""
    from sdpkit import site

    print(f"Report: {site.build(options.out.expanduser()).absolute()}")


def _data(options: argparse.Namespace) -> None:
    """List the public data sets, or show how tables are read."""
    from sdpkit.data import catalogue, fetch
    from sdpkit.data.describe import explain
    from sdpkit.data.experiment import load_each, refuse

    read = _read(options)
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
    """Copy the notebooks to a folder, to explore them in JupyterLab."""
    copies = {options.folder.expanduser() / path.name: path for path in notebooks().values()}
    for taken in filter(Path.exists, copies):
        raise UsageError(f"{taken} already exists, so nothing was copied.")
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        print(shutil.copyfile(source, target))
