"""Runs of tiny notebooks that are repeated, overlapped, killed, and kept from writing."""

import ctypes
import errno
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from sdpkit._files import PACKAGE, notebooks
from sdpkit._output import results
from sdpkit.cli import _batch
from sdpkit.cli._batch import _share_cores, reproduce

pytestmark = [pytest.mark.usefixtures("empty_cache"), pytest.mark.slow]
STORED = Path(__file__).parents[2] / "figures/banp"
RUN = {"format": 1, "versions": {"sdpkit": "0"}, "data_sha256": {}}
# Importing sdpkit.report takes seconds, so the notebooks hand in a stored run with their `cells`.
FINISH = f"""
from pathlib import Path
from sdpkit._output import results
run = results.read_run(stored := Path({str(STORED)!r})) | {{"data_sha256": {{}}}}
files = {{name: (stored / name).read_bytes() for name in run["files"] if name != "notebook.ipynb"}}
results.publish(Path(output_dir), files | {{"tables/cells.csv": repr(cells).encode()}}, run)
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def toy(code, name="toy"):
    first = new_code_cell(
        "seed = 0\nn_jobs = -1\noutput_dir = ''", metadata={"tags": ["parameters"]}
    )
    notebook = new_notebook(cells=[first, new_code_cell(code), new_code_cell(FINISH)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    nbformat.write(notebook, f"{name}.ipynb")
    return Path(f"{name}.ipynb")


def command(before=lambda: None, *options):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # it is ignored in the background
        before()

    arguments = [sys.executable, "-m", "sdpkit", "reproduce", "toy", "--out", "out", *options]
    return psutil.Popen(arguments, stderr=subprocess.PIPE, text=True, preexec_fn=prepare)


def contents(folder):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def obey_permissions():
    """Make permission bits bind the program that this process starts next, even for root."""
    drop_capability, override_permissions = 24, 1  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE
    assert os.geteuid() or ctypes.CDLL(None).prctl(drop_capability, override_permissions) == 0


FOLDS = """
import sdpkit
from sdpkit.evaluation import evaluate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def hold(X):
    import os, time
    if os.path.exists("hold"):
        open(f"held-{os.getpid()}", "w").close()
        time.sleep(150)
    return X

held = make_pipeline(FunctionTransformer(hold), GaussianNB())
data = [sdpkit.load("synthetic/cedar-1")]
cells = [evaluate({"m": m}, data, n_jobs=2).scores.auc.tolist() for m in (GaussianNB(), held)]
"""


def test_a_stopped_run_leaves_earlier_results_and_nothing_else_and_then_resumes(empty_cache):
    assert reproduce({toy("cells = 'earlier'"): {}}, Path("out")) == 0
    earlier, cached = contents("out"), []
    toy(FOLDS)
    Path("hold").touch()
    ends = {
        signal.SIGINT: ("sdpkit: interrupted. Run it again to resume.\n", 130),
        signal.SIGKILL: ("", -signal.SIGKILL),
    }
    for stop, end in ends.items():
        with command() as run:
            wait_until(lambda: run.poll() is not None or len(list(Path().glob("held-*"))) == 2)
            (kernel,), started = run.children(), run.children(recursive=True)
            run.send_signal(stop)
            assert (run.communicate(timeout=120)[1], run.returncode) == end
        wait_until(lambda: all(map(has_ended, started)))  # noqa: B023
        assert not list(Path("/dev/shm").glob(f"*[-_]{kernel.pid}[-_]*"))
        assert contents("out") == earlier
        cached.append(contents(empty_cache))
        for held in list(Path().glob("held-*")):
            held.unlink()
    assert cached[0] == cached[1]  # a fold that was computed again would have been appended
    assert len(cached[0]) == 10  # the folds that ended

    Path("hold").unlink()
    assert reproduce({Path("toy.ipynb"): {}}, Path("out")) == 0
    exec(FOLDS.replace("n_jobs=2", "cache=False"), uninterrupted := {})
    assert Path("out/toy/tables/cells.csv").read_text() == repr(uninterrupted["cells"])


SLOW_TO_END = """
import signal, time
signal.signal(signal.SIGTERM, lambda *_: open("stopping", "w").close())
open("started", "w").close()
time.sleep(150)
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_second_interrupt_does_not_cut_the_stopping_short(stop):
    toy(SLOW_TO_END)
    with command() as run:
        wait_until(Path("started").exists)
        (kernel,) = run.children()
        run.send_signal(stop)
        wait_until(Path("stopping").exists)
        run.send_signal(stop)
        assert run.communicate(timeout=120)[1] == "sdpkit: interrupted. Run it again to resume.\n"
        assert (run.returncode, has_ended(kernel)) == (130, True)


KILL_AT_EACH_STEP = """
import itertools, json, os, signal, sys
from pathlib import Path
from sdpkit._output import results
run = json.loads(sys.argv[1])
for step in itertools.count():
    folder = Path(str(step))
    results.publish(folder, dict.fromkeys(["a", "tables/b", "notebook.ipynb"], b"old"), run)
    (folder / "index.html").write_bytes(results.PAGE_MARK + b"old")
    (folder / "tables/mine").write_text("mine")
    if not os.fork():
        steps = itertools.count()
        def hook(event, _):
            if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(hook)
        results.publish(folder, dict.fromkeys(["a", "figures/c", "notebook.ipynb"], b"new"), run)
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


def test_a_kill_at_any_step_of_publishing_never_mixes_two_runs():
    subprocess.run([sys.executable, "-c", KILL_AT_EACH_STEP, json.dumps(RUN)], check=True)
    old = dict.fromkeys(["a", "tables/b", "notebook.ipynb", "index.html"], b"old")
    new = dict.fromkeys(["a", "figures/c", "notebook.ipynb"], b"new")

    def seen(folder):
        files = {k: v for k, v in contents(folder).items() if not k.startswith(results.INCOMING)}
        assert files.pop("tables/mine") == b"mine"
        files = {name: text.removeprefix(results.PAGE_MARK) for name, text in files.items()}
        return files.pop("run.json", None), files

    folders, ends = list(Path().glob("[0-9]*")), []
    for record, files in map(seen, folders):
        assert len(set(files.values())) <= 1
        assert not record or files in (old, new)
    assert results.read_runs(Path()).keys() == set(folders)
    for folder in folders:
        record, files = seen(folder)
        ends.append(files)
        assert files in (old, new)
        assert set(json.loads(record)["files"]) == files.keys() - {"index.html"}
        results.publish(folder, {}, RUN)
        assert set(contents(folder)) == {"run.json", "tables/mine"}
    assert min(ends.count(old), ends.count(new)) > 5


def test_a_run_completes_another_notebooks_that_was_killed_on_its_way_in():
    shutil.copytree(STORED, f"out/banp/{results.INCOMING}")
    assert reproduce({toy("cells = 1"): {}}, Path("out")) == 0
    assert 'href="banp/index.html"' in Path("out/index.html").read_text()
    assert Path("out/banp/cells.csv").read_bytes() == (STORED / "cells.csv").read_bytes()


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_the_command_finishes_although_nobody_reads_its_output(unbuffered, monkeypatch):
    def close_the_reader():
        reader, writer = os.pipe()
        os.dup2(writer, 1)
        os.close(reader)

    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    toy("cells = 1")
    with command(close_the_reader) as run:
        assert (run.communicate()[1], run.returncode) == ("", 0)
    assert {"index.html", "toy/index.html"} < set(contents("out"))
    init = [sys.executable, "-m", "sdpkit", "init", "mine"]
    ended = subprocess.run(init, stderr=subprocess.PIPE, preexec_fn=close_the_reader)
    assert (ended.stderr, ended.returncode) == (b"", 0)
    assert contents("mine").keys() > {path.name for path in notebooks().values()}


def test_notebooks_overlap_and_finish_although_others_fail(capfd, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    wait = "import os, time\nfor _ in range(1200):\n    time.sleep(0.1 * (not os.path.exists('x')))"
    sources = [
        toy(f"{wait}\ncells = os.path.exists('x')", "waits"),
        toy("1 / 0", "fails"),
        toy("cells = open('x', 'w').close()", "last"),
    ]
    assert reproduce({each: {"n_jobs": 2} for each in sources}, Path("out")) == 1
    assert Path("out/waits/tables/cells.csv").read_text() == "True"
    assert {"last/index.html", "waits/index.html", "fails.failed.ipynb"} < set(contents("out"))
    printed = capfd.readouterr()
    assert printed.err.startswith("sdpkit: fails: cell 3 failed with ZeroDivisionError")
    assert printed.out.endswith(f"Report: {Path('out/index.html').absolute()}\n")


def test_a_kernel_imports_what_the_command_does_and_then_from_the_current_folder(monkeypatch):
    Path("profile_default/startup").mkdir(parents=True)
    Path("profile_default/startup/mine.py").write_text("started_up = True")
    monkeypatch.setenv("IPYTHONDIR", str(Path.cwd()))
    monkeypatch.setenv("PYTHONSTARTUP", "profile_default/startup/mine.py")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name in ("sdpkit", "joblib", "random"):
        Path(f"{name}.py").write_text("raise ImportError")
    Path("own.py").write_text("import sdpkit\ndef where(*_): return [sdpkit.__file__]")
    code = (
        "import own; from sdpkit._jobs.pool import Job, run_jobs\n"
        "in_workers = run_jobs(own.where, [Job(0, [0])] * 2, n_jobs=2, cache=False, label='')\n"
        "cells = own.where(), in_workers[0], 'started_up' in globals()"
    )
    assert reproduce({toy(code): {}}, Path("out")) == 0
    ours = [str(PACKAGE / "__init__.py")]
    assert Path("out/toy/tables/cells.csv").read_text() == repr((ours, ours, False))


def test_a_kernel_that_cannot_start_says_why(capfd, monkeypatch):
    Path("ipykernel_launcher.py").write_text("import broken_library")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    assert reproduce({toy("cells = 1"): {}}, Path("out")) == 1
    (message,) = capfd.readouterr().err.splitlines()
    assert message.startswith("sdpkit: toy: the kernel failed: ModuleNotFoundError")


@pytest.mark.parametrize(
    ("given", "at_once", "workers"),
    [({"n_jobs": 4}, 1, 4), ({"n_jobs": 8}, 2, 8), ({"n_jobs": 4, "demo": True}, 4, 1)],
)
def test_no_more_of_eight_cores_are_used_than_were_asked_for(monkeypatch, given, at_once, workers):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    shared = dict.fromkeys("abcdef", given | {"n_jobs": workers})
    assert _share_cores(dict.fromkeys("abcdef", given)) == (shared, at_once)


def test_a_notebook_that_opens_its_own_file_is_never_stale():
    source = toy("cells = open('mine').read()")
    for text in "12":
        Path("mine").write_text(text)
        assert reproduce({source: {}}, Path("out")) == 0
        assert Path("out/toy/tables/cells.csv").read_text() == repr(text)


def test_a_temporary_folder_that_cannot_be_removed_does_not_cost_the_run(monkeypatch):
    def in_use(path, *_, **__):
        raise OSError(errno.EBUSY, "in use by a worker", path)

    real = os.rmdir
    monkeypatch.setattr(
        os, "rmdir", lambda p, **k: (in_use if "/sdpkit-" in str(p) else real)(p, **k)
    )
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    assert reproduce({toy("cells = 1"): {}}, Path("out")) == 0
    assert list(Path().glob("sdpkit-*")) and Path("out/toy/run.json").exists()


def test_workers_end_with_their_notebook_where_there_are_no_process_groups(monkeypatch):
    monkeypatch.delattr(os, "killpg")
    code = (
        "import os; from sdpkit._jobs.pool import Job, run_jobs\n"
        "jobs = [Job(0, [0]), Job(0, [1])]\n"
        "cells = run_jobs(lambda *_: [os.getpid()], jobs, n_jobs=2, cache=False, label='')"
    )
    assert reproduce({toy(code): {}}, Path("out")) == 0
    (worker,), _ = json.loads(Path("out/toy/tables/cells.csv").read_text())
    wait_until(lambda: not psutil.pid_exists(worker) or has_ended(psutil.Process(worker)))


def test_the_command_never_waits_without_a_timeout(monkeypatch):
    """On Windows, Ctrl-C cannot interrupt such a wait."""
    timeouts, wait = [], _batch.wait
    monkeypatch.setattr(
        _batch, "wait", lambda *a, **k: timeouts.append(k["timeout"]) or wait(*a, **k)
    )
    assert reproduce({toy("cells = 1"): {}}, Path("out")) == 0
    assert len(timeouts) > 1 and max(timeouts) <= 1


def test_a_full_disk_or_a_read_only_folder_is_one_message_and_costs_nothing():
    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    def refusal(before):
        with command(before) as run:
            errors = run.communicate()[1]
        assert (run.returncode, contents("out/toy")) == (1, earlier)
        return errors

    assert reproduce({toy("cells = seed"): {}}, Path("out")) == 0
    earlier = contents("out/toy")
    message, partial = refusal(full_disk).splitlines()
    assert message.startswith("sdpkit: toy: ") and "File too large" in message
    assert partial == "Partial notebook: out/toy.failed.ipynb"
    Path("out/toy/tables").chmod(0o555)
    assert refusal(obey_permissions).endswith("tables is not a writable folder.\n")
    Path("out/toy").chmod(0o555)
    assert refusal(obey_permissions).startswith("sdpkit: Cannot write to out/toy: ")
    for folder, mode in {"out/toy/tables": 0o755, "out/toy": 0o755, "out": 0o555}.items():
        Path(folder).chmod(mode)
    assert refusal(obey_permissions).startswith("sdpkit: Cannot write to out: ")


KERNEL = """
from numba import njit

@njit(cache=True)
def kernel(x):
    return x + 1
"""
COMPILATIONS = (
    "from sdpkit.toy import kernel; kernel(1); print(sum(kernel.stats.cache_misses.values()))"
)


def test_a_kernel_compiles_once_on_a_read_only_install(empty_cache):
    install, home = Path("install").absolute(), Path("home").absolute()
    shutil.copytree(PACKAGE, install / "sdpkit", ignore=shutil.ignore_patterns("__pycache__"))
    (install / "sdpkit/toy.py").write_text(KERNEL)
    home.mkdir()
    for path in [home, *install.rglob("*")]:
        path.chmod(0o555)

    def compilations(cache):
        variables = {"PYTHONPATH": install, "HOME": home, "SDPKIT_CACHE": cache}
        command = [sys.executable, "-c", COMPILATIONS]
        return int(subprocess.check_output(command, env=variables, preexec_fn=obey_permissions))

    assert [compilations(empty_cache), compilations(empty_cache)] == [1, 0]
    assert compilations(home / "cache") == 1  # with nowhere to keep it
    assert not list(install.rglob("__pycache__"))
