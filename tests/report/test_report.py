"""`Report` as a user's own notebook or script meets it."""

import json
from pathlib import Path

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from sklearn.naive_bayes import GaussianNB

from sdpkit import UsageError
from sdpkit.cli import main
from sdpkit.data import load_all, make_releases
from sdpkit.evaluation import evaluate
from sdpkit.report import Check, Report

VALUES = pd.Series({"a": 0.754}).rename_axis("dataset")
HEADER = "table,dataset,method,measure,printed\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in zip("ab", make_releases(60), strict=True):
        table.to_csv(f"{name}.csv", index=False)
    Path("published").mkdir()
    Path("published/mine.toml").write_text('citation = "A paper"\n[datasets]\na = ["a.csv"]')


def study(printed=f"{HEADER}t,a,m,auc,0.75", data=("a.csv",), **options):
    Path("published/mine.csv").write_bytes(printed.encode())
    report = Report("mine", output_dir="out/mine", **options)
    report.use(load_all(data))
    report.compare("t", VALUES, "A table.", method="m", measure="auc")
    report.claim("C", "It works.", Check("It ran", True), see="t")
    return report


def saved(name):
    return pd.read_csv(f"out/mine/{name}.csv", keep_default_na=False).to_dict("records")


def test_a_script_is_quiet_and_its_results_get_a_page(capfd):
    study().finish()
    assert capfd.readouterr() == ("", "")
    assert (saved("cells")[0]["printed"], saved("claims")[0]["verdict"]) == (0.75, "holds")
    assert main(["report", "out"]) == 0
    page = Path("out/mine/index.html").read_text()
    assert "We match 1 of 1 printed values" in page and 'href="#shown-t"' in page
    assert "It works." in Path("out/index.html").read_text()


def test_a_report_with_nothing_in_it_can_finish():
    Report("empty").finish()
    assert main(["report"]) == 0
    assert Path("results/interactive/empty/index.html").exists()


@pytest.mark.parametrize(
    "printed",
    [
        f"\ufeff{HEADER.replace(',', ';')}t;a;m;auc;0,75\r\n;;;;\r\n",
        "dataset, table ,method,measure,printed,page\n a ,t,m,auc, 0.75 ,7\n\nb,t,other,auc,,",
    ],
)
def test_printed_numbers_as_a_spreadsheet_saves_them(printed):
    study(printed).finish()
    assert saved("cells")[0]["printed"] == 0.75


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            "t,a,m,auc,0.75\nt,a,m,acu,0.5",
            r"Line 3 of .*mine.csv \(t, a, m, acu, 0.5\).*mean 'auc'",
        ),
        ("t,A,m,auc,0.75", "Line 2 .* No cell has the dataset 'A'"),
        ("t,a,m,auc,75%", "Line 2 .* must end in a number"),
        ("t,a,m,auc,0,75", "Line 2 .* must end in a number"),
        ("t,a,m,auc,0.75\nt,a,m,auc,0.76", "Line 3 .* repeats the cell of line 2"),
    ],
)
def test_a_mistake_in_the_printed_numbers_names_its_row(rows, cause):
    with pytest.raises(UsageError, match=cause):
        study(HEADER + rows).finish()
    assert not Path("out/mine/run.json").exists()


@pytest.mark.parametrize(
    ("about", "cause"),
    [
        ("title = ", "Cannot read"),
        ("[dataset]", "Did you mean 'datasets'"),
        ("", "must list the paper's data"),
    ],
)
def test_a_mistake_in_the_description_names_the_file(about, cause):
    Path("published/mine.toml").write_text(about)
    with pytest.raises(UsageError, match=f"(?=.*mine.toml).*{cause}"):
        study()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"claim": "D"}, "no claim named 'D'"),
        ({"figure": "t"}, "no figure named 't'"),
        ({"headline": VALUES}, "headline takes"),
    ],
)
def test_finish_checks_what_it_is_given(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        study().finish(**arguments)


def test_on_other_data_the_verdict_itself_says_so():
    study(data=["a.csv", "b.csv"]).finish()
    assert saved("claims")[0]["evidence"].startswith("This run is not the paper's experiment.")
    assert main(["report", "out"]) == 0
    assert (
        'holds</span><span class="quiet"> in this run, which is not'
        in Path("out/index.html").read_text()
    )


def test_a_guessed_protocol_has_its_own_name_on_pages_and_the_usual_key_in_files():
    study(protocol="our guess", as_published="our guess").finish()
    assert saved("cells")[0]["protocol"] == saved("claims")[0]["protocol"] == "as published"
    assert main(["report", "out"]) == 0
    assert (
        "Our guess" in (page := Path("out/mine/index.html").read_text())
        and "As published" not in page
    )


def test_scores_of_other_data_are_refused():
    scores = evaluate({"m": GaussianNB()}, load_all(["synthetic/cedar-1"])).scores
    with pytest.raises(UsageError, match="from synthetic/cedar-1"):
        study().compare(
            "t2", scores.groupby(["dataset", "method"])["auc"].mean(), "", measure="auc"
        )


CELLS = {
    "parameters": "datasets = ['a.csv']\nseed = '0'\nfast = 'false'\noutput_dir = 'out/mine'",
    "report": (
        "from sklearn.naive_bayes import GaussianNB\nfrom sdpkit.data import load_all\n"
        "from sdpkit.report import Report\nreport = Report('mine', globals())"
    ),
    "data": "data = load_all(datasets)\nreport.use(data)\nnames = ['later', 'plain']",
    "experiment": "scores = report.evaluate({'m': GaussianNB()}, data).scores",
    "gather": "means = {name: rows.auc[:1] for name, rows in scores.groupby('dataset')}",
    "table": "report.table('t', means, 'Means.')",
    "finish": "report.finish()",
}


@pytest.fixture
def run():
    """Run the named cells, or code, in a real shell, and return the first error."""

    def cells(*names):
        errors = [shell.run_cell(CELLS.get(name, name)).error_in_exec for name in names]
        return next((str(error) for error in errors if error), None)

    shell = InteractiveShell.instance()
    yield cells
    InteractiveShell.clear_instance()


def test_parameters_are_passed_once_and_a_notebook_can_be_run_again(run, capfd):
    for _ in range(2):
        assert run(*CELLS, "assert (seed, fast) == (0, False)", "before = scores") is None
        parameters = json.loads(Path("out/mine/run.json").read_text())["parameters"]
        assert parameters == {"datasets": ["a.csv"], "seed": 0, "fast": False}
    assert f"saved in {Path('out/mine').absolute()}" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["datasets = ['b.csv']", "report", "experiment"], "not been given its data"),
        (["datasets = ['b.csv']", "report", "finish"], "not been given its data"),
        (["datasets = ['b.csv']", "table"], "datasets has changed"),
        (["seed = 1", "report", "data", "table"], "means was computed for other"),
        (
            ["seed = 1", "report", "data", "gather", "experiment", "table"],
            "means was computed for other",
        ),
        (["data = load_all(['b.csv']); report.use(data)", "table"], "means was computed for other"),
    ],
)
def test_results_from_before_a_change_are_refused(run, cells, cause):
    assert run(*CELLS) is None
    before = Path("out/mine/run.json").read_bytes()
    assert cause in run(*cells)
    assert Path("out/mine/run.json").read_bytes() == before
    assert run(*CELLS) is None


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("\n[settings]\nn_trees = 5", "has n_trees"), ('\nb-1.3 = ["b.csv"]', "with the quotes")],
)
def test_a_slip_in_the_papers_description_is_named(lines, cause):
    with Path("published/mine.toml").open("a") as file:
        file.write(lines)
    with pytest.raises(UsageError, match=cause):
        study(trees=2)


def test_another_notebooks_results_are_not_replaced():
    study().finish()
    with pytest.raises(UsageError, match="holds the results of mine"):
        Report("other", output_dir="out/mine")
