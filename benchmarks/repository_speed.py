"""Time `sdpkit rank` and `sdpkit mine` on repositories, beside PyDriller reading the same history.

python benchmarks/repository_speed.py REPO ...    PyDriller must be importable; it is no dependency
python benchmarks/repository_speed.py             on made-up histories of growing length

Each figure is of a fresh process and its children, so imports count. sdpkit keeps nothing between
runs, so a rerun costs as much as the first. PyDriller reads an even sample of the commits, and its
time is scaled up to all of them.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from repositories import grown

SAMPLE = 500
PYDRILLER = """
import sys
from pydriller import Git

repository = Git(sys.argv[1])
for own in sys.argv[2:]:
    commit = repository.get_commit(own)
    facts = [commit.msg, commit.author.email, commit.committer_date]
    facts += [(file.old_path, file.new_path, file.change_type) for file in commit.modified_files]
"""
HISTORY = "import sys, sdpkit; sdpkit.mine(sys.argv[1], n_jobs=None)"


def cost(*arguments: str | Path) -> tuple[float, float, float]:
    """Return the CPU seconds, the wall seconds and the peak memory in MB, on Linux."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *arguments], env=environment, stdout=quiet)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments[:4]}")
    return used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss / 1024


def show(name: str, cpu: float, wall: float, memory: float, peer: float | None = None) -> None:
    ratio = f", {cpu / peer:.2f} of PyDriller's CPU" if peer else ""
    print(f"  {name}: {cpu:.1f} CPU s, {wall:.1f} s, {memory:.0f} MB{ratio}", flush=True)


def real(path: str, folder: Path) -> None:
    # PyDriller writes to a repository's settings, so it gets a clone that borrows the objects.
    subprocess.run(["git", "clone", "-q", "--shared", "-n", path, folder / "copy"], check=True)
    commits = subprocess.check_output(["git", "-C", path, "rev-list", "HEAD"], text=True).split()
    sample = commits[:: max(len(commits) // SAMPLE, 1)]
    start = cost("-c", PYDRILLER, folder / "copy")[0]
    reading = cost("-c", PYDRILLER, folder / "copy", *sample)[0] - start
    peer = start + reading * len(commits) / len(sample)
    print(f"{path}, {len(commits):,} commits: PyDriller {peer:.0f} CPU s")
    show("mining without lizard", *cost("-c", HISTORY, path), peer)
    show("sdpkit mine", *cost("-m", "sdpkit", "mine", path, "--out", folder / "out"), peer)
    show("sdpkit rank", *cost("-m", "sdpkit", "rank", path))


def main() -> None:
    for given in sys.argv[1:] or [10_000, 100_000]:
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(given, str):
                real(given, Path(folder))
            else:
                repo = grown(Path(folder) / "shop", given, given // 20, days=3650 / given)
                print(f"{given:,} commits to {given // 20:,} files")
                show("sdpkit rank", *cost("-m", "sdpkit", "rank", repo.path))


if __name__ == "__main__":
    main()
