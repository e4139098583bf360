import io
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from sdpkit import _files
from sdpkit._output import results
from sdpkit._settings import parameters
from sdpkit.cli import main
from sdpkit.cli._plan import find_notebooks, plan
from sdpkit.errors import UsageError

INPUTS = Path(__file__).parents[1] / "inputs"
FINISH = """
import pandas as pd, matplotlib.pyplot as plt
from sdpkit.report import Check, Report
report = Report("toy", output_dir=output_dir, protocol="leak-free", seed=seed)
values = pd.Series({"a": seed}).rename_axis("dataset")
cells = report.compare("table1", values, "Seed.", method="m", measure="x")
report.figure("figure1", plt.figure(), "Nothing.")
report.claim("C1", "It runs.", Check("It ran", True))
report.finish(headline=cells, label="Seed", claim="C1", figure="figure1")
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Make the given code the kit's only notebook."""

    def install(*cells, path=tmp_path / "kit/toy.ipynb", parameters="seed = 0"):
        first = new_code_cell(f"{parameters}\noutput_dir = 'x'", metadata={"tags": ["parameters"]})
        notebook = new_notebook(cells=[first, *map(new_code_cell, cells)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
        nbformat.write(notebook, path)

    (tmp_path / "kit").mkdir()
    monkeypatch.setattr(_files, "kit_folder", lambda: tmp_path / "kit")
    monkeypatch.chdir(tmp_path)
    return install


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reproduce bamp", "no notebook 'bamp'"),
        ("reproduce banp -p sed 1", "Did you mean 'seed'"),
        ("reproduce banp -p seed 1.5", "seed must be a whole number"),
        ("reproduce nothing.ipynb", "no notebook 'nothing.ipynb'"),
        ("reproduce banp -p seeds 1000000000", "seeds must be a whole number from 1 to 10,000"),
        ("reproduce -p repeats 1000000000", "repeats must be"),
        ("reproduce -p draws 1000000000", "draws must be"),
        ("reproduce banp -p seeds 9000 -p repeats 9000", "seeds times repeats"),
        ("reproduce hfdra -p smote_first maybe", "smote_first must be true or false"),
        ("new ../mine", "name takes letters"),
        ("reproduce banp -p seed 1 -p seed 2", "twice"),
        ("reproduce banp -p output_dir x", "--out"),
        ("reproduce banp --jobs 0", "n_jobs must be"),
        ("reproduce banp --demo -p pairs a,b", "own data"),
        ("reproduce banp --demo --label bugs", "own data"),
        ("reproduce banp -p datasets a.csv", "give it -p pairs"),
        ("reproduce banp -p pairs synthetic/elm-1,b.csv", "b.csv is neither"),
        ('reproduce banp -p read {"lable":"x"}', "Did you mean 'label'"),
        ("reproduce banp -p read label", "read must be"),
        ("reproduce banp -p read {} --label x", "either as flags"),
        ("reproduce banp --unlabelled skip", "drop|clean|keep"),
        ("reproduce banp --encoding klingon", "klingon"),
        ("reproduce banp --label a --label b", "twice"),
        ("reproduce banp -p pairs a,b --label x --for a", "must come before"),
        ("reproduce banp -p pairs a,b --for c --label x", "not among the data"),
        ("data --label x", "Name the file"),
        ("data a.csv --label x --no-label", "either --label"),
        ("report", "holds no results"),
        ("report ~no-such-user", "holds no results"),
        ("data nothing.csv", "neither a file nor"),
    ],
)
def test_a_mistake_is_one_message_before_any_work(arguments, cause, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 1
    printed = capfd.readouterr()
    (message,) = printed.err.splitlines()
    assert cause in message
    assert (printed.out, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.parametrize("name", ["index.html", "banp/cells.csv", "banp/run.json", "banp"])
def test_a_users_file_is_not_overwritten(name, tmp_path, capfd):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert main(["reproduce", "banp", "--demo", "--out", str(tmp_path)]) == 1
    assert name in capfd.readouterr().err
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_with_no_data_at_hand_it_fails_once_before_any_notebook_starts(tmp_path, capfd):
    assert main(["reproduce", "--out", str(tmp_path)]) == 1
    printed = capfd.readouterr()
    (message,) = printed.err.splitlines()
    assert "is not in" in message and "--demo" in message
    assert (printed.out, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.slow
def test_a_copy_in_the_current_folder_runs_and_is_named(toy, tmp_path, capfd):
    toy("1 / 0")
    toy(FINISH.replace("Seed.", "Edited."), path="toy.ipynb")
    for named in (["toy"], []):
        assert main(["reproduce", *named]) == 0
        assert "toy: running toy.ipynb\n" in capfd.readouterr().out
        assert "Edited." in Path("results/toy/index.html").read_text()


@pytest.mark.slow
def test_a_rerun_keeps_what_was_edited_and_says_where(toy, capfd):
    toy(FINISH)
    assert main(["reproduce"]) == 0
    edited = [
        "results/toy/notebook.ipynb",
        "results/toy/tables/table1.tex",
        "results/toy.failed.ipynb",
    ]
    for name in edited:
        Path(name).write_text(name)
    assert main(["reproduce", "-p", "seed", "1"]) == 0
    said = capfd.readouterr().out
    assert "kept in results/toy/kept-1: notebook.ipynb, tables/table1.tex." in said
    assert "kept as results/toy.failed.edited-1.ipynb" in said
    assert {name.encode() for name in edited} <= set(contents(Path("results")).values())
    assert main(["reproduce", "-p", "seed", "2"]) == 0
    assert "kept" not in capfd.readouterr().out


def test_a_notebooks_own_parameters_are_read_like_their_defaults(toy):
    toy(parameters="trees = 3\nshare = 0.5\nfast = True\nversion = ''\nleaves = [1]\nlimit = None")
    declared = {"toy": parameters.declared(find_notebooks(["toy"])["toy"])}
    given = {
        "trees": "7",
        "share": "1",
        "fast": "false",
        "version": "1.10",
        "leaves": "2,3",
        "limit": "4",
    }
    assert plan(declared, given, named=True)[0]["toy"] == {
        "trees": 7,
        "share": 1.0,
        "fast": False,
        "version": "1.10",
        "leaves": [2, 3],
        "limit": 4,
    }
    with pytest.raises(UsageError, match="trees must be a whole number, got 'many'"):
        plan(declared, {"trees": "many"}, named=True)


def test_the_two_long_notebooks_run_by_name_alone():
    assert not find_notebooks([]).keys() & {"replication", "cross-project"}
    assert len(find_notebooks(["replication", "cross-project"])) == 2


def test_new_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "mine"]) == 0
    assert {p.as_posix() for p in contents(Path())} == {
        "mine.ipynb",
        "published/mine.toml",
        "published/mine.csv",
    }
    Path("mine.ipynb").unlink()
    Path("published/mine.csv").write_text("typed in")
    assert main(["new", "mine"]) == 1
    assert Path("published/mine.csv").read_text() == "typed in" and not Path("mine.ipynb").exists()


@pytest.mark.slow
def test_a_failed_run_leaves_the_last_one_whole(toy, tmp_path, capfd):
    out = tmp_path / "out {x}"
    toy(FINISH)
    assert main(["reproduce", "--out", str(out)]) == 0
    before, partial = contents(out), out / "toy.failed.ipynb"
    for cell, cause in [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "kernel died")]:
        toy(FINISH, cell)
        capfd.readouterr()
        assert main(["reproduce", "-p", "seed", "1", "--out", str(out)]) == 1
        first, second = capfd.readouterr().err.splitlines()
        assert cause in first
        assert second == f"Partial notebook: {partial}"
        assert "Seed." in partial.read_text()
        assert contents(out) == before | {partial: partial.read_bytes()}


@pytest.mark.slow
def test_a_scratch_notebook_runs_only_if_it_is_named(toy, tmp_path, monkeypatch, capfd):
    toy(FINISH)
    nbformat.write(new_notebook(cells=[new_code_cell("open('ran', 'w')")]), "kit/Untitled.ipynb")
    assert main(["reproduce"]) == 0
    assert capfd.readouterr().out.startswith("Untitled: skipped")
    assert not Path("ran").exists()
    assert main(["reproduce", "Untitled"]) == 1
    assert "without calling report.finish()" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"cells"', "<<<<<<<", "toy.ipynb is not a notebook"),
        ("seed = 0", "seed = = 0", "toy.ipynb is not Python"),
        ("seed = 0", "first = seed", "toy has no parameter 'seed'"),
    ],
)
def test_a_badly_edited_notebook_is_one_message(toy, tmp_path, capfd, old, new, cause):
    toy()
    source = tmp_path / "kit/toy.ipynb"
    source.write_text(source.read_text().replace(old, new))
    assert main(["reproduce", "toy", "-p", "seed", "1", "--out", str(tmp_path)]) == 1
    (message,) = capfd.readouterr().err.splitlines()
    assert cause in message


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path, monkeypatch):
    (tmp_path / "数.csv").write_bytes((INPUTS / "clean.csv").read_bytes())
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(shown := io.BytesIO(), "cp1252"))
    assert main(["data", str(tmp_path / "数.csv")]) == 0
    assert rb"\u6570.csv: 40 modules" in shown.getvalue()


@pytest.mark.slow
def test_the_kernel_is_the_running_interpreter(toy, tmp_path, monkeypatch):
    (kernel := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    spec = {"argv": ["another-python"], "display_name": "other", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    toy(f"import sys; assert sys.prefix == {sys.prefix!r}", FINISH)
    assert main(["reproduce", "--out", str(tmp_path / "out")]) == 0


def test_init_copies_the_notebooks_once(tmp_path):
    assert main(["init", str(tmp_path / "mine")]) == 0
    (copy := tmp_path / "mine/banp.ipynb").write_text("edited")
    assert main(["init", str(tmp_path / "mine")]) == 1
    assert copy.read_text() == "edited"
    assert (tmp_path / "mine/published/banp.csv").exists()


def test_data_lists_and_explains(capfd):
    assert main(["data"]) == main(["data", "synthetic/alder-1"]) == 0
    printed = capfd.readouterr().out
    assert "nasa-promise/pc1" in printed
    assert "220 modules" in printed
    assert "Set aside (identifier): name" in printed


def test_the_command_starts_without_the_heavy_libraries():
    script = "import sys, sdpkit.cli; print({'pandas', 'sklearn', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_users_notebook_beside_interactive_results_is_not_overwritten(tmp_path, capfd):
    results.publish(tmp_path / "banp", {}, {"format": 1, "versions": {"sdpkit": "0"}})
    (tmp_path / "banp/notebook.ipynb").write_text("mine")
    assert main(["reproduce", "banp", "--demo", "--out", str(tmp_path)]) == 1
    assert "notebook.ipynb is not part of" in capfd.readouterr().err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
@pytest.mark.slow
def test_an_interrupt_is_one_message_and_leaves_no_process(tmp_path, empty_cache, stop):
    command = [sys.executable, "-m", "sdpkit", "reproduce", "banp", "--demo", "--jobs", "2"]
    with psutil.Popen(
        [*command, "-p", "seeds", "5000"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # ignored in the background
    ) as run:
        while len(started := run.children(recursive=True)) < 5:  # kernel, trackers and workers
            assert run.poll() is None
            time.sleep(0.1)
        run.send_signal(stop)
        assert run.communicate()[1] == "sdpkit: interrupted. Run it again to resume.\n"
    assert run.returncode == 130
    _, alive = psutil.wait_procs(started, timeout=3)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert list(tmp_path.iterdir()) == [empty_cache]


def test_data_takes_the_loaders_options_for_each_file(monkeypatch, capfd):
    monkeypatch.chdir(INPUTS)
    files = "coded_1_2.csv stray_text.csv two_tabs.xlsx#r2.1"
    options = "--drop noc --drop cbo,wmc --na-values #DIV/0! --for coded* --positive 2"
    assert main(f"data {files} {options}".split()) == 0
    printed = capfd.readouterr().out
    assert printed.count("40 modules, 11 defective (27.5%)") == printed.count("Metrics (3)") == 3
    assert "Missing cells: 1 (cohesion: 1)" in printed
    assert main(["data", "metrics_only.csv", "--no-label"]) == 0
    assert "40 modules\nLabel: none" in capfd.readouterr().out


def test_data_shows_the_files_that_load_and_names_the_others(monkeypatch, capfd):
    monkeypatch.chdir(INPUTS)
    assert main(["data", "coded_1_2.csv", "clean.csv", "extra_field.csv"]) == 1
    printed = capfd.readouterr()
    assert printed.out.startswith("clean.csv: 40 modules")
    assert len(printed.err.splitlines()) == 2


DECLARED = {
    "paired": dict.fromkeys(["pairs", "read", "seeds", "output_dir"]),
    "single": dict.fromkeys(["datasets", "read", "folds", "output_dir"]),
}


def test_a_notebook_that_cannot_take_the_data_is_skipped_aloud():
    runs, (remark,) = plan(DECLARED, {"datasets": ["a"]}, named=False)
    assert runs == {"single": {"datasets": ["a"]}}
    assert remark.startswith("paired: skipped") and "-p pairs" in remark
    with pytest.raises(UsageError, match="paired does not take datasets"):
        plan(DECLARED, {"datasets": ["a"]}, named=True)
    with pytest.raises(UsageError, match="'seeds'"):
        plan(DECLARED, {"datasets": ["a"], "seeds": 2}, named=False)


def test_each_notebook_gets_its_own_data_and_its_own_files_options():
    read = {"label": "x", "files": {"c": {"sheet": "s"}}}
    given = {"datasets": ["a"], "pairs": [["b", "c"]], "read": read}
    assert plan(DECLARED, given, named=True)[0] == {
        "paired": {"pairs": [["b", "c"]], "read": read},
        "single": {"datasets": ["a"], "read": {"label": "x", "files": {}}},
    }


def test_a_parameter_goes_to_the_unnamed_notebooks_that_take_it():
    runs, (remark,) = plan(DECLARED, {"folds": 3}, named=False)
    assert runs == {"paired": {}, "single": {"folds": 3}}
    assert remark.startswith("paired: runs without folds")
    with pytest.raises(UsageError, match="paired has no parameter 'folds'"):
        plan(DECLARED, {"folds": 3}, named=True)
    with pytest.raises(UsageError, match="Did you mean 'folds'"):
        plan(DECLARED, {"fold": 3}, named=False)


@pytest.mark.slow
def test_the_loaders_flags_reach_a_notebook(monkeypatch, tmp_path):
    monkeypatch.chdir(INPUTS)
    command = "reproduce banp -p pairs coded_1_2.csv,two_tabs.xlsx#r2.2 -p seeds 1 --jobs 1"
    options = "--drop noc --for coded_1_2.csv --positive 2"
    assert main([*command.split(), *options.split(), "--out", str(tmp_path)]) == 0
    read = pd.read_csv(tmp_path / "banp/tables/data.csv")
    assert read[["rows", "metrics"]].to_numpy().tolist() == [[40, 5], [25, 5]]
    assert "size alone" in pd.read_csv(tmp_path / "banp/tables/references.csv")


def test_a_new_study_cannot_hide_one_of_the_kits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "hfdra"]) == 1 and not any(tmp_path.iterdir())
