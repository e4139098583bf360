"""Run a notebook through papermill, and put its results in place only if it finishes."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill.translators import translate_parameters

from sdpkit import results
from sdpkit.files import write_whole


class NotebookError(RuntimeError):
    """A notebook stopped before its end. The message is meant for the user."""


def run_notebook(source: Path, parameters: Mapping[str, Any], out: Path) -> None:
    """Execute `source` with checked parameters, and publish its results as `out/<name>/`."""
    name = source.stem
    partial = out / f"{name}.failed.ipynb"
    with tempfile.TemporaryDirectory(prefix="sdpkit-") as temporary:
        scratch = Path(temporary)
        staging, executed = scratch / "results", scratch / "notebook.ipynb"
        try:
            notebook = papermill.execute_notebook(
                nbformat.read(source, as_version=4),
                executed,
                {**parameters, "output_dir": str(staging)},
                kernel_name="python3",
                kernel_manager_class=_own_interpreter(scratch),
                progress_bar=False,
                stderr_file=sys.stderr if sys.stderr.isatty() else None,  # the progress bars
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            notebook = nbformat.read(executed, as_version=4)
            write_whole({partial: _tidy(notebook, parameters)})
            raise NotebookError(
                f"{name}: {_describe(error)}\nPartial notebook: {partial}"
            ) from None
        run = results.read_run(staging)
        if run is None:
            raise NotebookError(f"{name}: the notebook ended without calling report.finish().")
        files = {file: (staging / file).read_bytes() for file in run["files"]}
    results.publish(out / name, files | {"notebook.ipynb": _tidy(notebook, parameters)}, run)
    partial.unlink(missing_ok=True)


def _own_interpreter(scratch: Path) -> type[AsyncKernelManager]:
    """Return a manager whose kernel is this Python, whatever kernels the user has installed."""

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            # A private socket, where the system has them and the path is short enough for one.
            if sys.platform != "win32" and len(bytes(scratch)) < 90:
                options |= {"transport": "ipc", "ip": str(scratch / "k")}
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

        async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
            # After Ctrl-C the kernel is still busy, and a polite request makes it print tracebacks.
            interrupted = isinstance(sys.exception(), KeyboardInterrupt)
            await super().shutdown_kernel(now or interrupted, restart)

    return Manager


def _describe(error: Exception) -> str:
    if not isinstance(error, papermill.PapermillExecutionError):
        return "the kernel died, perhaps for lack of memory."
    if error.ename in ("DataError", "UsageError"):
        return error.evalue
    return (
        f"cell {error.exec_count} failed with {error.ename}: {error.evalue.partition(chr(10))[0]}"
    )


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
            cell.outputs = [item for item in cell.outputs if "\r" not in item.get("text", "")]
    return f"{nbformat.writes(notebook)}\n".encode()
