"""A real Dask scheduler and real worker processes, on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import nbformat
import numpy as np
import pytest
from distributed import Client
from nbformat.v4 import new_code_cell, new_notebook
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sdpkit
from sdpkit import DataError, UsageError, cli
from sdpkit._files import PACKAGE
from sdpkit._jobs import cluster
from sdpkit.evaluation import Protocol, evaluate

pytestmark = pytest.mark.slow
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(ExitStack):
    """Its processes have a data folder and a cache that do not exist."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []

    def start(self, program, *arguments, **variables):
        environment = os.environ | dict.fromkeys(["SDPKIT_DATA", "SDPKIT_CACHE"], "absent")
        command = [sys.executable, "-m", f"distributed.cli.{program}", *LOOPBACK, *arguments]
        process = subprocess.Popen(command, cwd=self.folder, env=environment | variables)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self.start(
            "dask_scheduler",
            *("--port", "0", "--scheduler-file", file),
            DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="1",
        )
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count, threads=1, **variables):
        options = "--no-nanny", "--nthreads", str(threads), "--local-directory", self.folder
        self.workers += [
            self.start("dask_worker", self.address, *options, **variables) for _ in range(count)
        ]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(self.alive(), timeout=120)

    def alive(self):
        return sum(worker.poll() is None for worker in self.workers)

    def run(self, function, count=4):
        return list(cluster.run(self.address, [function] * count))


@pytest.fixture
def dask(tmp_path):
    with Cluster(tmp_path) as started:
        started.start_scheduler()
        yield started


def test_the_numbers_are_a_local_runs_even_if_a_worker_is_killed(dask, monkeypatch, empty_cache):
    calls = dask.folder / "calls"

    def jitter(X):  # by the global seed, which a worker's two threads must not disturb
        time.sleep(0.005)
        return X + np.random.normal(size=X.shape)

    def kill_midway(X):
        if "SDPKIT_WORKER" in os.environ:
            with calls.open("ab", buffering=0) as file:
                file.write(b".")
                if file.tell() == 15:
                    os.kill(os.getpid(), signal.SIGKILL)
        return X

    def run(**options):
        methods = {
            "forest": RandomForestClassifier(3),
            "noisy": make_pipeline(*map(FunctionTransformer, [jitter, kill_midway]), GaussianNB()),
        }
        data = [sdpkit.load("synthetic/cedar-1")]
        return evaluate(methods, data, {"p": Protocol(repeats=2)}, **options).predictions

    local = run(cache=False)
    dask.add_workers(2, threads=2, SDPKIT_WORKER="1")
    monkeypatch.setenv("SDPKIT_SCHEDULER", dask.address)
    assert run().equals(local)
    assert (dask.alive(), calls.stat().st_size >= 40) == (1, True)
    assert len(list(empty_cache.glob("results/*/*"))) == 20
    assert not (dask.folder / "absent/results").exists()

    def refuse():
        raise DataError("its own words")

    with pytest.raises(DataError, match=r"^its own words$"):
        dask.run(refuse)
    with pytest.raises(UsageError, match=r"lacks code .*tests\.jobs"):
        dask.run(Cluster)


def test_the_command_sends_a_notebooks_jobs_to_even_a_single_thread(dask, tmp_path, monkeypatch):
    dask.add_workers(1)
    code = (
        "import os; from sdpkit._jobs.pool import Job, run_jobs\n"
        "where = lambda *_: [os.getpid()]\n"
        "raise ValueError(run_jobs(where, [Job(0, [0])], n_jobs=1, cache=False, label=''))"
    )
    notebook = new_notebook(cells=[new_code_cell(code)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    nbformat.write(notebook, tmp_path / "toy.ipynb")
    monkeypatch.chdir(tmp_path)
    cli.main(["reproduce", "toy", "--scheduler", dask.address, "--out", str(tmp_path)])
    assert f"[[{dask.workers[0].pid}]]" in (tmp_path / "toy.failed.ipynb").read_text()
    assert not cluster.address()


def test_a_worker_with_other_versions_is_refused(dask, tmp_path):
    dask.add_workers(1)
    cluster.check(dask.address)
    other = tmp_path / "other"
    shutil.copytree(PACKAGE, other / "sdpkit", ignore=shutil.ignore_patterns("__pycache__"))
    (other / "sdpkit/_numerics/new.py").touch()
    (other / "scikit_learn-0.1.dist-info").mkdir()
    (other / "scikit_learn-0.1.dist-info/METADATA").write_text("Name: scikit-learn\nVersion: 0.1\n")
    dask.add_workers(1, PYTHONPATH=str(other))
    difference = r"other versions: scikit-learn 0\.1 \(here 1\.\S+\), sdpkit's source"
    with pytest.raises(UsageError, match=difference):
        cluster.check(dask.address)
    dask.workers[0].kill()
    with pytest.raises(UsageError, match=difference):  # as when it joins after the check
        dask.run(os.getpid)


def test_a_cluster_that_cannot_go_on_is_an_error_and_not_a_wait(dask, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_TIMEOUT", 0.5)
    with pytest.raises(UsageError, match="no worker"):
        cluster.check(dask.address)
    dask.add_workers(3)
    for cause in ["workers died", "no worker"]:
        with pytest.raises(UsageError, match=cause):
            dask.run(lambda: os._exit(1), count=1)
    dask.add_workers(1)
    scheduler = dask.scheduler.pid
    monkeypatch.setattr(cluster, "SCHEDULER_TIMEOUT", 2)
    with pytest.raises(UsageError, match=f"The cluster at {dask.address} failed"):
        dask.run(lambda: os.kill(scheduler, signal.SIGKILL), count=1)


def test_a_scheduler_that_does_not_answer_is_refused_before_any_work(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(cluster, "SCHEDULER_TIMEOUT", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in [f"127.0.0.1:{silent.getsockname()[1]}", "tcp://127.0.0.1:no-port"]:
            assert (
                cli.main(["reproduce", "--demo", "--scheduler", address, "--out", str(tmp_path)])
                == 1
            )
            printed = capfd.readouterr()
            (message,) = printed.err.splitlines()
            assert message.startswith(f"sdpkit: No Dask scheduler answers at {address}")
            assert (printed.out, list(tmp_path.iterdir())) == ("", [])


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"\[cluster\]"):
        cluster.check("unused")
