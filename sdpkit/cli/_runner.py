"""Execute one notebook through papermill, away from the folder that its results will go to."""

import asyncio
import logging
import os
import signal
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from threading import Event
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.translators import translate_parameters

from sdpkit._files import NOTEBOOK_FOLDER
from sdpkit._output import results

logging.getLogger("papermill").addHandler(logging.NullHandler())  # its errors are raised too


class NotebookError(RuntimeError):
    """A notebook stopped before its end. The message is for the user; `partial` is what ran."""

    def __init__(self, message: str, partial: bytes = b"") -> None:
        super().__init__(message)
        self.partial = partial


def execute(
    source: Path, parameters: Mapping[str, Any], stop: Event, stdout: Any = None
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Execute `source` with checked parameters, and return its files and its `run.json`.

    Setting `stop`, from any thread, ends the kernel and its workers. `stdout` gets the cells' own.
    """
    started: list[nbformat.NotebookNode] = []  # papermill fills it in, even if it then raises
    with tempfile.TemporaryDirectory(prefix="sdpkit-", ignore_cleanup_errors=True) as temporary:
        scratch = Path(temporary)
        staging = scratch / "results"
        try:
            notebook = papermill.execute_notebook(
                nbformat.read(source, as_version=4),
                None,  # given a path, it would check and save the notebook twice for each cell
                {**parameters, "output_dir": str(staging)},
                kernel_name="python3",
                language="python",
                kernel_manager_class=_own_interpreter(scratch, source.absolute().parent, stop),
                progress_bar=False,
                stdout_file=stdout,
                on_notebook_start=lambda notebook: started.append(notebook),
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            raise NotebookError(_describe(error), _tidy(started[0], parameters)) from None
        except RuntimeError as error:
            log = (scratch / "log").read_text(errors="replace").strip() or str(error)
            raise NotebookError(f"the kernel failed: {log.splitlines()[-1]}") from None
        run = results.read_run(staging)
        if run is None:
            raise NotebookError("the notebook ended without calling report.finish().")
        files = {file: (staging / file).read_bytes() for file in run["files"]}
        files.pop(results.SHOWN, None)  # the notebook has it all
    return files | {"notebook.ipynb": _tidy(notebook, parameters)}, run


def _own_interpreter(scratch: Path, beside: Path, stop: Event) -> type[AsyncKernelManager]:
    """Return a manager whose kernel is this Python, whatever kernels the user has installed.

    It imports what this process would, which is what the cache's keys cover. So the current folder
    and the notebook's come last in its path, and it runs none of the user's start-up files.
    """
    environment = {"PYTHONSAFEPATH": "1", "PYTHONSTARTUP": "", "IPYTHONDIR": str(scratch)}
    environment[NOTEBOOK_FOLDER] = str(beside)
    path = [*map(str, sys.path), "", str(beside)]
    set_path = f"--IPKernelApp.exec_lines=__import__('sys').path[:] = {path!a}"

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # A private socket, where the system has them and the path is short enough for one.
            if sys.platform != "win32" and len(bytes(scratch)) < 90:
                options |= {"transport": "ipc", "ip": str(scratch / "k")}
            options |= {"connection_file": str(scratch / "kernel.json")}
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            options["extra_arguments"] = [*options.get("extra_arguments", []), set_path]
            with (scratch / "log").open("wb") as log:
                await super().start_kernel(stderr=log, env=os.environ | environment, **options)
            self._watching = asyncio.create_task(self._watch())

        async def _watch(self) -> None:
            while not stop.is_set():
                await asyncio.sleep(0.1)
            if self.has_kernel:
                await self.signal_kernel(signal.SIGTERM)
            await asyncio.sleep(self.shutdown_wait_time)  # a library may have caught that signal
            if self.provisioner and self.has_kernel:
                await self.provisioner.kill()

        async def cleanup_resources(self, restart: bool = False) -> None:  # type: ignore[override]
            self._watching.cancel()
            await super().cleanup_resources(restart)

        async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
            # SIGTERM ends the kernel and its workers at once, however busy. joblib's trackers
            # outlast it and free the semaphores; Jupyter's own way would wait, then kill them.
            if self.has_kernel:
                await self.signal_kernel(signal.SIGTERM)
                await self.finish_shutdown(pollinterval=0.01)

    return Manager


def _describe(error: Exception) -> str:
    if not isinstance(error, papermill.PapermillExecutionError):
        return "the kernel died, perhaps for lack of memory."
    if error.ename in ("DataError", "FetchError", "UsageError"):
        return error.evalue
    cause = error.evalue.partition("\n")[0]
    return f"cell {error.exec_count} failed with {error.ename}: {cause}"


def _tidy(notebook: nbformat.NotebookNode, parameters: Mapping[str, Any]) -> bytes:
    """Return an executed notebook without its scratch paths, timings and progress bars."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        if "injected-parameters" in (tags or []):
            cell.id = "injected-parameters"
            cell.source = translate_parameters("python3", "python", parameters)
        if cell.cell_type == "code":
            cell.outputs = [
                item
                for item in cell.outputs
                if not item.get("text", "").startswith("\r")
                and "saved" not in item.get("metadata", {}).get("sdpkit", {})
            ]
    return f"{nbformat.writes(notebook)}\n".encode()
