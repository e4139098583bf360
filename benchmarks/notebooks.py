"""Time and peak memory of `sdpkit reproduce`, as a user runs it. It needs a quiet machine.

    python benchmarks/notebooks.py [NOTEBOOK | all | demo ...]

Each notebook, and then `all` together, is run with an empty cache on one worker and on two, then
with its folds cached, and then unchanged. `demo` is run with the kernels uncompiled and compiled.
Memory is the sum over all processes, with shared pages divided among them where the system can.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from sdpkit._files import notebooks
from sdpkit.data import catalogue, fetch


def run(label: str, arguments: list[str], cache: Path, kernels: Path) -> float:
    """Print a row of the table, and return its wall seconds."""
    command = [sys.executable, "-m", "sdpkit", "reproduce", *arguments, "--out", cache / "out"]
    variables = {"SDPKIT_CACHE": str(cache), "NUMBA_CACHE_DIR": str(kernels)}
    cpu, workers, peak, started = {}, set(), 0, time.perf_counter()
    with psutil.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            memory = 0
            with suppress(psutil.Error):  # one of them has just ended
                for each in [process, *process.children(recursive=True)]:
                    used = each.memory_full_info()
                    memory += getattr(used, "pss", used.rss)
                    cpu[each.pid] = sum(each.cpu_times()[:2])
                    if process.pid not in (each.pid, each.ppid()):
                        workers.add(each.pid)
            peak = max(peak, memory)
            with suppress(psutil.TimeoutExpired):
                process.wait(0.5)
    seconds, parallel = time.perf_counter() - started, sum(cpu[pid] for pid in workers)
    if process.returncode:
        sys.exit(f"{label} failed")
    cells = (
        f"{seconds:.1f} | {sum(cpu.values()) - parallel:.0f} | {parallel:.0f} | {peak / 1e6:.0f}"
    )
    print(f"| {label} | {cells} |", flush=True)
    return seconds


def main(names: list[str], scratch: Path) -> None:
    kernels, ratios = scratch / "kernels", []
    print("| Run | Wall s | CPU s outside workers | CPU s in workers | Peak MB |")
    print("|---|---|---|---|---|")
    run("demo, compiling the kernels", ["--demo"], scratch / "first", kernels)
    for name in names:
        if name == "demo":
            run("demo", ["--demo"], scratch / name, kernels)
            continue
        which, cache = [name] * (name != "all"), scratch / name
        one = run(f"{name}, 1 worker", [*which, "--jobs", "1"], scratch / f"{name}-1", kernels)
        two = run(f"{name}, 2 workers", [*which, "--jobs", "2"], cache, kernels)
        # Another --jobs is another run, so the notebook executes, but it finds every fold.
        folds = run(f"{name}, folds cached", [*which, "--jobs", "3"], cache, kernels)
        again = run(f"{name}, unchanged", [*which, "--jobs", "2"], cache, kernels)
        ratios.append(f"| {name} | {one / two:.2f} | {folds / two:.2f} | {again / two:.3f} |")
    print("\n| Run | 1 worker / 2 workers | Folds cached / first | Unchanged / first |")
    print("|---|---|---|---|", *ratios, sep="\n")


if __name__ == "__main__":
    # Downloads are not timed. The sets lie two levels down, in SDPKIT_DATA or in the usual cache.
    files = [fetch(name) for name in catalogue().index]
    os.environ["SDPKIT_DATA"] = str(files[0].parents[1])
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or ["demo", *notebooks(), "all"], Path(folder))
