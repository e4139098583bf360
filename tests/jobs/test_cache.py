import ast
import importlib
import itertools
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.special
import sklearn
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import sdpkit
from sdpkit._files import PACKAGE
from sdpkit._jobs import cache, provenance, store
from sdpkit._jobs import pool as jobs
from sdpkit._jobs.cache import Cache, fingerprint
from sdpkit.evaluation import Protocol, StratifiedFolds, evaluate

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


def test_a_new_data_set_is_all_that_is_computed(fits):
    evaluate({"m": GaussianNB()}, [DATA])
    evaluate({"m": GaussianNB()}, [replace(DATA, name="other", X=DATA.X + 1), DATA])
    assert len(fits) == 20


def test_rows_made_before_the_split_are_found_however_they_were_made(fits):
    """The second run has them from the cache, with another layout in memory."""
    scale = StandardScaler().set_output(transform="pandas")
    method = Pipeline([("scale", scale), ("balance", SMOTE()), ("model", GaussianNB())])
    protocol = Protocol(StratifiedFolds(3), fit_on_all_rows=["scale", "balance"])
    for _ in range(2):
        evaluate({"m": method}, [DATA], {"p": protocol})
    assert len(fits) == 3


def test_a_table_is_hashed_once_and_a_fold_is_one_file(empty_cache, monkeypatch):
    hashed, content = [], Cache._content
    monkeypatch.setattr(Cache, "_content", lambda c, v: hashed.append(type(v)) or content(c, v))
    run({name: GaussianNB(var_smoothing=0.1**i) for i, name in enumerate("abcd")})
    assert hashed.count(type(DATA.X)) == 1
    assert len(list(empty_cache.glob("results/*/*"))) == 3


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
    run()
    assert len(fits) == 5


def test_damage_to_any_byte_costs_only_the_entries_beside_it(empty_cache):
    group, *names = (store.digest(bytes([n])) for n in range(4))
    entries = {name: bytes([n]) * 9 for n, name in enumerate(names)}
    store.add(group, entries)
    (path,) = empty_cache.glob("results/*/*")
    whole = path.read_bytes()
    for i in range(len(whole)):
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :])
        assert store.read(group).items() < entries.items()
        assert store.read(group)
        path.write_bytes(whole[:i])  # as a kill or a full disk leaves it
        store.add(group, entries)
        assert store.read(group) == entries


def test_processes_can_write_one_file_together():
    script = (
        "import sys; from sdpkit._jobs import store; print(flush=True); sys.stdin.read()\n"
        "for n in range(500):\n"
        "    name = store.digest(f'{sys.argv[1]}{n}'.encode())\n"
        "    store.add(store.digest(b''), {name: name * 400})"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", script, "a"], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", script, "b"], **pipes) as second,
    ):
        first.stdout.readline(), second.stdout.readline()
        first.stdin.close(), second.stdin.close()
    entries = store.read(store.digest(b""))
    assert len(entries) == 1000
    assert all(content == name * 400 for name, content in entries.items())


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


def test_a_slow_fold_is_stored_at_once_however_soon_after_another_it_ends(empty_cache, monkeypatch):
    stored, fit = [], GaussianNB.fit
    monkeypatch.setattr(cache, "time", SimpleNamespace(monotonic=lambda: 1))
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=itertools.count(0, 60).__next__))

    def count_and_fit(*arguments):
        stored.append(len(list(empty_cache.glob("results/*/*"))))
        return fit(*arguments)

    monkeypatch.setattr(GaussianNB, "fit", count_and_fit)
    run()
    assert stored == [0, 1, 2]


def test_scikit_learns_settings_reach_the_workers_and_the_key():
    by_name = make_column_transformer(("passthrough", ["loc"]))
    methods = {"m": make_pipeline(StandardScaler(), by_name, GaussianNB())}
    with sklearn.config_context(transform_output="pandas"):
        assert run(methods, n_jobs=2).equals(run(methods, cache=False))
    with pytest.raises(ValueError, match="columns using strings"):
        run(methods)


def test_an_unwritable_cache_costs_only_a_warning(empty_cache):
    empty_cache.write_text("a file, not a folder")
    with pytest.warns(UserWarning, match="not being cached") as warned:
        assert len(run()) == len(run()) == 70
    assert len(warned) == 1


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


def test_a_users_function_is_known_through_a_decorator(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_kernel.py").write_text("import functools\n@functools.cache\ndef f(x): ...")
    assert not fingerprint(FunctionTransformer(importlib.import_module("own_kernel").f))
    for library in (np.log1p, np.sum, scipy.special.expit, abs, np.random.default_rng(0).random):
        assert fingerprint(FunctionTransformer(library))


def test_code_outside_the_key_cannot_reach_a_result():
    for path in set(provenance.package_files(provenance.PRESENTATION)) - {PACKAGE / "__init__.py"}:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for package, part, *_ in (f"{prefix}{a.name}.".split(".") for a in node.names):
                    assert package != "sdpkit" or part not in provenance.PRESENTATION, path
    assert fingerprint(FunctionTransformer(sdpkit.load))
    assert not fingerprint(FunctionTransformer(importlib.import_module("sdpkit.cli").main))


@pytest.mark.slow
def test_nothing_is_stored_after_an_edit_under_a_running_process(tmp_path, empty_cache):
    shutil.copytree(PACKAGE, tmp_path / "sdpkit")
    # Even an edit that was undone may have been imported meanwhile, here or by a worker.
    edit = "import sdpkit, pathlib; pathlib.Path('sdpkit/preprocessing.py').touch();"
    subprocess.run([sys.executable, "-c", edit + SCRIPT], cwd=tmp_path, check=True)
    assert not empty_cache.exists()


@pytest.mark.slow
def test_a_new_process_reuses_results_until_the_source_or_a_library_changes(tmp_path, empty_cache):
    shutil.copytree(PACKAGE, tmp_path / "sdpkit")

    def entries_after_a_run():
        subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True)
        return len(list(empty_cache.glob("results/*/*")))

    def edit(name):
        with (tmp_path / "sdpkit" / name).open("a") as source:
            source.write("# edited\n")

    assert entries_after_a_run() == 10
    edit("report/plots.py")
    (tmp_path / "sdpkit/_numerics/.#search.py").symlink_to("an editor's lock")
    (tmp_path / "sdpkit/_numerics/.ipynb_checkpoints").mkdir()
    edit("_numerics/.ipynb_checkpoints/search-checkpoint.py")
    assert entries_after_a_run() == 10
    edit("_numerics/points.py")
    assert entries_after_a_run() == 20
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    assert entries_after_a_run() == 30


def test_a_failing_method_loses_no_other_methods_finished_folds(fits):
    with pytest.raises(sdpkit.UsageError, match="'broken' failed"):
        run({"m": GaussianNB(), "broken": make_pipeline(FunctionTransformer(np.sum), GaussianNB())})
    fits.clear()
    run()
    assert len(fits) == 2


def test_a_checkout_with_windows_line_ends_has_the_same_source_hash(tmp_path, monkeypatch):
    expected = provenance.source_hash()
    for path in provenance.package_files():
        (copy := tmp_path / path.relative_to(PACKAGE)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(provenance, "PACKAGE", tmp_path)
    assert provenance.source_hash() == expected
    copy.write_text("edited")
    assert provenance.source_hash() != expected
