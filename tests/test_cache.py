import importlib
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from sklearn.naive_bayes import GaussianNB

import sdpkit
from sdpkit.evaluation import Protocol, StratifiedFolds, evaluate
from sdpkit.files import PACKAGE

pytestmark = pytest.mark.usefixtures("empty_cache")
DATA = sdpkit.load("synthetic/cedar-1")
SCRIPT = (
    "import sdpkit, sdpkit.evaluation as e, sklearn.naive_bayes as nb;"
    "e.evaluate({'m': nb.GaussianNB()}, [sdpkit.load('synthetic/cedar-1')])"
)


def run(methods=None, data=DATA, **options):
    protocols = {"p": Protocol(StratifiedFolds(3))}
    return evaluate(methods or {"m": GaussianNB()}, [data], protocols, **options).predictions


@pytest.fixture
def fits(monkeypatch):
    """A list that grows with each fit."""
    calls, fit = [], GaussianNB.fit
    monkeypatch.setattr(GaussianNB, "fit", lambda *a: calls.append(1) or fit(*a))
    return calls


def test_only_what_is_new_is_computed(fits):
    assert run().equals(run())
    assert len(fits) == 3
    run({"m": GaussianNB(), "new": GaussianNB(var_smoothing=0.1)})
    assert len(fits) == 6


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"cache": False},
        {"record": {"priors": "model.class_prior_"}},
        {"data": replace(DATA, X=DATA.X + 1e-9)},
        {"data": replace(DATA, X=DATA.X.add_suffix("_"))},
        {"data": replace(DATA, y=1 - DATA.y)},
    ],
)
def test_a_change_of_input_is_computed(fits, change):
    run()
    run(**change)
    assert len(fits) == 6


def test_a_damaged_entry_is_computed_again(fits, empty_cache):
    first = run()
    entries = list(empty_cache.glob("results/*/*"))
    entries[0].write_bytes(entries[0].read_bytes()[:-9])
    entries[1].write_bytes(b"")
    assert run().equals(first)
    assert len(fits) == 5


def test_an_interrupted_run_resumes(fits, monkeypatch):
    fit = GaussianNB.fit

    def fit_twice(*arguments):
        if len(fits) == 2:
            raise KeyboardInterrupt
        return fit(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(GaussianNB, "fit", fit_twice)
        run()
    resumed = run()
    assert len(fits) == 3
    assert resumed.equals(run(cache=False))


def test_an_unwritable_cache_costs_only_a_warning(empty_cache):
    empty_cache.write_text("a file, not a folder")
    with pytest.warns(UserWarning, match="not being cached"):
        assert len(run()) == 70


def test_a_users_own_code_is_never_stale(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    flagged = []
    for value in ("0", "1 + 0"):
        (tmp_path / "own_model.py").write_text(
            "from sklearn.naive_bayes import GaussianNB\n"
            "class Own(GaussianNB):\n"
            f"    def predict(self, X): return 0 * super().predict(X) + {value}\n"
        )
        own = importlib.reload(importlib.import_module("own_model"))
        flagged.append(run({"m": own.Own()})["predicted"].sum())
    assert flagged == [0, 70]


def test_nothing_is_stored_after_an_edit_under_a_running_process(tmp_path, empty_cache):
    shutil.copytree(PACKAGE, tmp_path / "sdpkit")
    # Even an edit that was undone may have been imported meanwhile, here or by a worker.
    edit = "import sdpkit, pathlib; pathlib.Path('sdpkit/models/logistic.py').touch();"
    subprocess.run([sys.executable, "-c", edit + SCRIPT], cwd=tmp_path, check=True)
    assert not empty_cache.exists()


def test_a_new_process_reuses_results_until_the_source_or_a_library_changes(tmp_path, empty_cache):
    shutil.copytree(PACKAGE, tmp_path / "sdpkit")

    def entries_after_a_run():
        subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True)
        return len(list(empty_cache.glob("results/*/*")))

    assert [entries_after_a_run(), entries_after_a_run()] == [10, 10]
    with (tmp_path / "sdpkit/numerics/search.py").open("a") as source:
        source.write("# edited\n")
    assert entries_after_a_run() == 20
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    assert entries_after_a_run() == 30
