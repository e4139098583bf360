import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from awkward import write_awkward
from sklearn.metrics import roc_auc_score

import sdpkit
from sdpkit.data import (
    DEMO_PAIRS,
    catalogue,
    check_labels,
    describe,
    load_all,
    load_pairs,
    make_releases,
    rank_auc,
)
from sdpkit.evaluation import measure
from sdpkit.report import Report


@pytest.fixture
def save(tmp_path):
    def write(text, name="app.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def test_the_catalogue_has_496_sets():
    assert catalogue().index.nunique() == 496


@pytest.mark.slow
@pytest.mark.parametrize("entry", list(catalogue().itertuples()), ids=lambda entry: entry.Index)
def test_a_public_set_has_the_manifests_counts(public, entry):
    public(entry.file)
    data = sdpkit.load(entry.Index)
    assert data.X.shape == (entry.rows, entry.metrics)
    assert (data.y.sum(), data.label) == (entry.defective, entry.label_column)
    assert set(data.X.dtypes) == {np.dtype("float64")}
    assert data.project == entry.project
    check_labels(data)


def test_prop_5s_numeric_version_is_not_a_metric(public):
    public("jureczko/prop-5.csv")
    data = sdpkit.load("jureczko/prop-5")
    assert data.set_aside == {"Name": "identifier", "version": "identifier"}


def test_identifiers_and_copies_of_the_label_are_set_aside(save):
    data = sdpkit.load(
        save(
            ",name,version,name,fileId,loc,majorBugs,bugsUntil,debug_calls,bugs,isBuggy\n"
            "0,app,1,Lexer,7,10,1,3,0,2,true\n"
            "1,app,2,Util,8,?,0,0,1,0,false\n"
        )
    )
    assert list(data.X) == ["loc", "bugsUntil", "debug_calls"]
    assert list(data.set_aside) == [
        "",
        "name",
        "version",
        "name (2)",
        "fileId",
        "majorBugs",
        "bugs",
    ]
    assert data.y.to_dict() == {"Lexer": 1, "Util": 0}
    assert data.X["loc"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("loc,cc,bug\n10,1.5,3\n20,2,0\n", "a.csv"),
        ("\ufeffbug ; loc ; cc\r\n yes ;10;1.5\r\n\r\nNo;20;2\r\n;;\r\n", "a.csv"),
        ("loc\tcc\tlabel\n10\t1.5\t1\n20\t2\t-1\n", "a.tsv"),
        (
            "@relation a\n@attribute loc real\n@attribute cc real\n"
            "@attribute class {buggy,clean}\n@data\n10,1.5,buggy\n20,2,clean\n",
            "a.arff",
        ),
    ],
)
def test_the_format_does_not_change_the_data(save, text, name):
    data = sdpkit.load(save(text, name))
    assert data.X.to_dict("list") == {"loc": [10, 20], "cc": [1.5, 2]}
    assert data.y.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no data rows"),
        ("loc,cc\n1,0\n2,1\n", "label"),
        ("loc,bugs,faulty\n1,0,1\n2,1,1\n", "disagree"),
        ("loc,bug\n1,1\n2,2\n", "positive"),
        ("loc,class\n1,1\n2,2\n3,3\n", "positive"),
        ("loc,bug\n1,0\n2,0.9\n", "positive"),
        ("loc,bug\n1,\n2,1\n", "unlabelled"),
        ("loc,bug\n1,0\n2\n", "line 3"),
        ("loc,bug\n1,0\n2,0\n#DIV/0!,1\n", "#DIV/0!"),
        ('loc,cc,bug\n1,"0,5",0\n2,"0,7",1\n', "0,5.*decimal"),
        ("loc,bug\ninf,0\n2,1\n", "infinite"),
        ("loc,loc,bug\n1,2,0\n2,3,1\n", "more than one column"),
        ("name,bug\na,0\nb,1\n", "no column holds a metric"),
        ("name,loc,bug\né,1,0\n".encode("cp1252"), "encoding"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(save, text, cause):
    with pytest.raises(sdpkit.DataError, match=f"app.csv.*{cause}"):
        sdpkit.load(save(text))


def test_label_settles_a_disagreement(save):
    data = sdpkit.load(save("loc,bugs,faulty\n1,0,1\n2,1,1\n"), label="bugs")
    assert (data.y.tolist(), list(data.X)) == ([0, 1], ["loc"])


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(sdpkit.DataError, match=r"Did you mean 'jureczko/ant-1\.7'"):
        sdpkit.load("jureczko/ant1.7")


def test_a_users_file_is_not_taken_for_the_public_set(tmp_path, monkeypatch, save):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "jureczko").mkdir()
    save("loc,bug\n1,0\n2,1\n", "jureczko/arc.csv")
    assert sdpkit.load("jureczko/arc.csv").source == "./jureczko/arc.csv"


def test_a_pair_matches_metrics_by_name(save):
    old = save("loc,cc,bug\n1,2,0\n3,4,1\n", "app-1.csv")
    new = save("bug,extra,cc,loc\n1,9,6,5\n", "app-2.csv")
    (pair,) = load_pairs([[old, new]])
    assert (pair.name, pair.test.X.to_numpy().tolist()) == ("app", [[5, 6]])
    with pytest.raises(sdpkit.DataError, match="extra"):
        load_pairs([[new, old]])
    with pytest.raises(sdpkit.DataError, match="same data"):
        load_pairs([[old, old]])


def test_pairs_get_distinct_names():
    forth = DEMO_PAIRS[0]
    names = [pair.name for pair in load_pairs([forth, forth[::-1]])]
    assert names == ["alder-1 to alder-2", "alder-2 to alder-1"]
    with pytest.raises(sdpkit.DataError, match="more than once"):
        load_pairs([forth, forth])


def test_synthetic_releases_are_seeded():
    pd.testing.assert_frame_equal(make_releases(seed=3)[1], make_releases(seed=3)[1])
    assert not make_releases(seed=3)[0].equals(make_releases(seed=4)[0])


@pytest.mark.parametrize("seed", range(3))
def test_synthetic_releases_look_like_metric_tables(seed):
    old, new = make_releases(1000, defect_rate=0.15, seed=seed)
    assert old["loc"].skew() > 2
    assert old["loc"].corr(old["rfc"], method="spearman") > 0.8
    assert (old["noc"] == 0).mean() > 0.8
    assert (old["bug"] > 0).mean() == pytest.approx(0.15, abs=0.03)
    assert 0.6 < measure(old["bug"] > 0, old["loc"], old["loc"] > 0)["auc"] < 0.85
    both = old.merge(new, on="name")
    assert len(both) < len(old) < len(new)
    assert 0.5 < both["loc_x"].corr(both["loc_y"], method="spearman") < 0.95


@pytest.mark.parametrize("copy", ["bugcount", "nbugs", "NUMDEFECTS", "faultdensity"])
def test_a_run_together_copy_of_the_label_is_set_aside(save, copy):
    assert list(sdpkit.load(save(f"loc,{copy},bug\n5,2,1\n7,0,0\n")).X) == ["loc"]


def test_an_arff_row_with_an_extra_field_is_refused(save):
    text = "@relation a\n@attribute loc real\n@attribute bug real\n@data\n1,0\n3,5,0\n"
    with pytest.raises(sdpkit.DataError, match="line 6"):
        sdpkit.load(save(text, "a.arff"))


def test_a_pair_is_not_named_like_a_summary_row(save):
    files = [save(f"loc,bug\n{n},0\n9,1\n", f"average-{n}.csv") for n in (1, 2)]
    assert load_pairs([files])[0].name == "average-1 to average-2"


def test_the_same_data_in_another_column_order_is_no_pair(save):
    files = save("loc,cc,bug\n1,2,0\n3,4,1\n", "a.csv"), save("cc,loc,bug\n2,1,0\n4,3,1\n", "b.csv")
    with pytest.raises(sdpkit.DataError, match="same data"):
        load_pairs([files])


TABLE = "loc,cc,bug\n1,2,0\n3,4,1\n5,7,0\n8,6,2\n"


def test_sets_get_distinct_names(save):
    files = ["a.csv", "a.tsv", "x/b.csv", "y/b.csv", "all.csv", "average.csv", "c.csv"]
    names = [data.name for data in load_all(save(TABLE, file) for file in files)]
    assert names == ["a.csv", "a.tsv", "x/b", "y/b", "all.csv", "average.csv", "c"]
    assert [data.name for data in load_all(make_releases())] == ["frame 1", "frame 2"]


def test_a_public_set_keeps_its_name_beside_a_users_file(public, save):
    public("jureczko/ant-1.6.csv", "jureczko/ant-1.7.csv")
    old, new = save(TABLE, "ant-1.6.csv"), save(TABLE + "9,9,1\n", "ant-1.7.csv")
    assert [data.name for data in load_all([new, "jureczko/ant-1.7"])] == ["ant-1.7.csv", "ant-1.7"]
    pairs = load_pairs([[old, new], ["jureczko/ant-1.6", "jureczko/ant-1.7"]])
    assert [pair.name for pair in pairs] == ["ant-1.6.csv to ant-1.7.csv", "ant"]


def test_releases_with_one_file_name_are_told_apart(save):
    (pair,) = load_pairs([[save(TABLE, "v1/app.csv"), save(TABLE + "9,9,1\n", "v2/app.csv")]])
    assert (pair.name, pair.learn.name, pair.test.name) == ("app", "v1/app", "v2/app")


def test_one_error_names_every_set_that_cannot_be_used(save):
    causes = {
        save("loc,bug\n1,0\n2,0\n3,1\n", "few.csv"): "1 defective and 2 clean",
        save("loc,bug\n1,0\n1,0\n1,1\n1,1\n", "flat.csv"): "none of its metrics varies",
        save("loc,cc\n1,0\n2,0\n", "bare.csv"): "label",
        "absent.csv": "neither a file",
        "synthetic/elm-1": "more than once",
    }
    with pytest.raises(sdpkit.DataError) as caught:
        load_all([save(TABLE), *causes, "synthetic/elm-1"])
    lines = str(caught.value).splitlines()
    assert len(lines) == len(causes)
    for source, cause in causes.items():
        assert any(str(source) in line and cause in line for line in lines)


def test_one_error_names_every_pair_that_cannot_be_used(save):
    good, clean = save(TABLE), save("loc,cc,bug\n1,2,0\n3,4,0\n", "clean.csv")
    narrow = save("size,cc,bug\n1,2,0\n3,4,1\n", "narrow.csv")
    with pytest.raises(sdpkit.DataError, match=r"(?s)clean.csv: it has 0.*absent.*lacks.*'loc'"):
        load_pairs([[clean, good], [good, narrow], [good, "absent"]])
    assert len(load_pairs([[good, clean]])) == 1
    with pytest.raises(sdpkit.DataError, match=r"clean\.csv: it has 0 defective"):
        load_pairs([[good, clean]], both_classes=True)


def test_an_experiment_refuses_rows_with_no_label(save):
    files = [save(TABLE, "a.csv"), save(TABLE + "9,9,\n", "b.csv")]
    assert sdpkit.load(files[1], unlabelled="keep").y.tolist() == [0, 1, 0, 1, -1]
    for load, sources in [(load_all, files), (load_pairs, [files]), (load_pairs, [files[::-1]])]:
        for options in ({"unlabelled": "keep"}, {"label": False}):
            with pytest.raises(sdpkit.DataError, match=r"b\.csv: \d of its rows are unlabelled"):
                load(sources, **options)
    assert [len(data.y) for data in load_all(files, unlabelled="drop")] == [4, 4]


def test_a_files_own_options_replace_the_shared_ones(save):
    files = [save("loc,a,b\n1,0,1\n2,0,2\n3,1,1\n4,1,2\n", name) for name in ("x.csv", "y [2].csv")]
    for key in ("y [2].csv", "y*", files[1]):
        data = load_all(files, label="a", files={key: {"label": "b", "positive": 2}})
        assert [each.y.tolist() for each in data] == [[0, 0, 1, 1], [0, 1, 0, 1]]
    with pytest.raises(sdpkit.UsageError, match=r"z\.csv"):
        load_all(files, files={"z.csv": {"label": "b"}})


@pytest.mark.parametrize(("read", "compared"), [({"label": "bug"}, True), ({"drop": "cbo"}, False)])
def test_a_public_set_that_options_change_is_not_the_papers(public, tmp_path, read, compared):
    public("jureczko/ant-1.6.csv", "jureczko/ant-1.7.csv")
    report = Report("banp", output_dir=tmp_path, protocol="as published")
    report.use(load_pairs([["jureczko/ant-1.6", "jureczko/ant-1.7"]], **read))
    value = pd.Series({"ant": 0.7}).rename_axis("dataset")
    cells = report.check("table3", value, method="C1", measure="auc")
    assert (cells["printed"] != "").all() == compared


def test_a_synthetic_set_stays_synthetic_under_options():
    data = sdpkit.load("synthetic/elm-1", drop="cbo")
    assert (data.synthetic, data.notes) == (True, ("read with drop=['cbo']",))


def test_describe_gives_the_facts(save):
    text = "name,loc,fixes,late,bugs,majorBugs\nA,5,0,,0,0\nB,5,0,,0,0\nC,9,0,,0,0\nD,7,-2,1,1,1\n"
    assert describe([sdpkit.load(save(f"Report\n{text}"))]).loc["app"].to_dict() == {
        "rows": 4,
        "metrics": 3,
        "label": "bugs",
        "defective": 1,
        "defective_pct": 25,
        "missing": 3,
        "duplicates": 1,
        "set_aside": "identifier: name; derived from the defects: majorBugs",
        "nearly_separating": "fixes (AUC 1.00), gaps in late (AUC 1.00)",
        "notes": "title or heading left out: line 1",
    }
    assert list(describe([sdpkit.load(save(TABLE))]))[-1] == "duplicates"


@pytest.mark.parametrize("seed", range(8))
def test_a_metric_is_named_when_its_auc_reaches_the_threshold(seed):
    y = np.arange(80) % 2
    x = (2.5 * y + np.random.default_rng(seed).normal(size=80)).round()
    auc, row = roc_auc_score(y, x), describe(sdpkit.load(pd.DataFrame({"m": x, "bug": y}))).iloc[0]
    assert ("nearly_separating" in row) == (auc >= 0.95)
    assert rank_auc(x[y == 1], x[y == 0]) == pytest.approx(auc)


def test_the_awkward_files_are_as_they_say(tmp_path):
    files = write_awkward(tmp_path)
    table = describe(load_all(files["datasets"]))
    assert table[["rows", "metrics"]].to_numpy().tolist() == [[30, 8], [40, 3], [56, 22]]
    assert table["defective"].tolist()[:2] == [3, 36]
    assert table["nearly_separating"].iloc[2].startswith("+fixes (AUC 0.9")
    assert len(load_pairs(files["pairs"])) == 3


def test_loading_a_file_imports_no_heavy_library(save):
    script = "import sys, sdpkit; sdpkit.load(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, save(TABLE)], text=True).split()
    assert not {"sklearn", "scipy", "numba", "openpyxl", "matplotlib"} & set(loaded)
