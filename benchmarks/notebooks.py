"""Time and peak memory of `sdpkit reproduce`, as a user runs it. It needs a quiet machine.

    SDPKIT_DATA=FOLDER python benchmarks/notebooks.py [NOTEBOOK | all | demo ...]

Each notebook, or `all` the usual ones together, is run with an empty cache and then with its folds
cached. `demo` comes first, with the kernels uncompiled. Downloads would be timed too, so give the
data's folder. Memory is the sum over all processes, with shared pages divided among them.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def run(label: str, arguments: list[str], cache: Path) -> None:
    """Print a row of the table."""
    command = [sys.executable, "-m", "sdpkit", "reproduce", *arguments, "--out", cache / "out"]
    variables = {"SDPKIT_CACHE": str(cache), "NUMBA_CACHE_DIR": str(cache.parent / "kernels")}
    cpu, peak, started = {}, 0, time.perf_counter()
    with psutil.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            memory = 0
            with suppress(psutil.Error):  # one of them has just ended
                for each in [process, *process.children(recursive=True)]:
                    used = each.memory_full_info()
                    memory += getattr(used, "pss", used.rss)
                    cpu[each.pid] = sum(each.cpu_times()[:2])
            peak = max(peak, memory)
            with suppress(psutil.TimeoutExpired):
                process.wait(1)
    if process.returncode:
        sys.exit(f"{label} failed")
    seconds = time.perf_counter() - started
    print(f"| {label} | {seconds:.0f} | {sum(cpu.values()):.0f} | {peak / 1e6:,.0f} |", flush=True)


def main(names: list[str], scratch: Path) -> None:
    print("| Run | Wall s | CPU s | MB |\n|---|---|---|---|")
    run("demo, compiling the kernels", ["--demo"], scratch / "first")
    for name in names:
        arguments = {"all": [], "demo": ["--demo"]}.get(name, [name])
        run(f"{name}, empty cache", arguments, scratch / name)
        run(f"{name}, folds cached", arguments, scratch / name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or ["demo", "all", "cross-project", "replication"], Path(folder))
