"""Run notebooks side by side, and put each one's results in place as it finishes."""

import os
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

from sdpkit._files import discard, write_whole
from sdpkit._jobs import cluster
from sdpkit._output import results
from sdpkit.cli._replay import Finished, Replay
from sdpkit.errors import UsageError

_Plan = Mapping[Path, Mapping[str, Any]]
_Outcome = tuple[str, Finished | Exception, str]  # a notebook, its run, and how that was had
_CLEAR = "\r\x1b[K"  # wipes a progress bar from a terminal


def reproduce(notebooks: _Plan, out: Path, scheduler: str | None = None) -> int:
    """Run each notebook with its checked parameters, build the report, and return the exit status.

    If one fails, the rest still finish. KeyboardInterrupt comes out once every kernel has ended.
    """
    results.check_writable(out)
    for source in notebooks:
        results.check_folder(out / source.stem, "notebook.ipynb")
        if (failed := _failed(out, source.stem)).exists() and not _is_executed(failed):
            results.check_absent(failed)
    from sdpkit._output import pages as site

    site.check_index(out)
    succeeded, index = [], None
    with _settings(scheduler), closing(_outcomes(*_share_cores(notebooks))) as outcomes:
        for together in outcomes:
            placed = [_place(out, *outcome) for outcome in together]
            succeeded += placed
            try:
                index = site.build(out) if any(placed) else index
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


def _outcomes(notebooks: _Plan, at_once: int) -> Generator[list[_Outcome], None, None]:
    """Yield the runs that the cache holds, then the others as they end. Closing stops them."""
    replays = {source: Replay(source, own) for source, own in notebooks.items()}
    stored = {source: run for source in notebooks if (run := replays[source].get())}
    yield [(source.stem, run, "from the cache") for source, run in stored.items()]
    if len(stored) == len(notebooks):
        return
    from sdpkit.cli import _runner as runner

    stop, running = Event(), {}

    def execute(source: Path) -> _Outcome:  # in a thread, which only waits for the kernel
        name, started = source.stem, time.perf_counter()
        say(f"{name}: running", sys.stdout)
        running[name] = started
        stderr = SimpleNamespace(write=partial(show, name), flush=sys.stderr.flush)
        try:
            run = runner.execute(source, notebooks[source], stop, stderr)
        except (runner.NotebookError, OSError, ValueError) as error:
            return name, error, ""
        finally:
            del running[name]
        return name, run, f"in {time.perf_counter() - started:.0f} s"

    def show(name: str, text: str) -> None:
        if not sys.stderr.isatty():
            return
        if "\r" not in text:
            sys.stderr.write(text)
        elif name == next(iter(running.copy())):  # a terminal has one line for a progress bar
            bar = text.rpartition("\r")[2].strip()
            sys.stderr.write(f"{_CLEAR}{name} {bar}"[:80] if bar else _CLEAR)

    threads = ThreadPoolExecutor(at_once)
    try:
        waiting = {threads.submit(execute, each): each for each in notebooks if each not in stored}
        while waiting:
            done = wait(waiting, return_when=FIRST_COMPLETED).done
            ended = {waiting.pop(future): future.result() for future in done}
            for source, (_, outcome, _) in ended.items():
                if not isinstance(outcome, Exception):
                    replays[source].put(*outcome)
            yield list(ended.values())
    finally:
        # A second Ctrl-C would end this process first. A kernel would inherit SIG_IGN.
        with _on(signal.SIGINT, lambda *_: None), _on(signal.SIGTERM, lambda *_: None):
            stop.set()
            threads.shutdown(cancel_futures=True)


def _place(out: Path, name: str, run: Finished | Exception, how: str) -> bool:
    """Publish a notebook's results, or say why there are none and return False."""
    if not isinstance(run, Exception):
        try:
            results.publish(out / name, *run)
            _failed(out, name).unlink(missing_ok=True)
        except (UsageError, OSError) as error:
            run = error
        else:
            say(f"{name}: done {how}", sys.stdout)
            return True
    say(f"sdpkit: {name}: {run}", sys.stderr)
    if notebook := getattr(run, "partial", None):
        with suppress(OSError):  # a full disk must not hide the first error
            write_whole({_failed(out, name): notebook})
            say(f"Partial notebook: {_failed(out, name)}", sys.stderr)
    return False


def _failed(out: Path, name: str) -> Path:
    return out / f"{name}.failed.ipynb"


def _is_executed(notebook: Path) -> bool:
    return b'"injected-parameters"' in notebook.read_bytes()


def say(line: str, stream: Any) -> None:
    """Print a line in one piece. The work goes on if nobody reads it any more."""
    try:
        print(f"{_CLEAR * stream.isatty()}{line}\n", end="", file=stream, flush=True)
    except OSError:
        discard(stream)
