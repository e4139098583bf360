"""Run notebooks side by side, and put each one's results in place as it finishes."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event
from types import SimpleNamespace
from typing import Any

from sdpkit._files import discard
from sdpkit._jobs import cluster
from sdpkit._jobs.store import keep_if_edited, write_keeping_edits
from sdpkit._output import pages, results
from sdpkit.cli import _runner as runner
from sdpkit.errors import UsageError

_Plan = Mapping[Path, Mapping[str, Any]]
_Outcome = tuple[str, Any, float]  # a notebook, its files and run.json or an error, and seconds
_CLEAR = "\r\x1b[K"  # wipes a progress bar from a terminal


def reproduce(notebooks: _Plan, out: Path, scheduler: str | None = None) -> int:
    """Run the notebooks, even after one fails, build the report, and return the exit status."""
    results.check_writable(out)
    for source in notebooks:
        results.check_folder(out / source.stem, "notebook.ipynb")
    pages.check_index(out)
    succeeded, index = [], None
    with _settings(scheduler), closing(_outcomes(*_share_cores(notebooks))) as outcomes:
        for outcome in outcomes:
            succeeded.append(_place(out, *outcome))
            try:
                index = pages.build(out) if succeeded[-1] else index
            except (UsageError, OSError) as error:
                say(f"sdpkit: the pages were not built: {error}", sys.stderr)
                succeeded, index = [*succeeded, False], None
    if index:
        say(f"Report: {index.absolute()}", sys.stdout)
    return int(not all(succeeded))


def _share_cores(notebooks: _Plan) -> tuple[_Plan, int]:
    """Return the notebooks with their numbers of workers, and how many of them run at once."""
    if len(notebooks) == 1:
        return notebooks, 1
    from joblib import cpu_count, effective_n_jobs

    workers = min(effective_n_jobs(own.get("n_jobs", -1)) for own in notebooks.values())
    if all(own.get("demo") for own in notebooks.values()):  # too small to repay starting workers
        return {source: {**own, "n_jobs": 1} for source, own in notebooks.items()}, workers
    # One notebook's folds fill the cores while another imports or draws, if all may be used.
    return notebooks, 2 if workers >= cpu_count() > 1 else 1


@contextmanager
def _settings(scheduler: str | None) -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, and name the scheduler to the kernels once it has answered."""
    with ExitStack() as undo:
        undo.enter_context(_on(signal.SIGTERM, signal.default_int_handler))
        if address := scheduler or cluster.address():
            cluster.check(address)
            undo.callback(os.environ.update, {cluster.VARIABLE: cluster.address()})
            os.environ[cluster.VARIABLE] = address
        yield


@contextmanager
def _on(number: int, handler: Any) -> Iterator[None]:
    earlier = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, earlier)


def _outcomes(notebooks: _Plan, at_once: int) -> Generator[_Outcome, None, None]:
    """Yield the notebooks' runs as they end. Closing stops them."""
    stop, running = Event(), {}

    def execute(source: Path) -> _Outcome:  # in a thread, which only waits for the kernel
        name, started = source.stem, time.perf_counter()
        say(f"{name}: running {source}", sys.stdout)
        running[name] = started
        stdout = SimpleNamespace(write=partial(show, name), flush=sys.stderr.flush)
        try:
            run = runner.execute(source, notebooks[source], stop, stdout)
        except (runner.NotebookError, OSError, ValueError) as error:
            return name, error, 0
        finally:
            del running[name]
        return name, run, time.perf_counter() - started

    def show(name: str, text: str) -> None:
        # A terminal has one line for a progress bar.
        if sys.stderr.isatty() and "\r" in text and name == next(iter(running.copy())):
            bar = text.rpartition("\r")[2].strip()
            width = shutil.get_terminal_size().columns
            sys.stderr.write(_CLEAR + f"{name}: {bar}"[: width - 1] * bool(bar))

    threads = ThreadPoolExecutor(at_once)
    try:
        waiting = {threads.submit(execute, each) for each in notebooks}
        while waiting:
            # On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
            done, waiting = wait(waiting, timeout=0.2, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        # A second Ctrl-C would end this process first. A kernel would inherit SIG_IGN.
        with _on(signal.SIGINT, lambda *_: None), _on(signal.SIGTERM, lambda *_: None):
            stop.set()
            threads.shutdown(cancel_futures=True)


def _place(out: Path, name: str, run: Any, seconds: float) -> bool:
    """Publish a notebook's results, or say why there are none and return False."""
    failed = out / f"{name}.failed.ipynb"
    if not isinstance(run, Exception):
        try:
            kept = [*filter(None, [results.publish(out / name, *run)]), *keep_if_edited(failed)]
            failed.unlink(missing_ok=True)
        except (UsageError, OSError) as error:
            run = error
        else:
            say(". ".join([f"{name}: done in {seconds:.0f} s", *kept]), sys.stdout)
            return True
    say(f"sdpkit: {name}: {run}", sys.stderr)
    if notebook := getattr(run, "partial", None):
        with suppress(OSError):  # a full disk must not hide the first error
            kept = write_keeping_edits({failed: notebook})
            say(". ".join([f"Partial notebook: {failed}", *kept]), sys.stderr)
    return False


def say(line: str, stream: Any) -> None:
    """Print a line in one piece. The work goes on if nobody reads it any more."""
    try:
        print(f"{_CLEAR * stream.isatty()}{line}\n", end="", file=stream, flush=True)
    except OSError:
        discard(stream)
