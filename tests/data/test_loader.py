"""`sdpkit.load` on files as this field saves them."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sdpkit import DataError, UsageError, load

INPUTS = Path(__file__).parents[1] / "inputs"
EXPECTED = pd.read_csv(INPUTS / "expected.csv")
BASE = pd.read_csv(INPUTS / "clean.csv")
METRICS = list(BASE)[1:-1]
HEADER, *LINES = (INPUTS / "clean.csv").read_text().splitlines()
BODY = "\n".join(LINES)
GAPS = {"saved_index.csv": 5, "nullable.parquet": 1, "stray_text.csv": 1}


def assert_is_base(data, gaps=0):
    X = data.X.rename(columns={"lines of code": "loc", "cbo (in, out)": "cbo"})[METRICS].to_numpy()
    assert np.isnan(X).sum() == gaps
    assert (np.isnan(X) | (BASE[METRICS].to_numpy() == X)).all()
    assert data.y.tolist() == (BASE["bug"] > 0).tolist()
    assert set(data.X.dtypes) == {np.dtype("float64")}


@pytest.fixture
def read(tmp_path):
    def load_text(text, name="app.csv", **options):
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return load(tmp_path / name, **options)

    return load_text


@pytest.fixture(params=["csv", "xlsx"])
def read_either(request, read, tmp_path):
    """Load comma-separated text, as it is or typed into a workbook."""

    def load_book(text, **options):
        cells = pd.DataFrame(dict(enumerate(row)) for row in csv.reader(io.StringIO(text)))
        cells = cells.map(lambda c: float(c) if str(c).replace(".", "", 1).isdigit() else c)
        cells.to_excel(tmp_path / "app.xlsx", header=False, index=False)
        return load(tmp_path / "app.xlsx", **options)

    return read if request.param == "csv" else load_book


@pytest.mark.parametrize("case", list(EXPECTED.itertuples()), ids=list(EXPECTED["file"]))
def test_an_input_gives_its_expected_result(case):
    if case.outcome == "error":
        with pytest.raises(DataError, match=f"{case.file}: .*{case.must_mention}"):
            load(INPUTS / case.file)
    else:
        data = load(INPUTS / case.file)
        assert (*data.X.shape, data.y.sum()) == (case.rows, case.metrics, case.defective)
        assert data.label == case.label_column
        assert_is_base(data, GAPS.get(case.file, 0))


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("two_outcomes.csv", {"label": "bugs"}),
        ("two_outcomes.csv", {"drop": "faulty"}),
        ("coded_1_2.csv", {"positive": 2}),
        ("blank_outcomes.csv", {"unlabelled": "clean"}),
        ("stray_text.csv", {"na_values": ["#DIV/0!"]}),
        ("windows_1252.csv", {"encoding": "cp1252"}),
        ("two_tabs.xlsx", {"sheet": "r2.1"}),
        ("two_tabs.xlsx", {"sheet": 0}),
        ("two_tabs.xlsx#r2.1", {}),
    ],
)
def test_an_option_settles_an_input(file, options):
    data = load(INPUTS / file, **options)
    assert data.X.shape == (40, 6)
    assert_is_base(data, GAPS.get(file, 0))


def test_unlabelled_rows_are_dropped_and_reported():
    data = load(INPUTS / "blank_outcomes.csv", unlabelled="drop")
    assert (len(data.y), data.y.sum(), data.notes) == (36, 11, ("unlabelled rows left out: 4",))


@pytest.mark.parametrize(
    "file", ["numeric_version.csv", "source_positions.csv", "workbook.xlsx", "nullable.parquet"]
)
def test_the_modules_names_are_the_row_names(file):
    assert load(INPUTS / file).X.index.tolist() == BASE["module"].tolist()


def test_an_id_names_the_rows_where_nothing_else_does():
    assert load(INPUTS / "commits.csv").X.index[:3].tolist() == [3, 10, 15]


def test_with_no_label_the_columns_named_like_one_are_not_read(read):
    assert load(INPUTS / "metrics_only.csv", label=False).X.shape == (40, 7)
    text = "loc,bug,faulty,bug,class,HeuBug\n1,inf,,x,1,7\n2,#N/A,maybe,y,2,8\n3\n"
    data = read(text, label=False)
    assert (list(data.X), data.y.tolist(), data.label) == (["loc"], [-1, -1, -1], None)
    assert data.X.index.tolist() == [0, 1, 2]


# Layout


@pytest.mark.parametrize(
    "text",
    [
        f"sep=,\n{HEADER}\n{BODY}",
        f"Report on a, b, c\n\nExported,2031\n{HEADER}\n{BODY}",
        "# A preamble\n" * 40 + f"{HEADER}\n{BODY}",
        f"Details,Values,,,,,,\n{HEADER}\n{BODY}",
        f"Info,Size,Size,Design,Design,Design,Design,Label\n{HEADER}\n{BODY}",
        f"module,Size,,Design,,,,bug\n,{','.join(METRICS)},\n{BODY}",
        f"{HEADER}\n,lines,,,,ratio,,\n{BODY}",
        f"{HEADER.removeprefix('module')}\nmodule,,,,,,,\n{BODY}",
        f"{HEADER}\n{BODY}\nTotal,5470,429,158,35,21.79,157.84,21",
        f"{HEADER}\n{BODY}\nTotal,,,,,,,21",
        f"{HEADER}\n{BODY}\nTOTAL,5470,10.7,3.95,0.88,0.54,3.95,21",
        f"{HEADER}\nGrand total:,5470,,,,,,21\n{BODY}",
        f"{HEADER}\n{BODY}\nRazem,5470,429,158,35,21.79,157.84,21",
        f"{HEADER}\n{BODY}\n,5470,429,158,35,21.79,157.84,",
        f"{HEADER}\n{BODY}\nSum,5470,429,158,35,21.79,157.84,21\nMean,137,10.7,4,0.9,0.54,3.95,0.5",
        f"{HEADER}\n{BODY}\n\nSource: our tracker",
        f"{HEADER}\n{BODY}\n,,,,,,,21",
        f"{HEADER}\n{BODY}\n,,,,,,,11",
        f"{HEADER}\n,-,-,-,-,-,-,-\n{BODY}",
        f"{HEADER}\n{BODY}\n,137,10.7,4,0.9,0.54,3.95,21",
        f"{HEADER}\n{BODY}\nCount,40,40,40,40,40,40,40",
        "\n".join([*(line.partition(",")[2] for line in [HEADER, *LINES]), ",,,,,,21"]),
        "\n".join(
            [
                f"name,version,name,{HEADER[7:]}",
                "a,b,c,d,e,f,g,h,i,j",
                *(f"q,1,{line}" for line in LINES),
            ]
        ),
    ],
    ids=range(23),
)
def test_a_row_that_is_no_module_is_left_out_and_reported(read_either, text):
    data = read_either(text)
    assert data.X.shape == (40, 6)
    assert_is_base(data)
    assert "left out" in data.notes[0]


@pytest.mark.parametrize("name", ["Total", "Sum", "Mean", "Min", "Max", "Count", "NA", ""])
def test_a_class_named_like_a_summary_is_a_module(read, name):
    data = read(f"{HEADER}\n{BODY}\n{name},120,9,4,0,0.5,2.5,0")
    assert (len(data.y), data.X.index[-1]) == (41, name)


@pytest.mark.parametrize("mark", ["?", "-", "nan", "NULL", "#N/A", "1 234"])
def test_a_first_module_with_no_plain_number_is_no_heading(read_either, mark):
    text = f"name,loc,cc,bug\nA,{mark},,no\nB,5,1,yes\nC,7,2,no"
    assert read_either(text, na_values=["-", "NULL", "#N/A"]).y.tolist() == [0, 1, 0]


def test_a_module_with_no_name_and_no_values_stays_where_none_has_a_name(read):
    assert read("loc,cc,bug\n1,2,2\n3,4,0\n,,1").y.tolist() == [1, 0, 1]


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    (folder := tmp_path / "app.parquet").mkdir()
    for start in (0, 20):
        BASE[start : start + 20].to_parquet(folder / f"part-{start}.parquet", index=False)
    assert_is_base(load(folder))


def test_the_qualified_name_is_preferred_and_a_bug_report_is_no_name():
    table = BASE.rename(columns={"module": "LongName"})
    assert (
        load(table.assign(Name=BASE["module"].str[7:], Path=BASE["module"])).named_by == "LongName"
    )
    assert load(BASE.rename(columns={"module": "bug_id"})).named_by is None


def test_halsteads_time_is_no_date():
    assert "halstead_time" in load(BASE.head(1).assign(halstead_time=2000)).X


def test_a_title_does_not_name_a_saved_index(read_either):
    assert list(read_either(",Report\n,,loc,cc,bug\n,0,5,1,0\n,1,7,2,1\n").X) == ["loc", "cc"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,5,3,0\nb,7,2,1\n", "no header"),
        ("loc cc bug\n1 2 0\n3 4 1\n", "no comma, semicolon or tab"),
        ("loc,cc,bug\n1,2,0\n1,234,5,1\n3,4,0\n", "line 3 has 4 fields where the header has 3"),
        ('loc\tbug\n"1"\t5\t0\n"2"\t7\t1\n', "line 2 has 3 fields.*row name"),
        ("loc,bug,remark\n1,0,\n1,234,1,\n3,0,\n", "line 3 has 4 fields"),
        ("loc;cc;bug;\n1;2;0;\n1;2;5;1;\n3;4;0;\n", "line 3 has 4 fields"),
        ("bug;loc;cc;\n0;1;2;\n1;5;\n0;3;4;\n", "line 3 has 2 fields"),
        ("bug,loc,cc\n0,1,2\n\n1,5\n", "line 4 has too few fields"),
        ('loc,bug,remark\n1,0,"a\nb"\n2\n', "line 4 has too few fields"),
        ('loc,bug,remark\n1,0,"a\n2,1,b\n3,0,c\n', "line 2 opens a quote"),
        ('loc,bug,remark\n1,0,"a\n2,1,"b\n3,0,c\n', "line 2 opens a quote"),
        ("loc,bug\n1,0\nloc,bug\n2,1\n", "'loc' in line 3"),
    ],
)
def test_a_row_that_may_have_slipped_is_refused(read, text, cause):
    with pytest.raises(DataError, match=cause):
        read(text)


def test_a_row_may_end_before_its_label_only_on_request(read):
    text = "loc,cc,bug\n1,2,1\n3,4\n"
    with pytest.raises(DataError, match=r"line 3.*unlabelled"):
        read(text)
    assert read(text, unlabelled="clean").y.tolist() == [1, 0]
    with pytest.raises(DataError, match="line 3"):
        read("bug,loc,majorBugs\n1,2,1\n0,4\n", unlabelled="clean")


def test_quotes_are_read_as_meant(read):
    data = read('name, loc, bug\n5" disk, 1, 0\n "a, b" , 2, 1\n"say ""x""\nagain", 3, 0\n')
    assert read('name,loc,bug\n "a",1,0\nb,2,1').X.index.tolist() == ["a", "b"]
    assert data.X.index.tolist() == ['5" disk', "a, b", 'say "x"\nagain']


@pytest.mark.parametrize(
    "text",
    [
        "loc;cc (a, b, c, d);bug\n1,5;2,5;0,0\n3,5;4,5;1,0\n",
        "loc\tcc\tname\tbug\n1.5\t2.5\tf(a,b,c,d,e)\t0\n3.5\t4.5\tg(a,b,c,d,e)\t1\n",
        "loc,cc,files,bug\n1.5,2.5,a;1;2;3;4;5;b,0\n3.5,4.5,a;1;2;3;4;6;b,1\n",
    ],
)
def test_other_marks_are_not_taken_for_the_separator(read, text):
    assert read(text).X.to_numpy().tolist() == [[1.5, 2.5], [3.5, 4.5]]


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        notes = pd.DataFrame([["Project", "quarry"], ["Version", 2.1], ["By", "a tool"]])
        notes.to_excel(book, sheet_name="About", header=False, index=False)
        BASE.to_excel(book, sheet_name="2031", startrow=3, startcol=2)
    assert_is_base(load(tmp_path / "a.xlsx"))
    assert_is_base(load(tmp_path / "a.xlsx", sheet=2031))


# Numbers


@pytest.mark.parametrize(
    ("separator", "rows", "options", "expected"),
    [
        (";", ["1.234;0,5", "377;1.234,5"], {}, [[1234, 0.5], [377, 1234.5]]),
        ("\t", ["1,234\t0.5", "377\t1,234.5"], {}, [[1234, 0.5], [377, 1234.5]]),
        (";", ["1 234;−0,5", "1'377;2,5E-1"], {}, [[1234, -0.5], [1377, 0.25]]),
        (";", ["1,234;1", "2;2"], {}, [[1.234, 1], [2, 2]]),
        (";", ["1.234;1", "2;2"], {}, [[1.234, 1], [2, 2]]),
        (";", ["0.5;0,5", "2;2"], {}, [[0.5, 0.5], [2, 2]]),
        (";", ["1.234;1", "377;2"], {"decimal": ","}, [[1234, 1], [377, 2]]),
        (";", ["1.234;1", "377;2"], {"decimal": "."}, [[1.234, 1], [377, 2]]),
        (",", ['"1,234",1', "377,2"], {"decimal": "."}, [[1234, 1], [377, 2]]),
        (",", ['"0,5",1', "377,2"], {"decimal": ","}, [[0.5, 1], [377, 2]]),
        (",", ["50%,TRUE", "0,false"], {}, [[0.5, 1], [0, 0]]),
        (",", ["b'1',+1", "b'0',.5"], {}, [[1, 1], [0, 0.5]]),
        (
            ",",
            ["-999.0,n/a", "inf,2"],
            {"na_values": [-999, "n/a", "inf"]},
            [[np.nan] * 2, [np.nan, 2]],
        ),
    ],
)
def test_numbers_are_read_as_they_were_meant(read, separator, rows, options, expected):
    lines = [f"a{separator}b{separator}bug", *(f"{row}{separator}0" for row in rows)]
    np.testing.assert_array_equal(read("\n".join(lines), **options).X, expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;bug\n1.234;0\n377;1\n", "'1.234' in line 2.*decimal"),
        ("a\tbug\n1.234\t0\n377\t1\n", "'1.234' in line 2.*decimal"),
        ("a\tbug\n1,234\t0\n377\t1\n", "'1,234' in line 2.*decimal"),
        ("a;b;bug\n0.5;1,234;0\n1;0,5;1\n", "'1,234' in line 2.*decimal"),
        ("a,bug\n50%,0\n40,1\n", "'50%' in line 2"),
        ("a,bug\n-,0\n-,1\n-,0\n1,1\n2,0\n", "'a' holds '-'.*na_values"),
        ("a,bug\n1,0\n-Inf,1\n", "'a'.*infinite"),
    ],
)
def test_a_doubtful_number_is_refused(read, text, cause):
    with pytest.raises(DataError, match=cause):
        read(text)


# Columns and labels

ROLES = {
    "metric": "default_methods debug_calls PostfixCount AvgLine segfault_handlers error_handlers "
    "NUMBEROFBUGSFOUNDUNTIL numberOfHighPriorityBugsFoundUntil: previous_bugs HALSTEAD_ERROR_EST "
    "halstead_bugs delivered_bugs halstead_time lines_changed SimpleName NR X fix valid WMC wmc "
    "revision file_number num_labels LabeledStatement release_count",
    "identifier": "MODULE MODULE_ID fileid Unnamed:_0.1 version.1 level_0 StartLine author_date "
    "idx version_no lineno end_col_offset line_start",
    "derived from the defects": "highprioritybugs HEUBUG RealBugCount pre ERROR_DENSITY "
    "ERROR_REPORT_IN_6_MON bug.1 post_release n_bugs "
    "label_encoded class_label target_binary label_y",
}


@pytest.mark.parametrize("role", ROLES)
def test_a_name_gives_the_role(role):
    names = ROLES[role].split()
    data = load(BASE.assign(**dict.fromkeys(names, BASE["cbo"])))
    assert {name: data.set_aside.get(name, "metric") for name in names} == dict.fromkeys(
        names, role
    )


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("X", 1),
        ("...1", 1),
        ("No.", 1),
        ("Sr. No.", 1),
        ("file_index", 0),
        ("revision", 900),
        ("id_file", 1),
        ("Last changed", 47880),
        ("created_at", 1.7e9),
    ],
)
def test_row_numbers_and_numeric_dates_are_identifiers(name, first):
    assert load(BASE.assign(**{name: first + BASE.index})).set_aside[name] == "identifier"


def test_the_row_numbers_of_a_subset_are_identifiers():
    assert load(BASE.assign(X=BASE.index**2)).set_aside["X"] == "identifier"


def test_keep_and_drop_override_a_role():
    data = load(INPUTS / "pre_and_post.csv", keep="pre", drop=["loc"])
    assert ("pre" in data.X, data.set_aside["loc"]) == (True, "dropped on request")
    with pytest.raises(DataError, match="Did you mean 'cohesion'"):
        load(BASE, drop="cohesoin")
    with pytest.raises(DataError, match="not a number"):
        load(BASE, keep="module")


@pytest.mark.parametrize(
    "name", ["isBuggy", "NUMDEFECTS", "contains_bug", "nbugs", "ERROR_COUNT", "class_label"]
)
def test_a_label_is_found_by_its_name(name):
    assert load(BASE.rename(columns={"bug": name})).label == name


@pytest.mark.parametrize("name", ["no_bug", "bug_density", "majorBugs", "bug_free"])
def test_a_doubtful_label_is_only_suggested(name):
    with pytest.raises(DataError, match=f"option label, perhaps '{name}'"):
        load(BASE.rename(columns={"bug": name}))


@pytest.mark.parametrize(
    ("defective", "clean"),
    [
        ("Y", "N"),
        ("Faulty", "non-faulty"),
        ("defective", "defect-free"),
        ("3.0", "0"),
        (b"Y", b"N"),
    ],
)
def test_a_coding_is_understood(defective, clean):
    assert_is_base(load(BASE.assign(bug=[defective if n else clean for n in BASE["bug"]])))


@pytest.mark.parametrize("values", [["ja", "nein"], [1, 2], [-1, 0, 1], [0, 0.5], ["yes", "maybe"]])
def test_another_coding_needs_positive(values):
    table = pd.DataFrame({"loc": [5, 7, 2][: len(values)], "bug": values})
    with pytest.raises(DataError, match="positive"):
        load(table)
    assert load(table, positive=values[-1]).y.tolist() == [0] * (len(values) - 1) + [1]


@pytest.mark.parametrize("positive", [2, "yse"])
def test_a_positive_that_does_not_fit_is_refused(positive):
    with pytest.raises(DataError, match="positive"):
        load(BASE, positive=positive)


def test_counts_with_blanks_for_zero_can_be_taken_as_clean():
    assert_is_base(load(BASE.assign(bug=BASE["bug"].replace(0, None)), unlabelled="clean"))


@pytest.mark.parametrize(
    "options", [{"label": 3}, {"decimal": ";"}, {"keep": [None]}, {"keep": "a", "drop": "a"}]
)
def test_a_mistyped_option_is_refused(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        load(BASE, **options)


# Data frames


def test_a_frame_is_read_like_a_file_and_left_alone():
    frame = BASE.astype({"loc": "Int64", "wmc": str, "cbo": object, "noc": "category"})
    frame = frame.set_index(["module", BASE["loc"].rename("size")])
    before, data = frame.copy(), load(frame)
    assert_is_base(data)
    assert (data.X.index[0], data.set_aside["size"]) == ("quarry.DustyLoom", "identifier")
    data.X.iloc[0, :] = 0
    pd.testing.assert_frame_equal(frame, before)
    assert load(data) is data
    assert_is_base(load(BASE.assign(bug=BASE["bug"] == 0), positive=False))


def test_columns_may_be_numbered(read):
    frame = pd.DataFrame(BASE[METRICS].to_numpy()).assign(label=BASE["bug"])
    assert load(frame).sha256 == read(frame.to_csv()).sha256


# Properties


def random_table(rng):
    rows = rng.integers(6, 30)
    table = pd.DataFrame(
        {
            "file": [f"src/a{rng.choice([*' ,;%é'])}b{n}.c" for n in range(rows)],
            "name": [f"Part{n}" for n in range(rows)],
            "version": rng.integers(1, 3, rows),
            "loc": rng.integers(1, 5000, rows),
            "ratio": rng.random(rows).round(4),
            "churn": rng.normal(0, 1000, rows).round(rng.integers(0, 6)),
            "NA": rng.integers(0, 2, rows),
            "bugs": rng.permutation(np.arange(rows) % 3),
        }
    )
    table.loc[rng.choice(rows, 2), "ratio"] = np.nan
    return table.assign(isDefective=np.where(table["bugs"] > 0, "yes", "no"))


def to_arff(table, path, sparse=False):
    kinds = ["numeric" if kind.kind in "if" else "string" for kind in table.dtypes]
    lines = [f"@attribute '{name}' {kind}" for name, kind in zip(table, kinds, strict=True)]
    rows = [["?" if pd.isna(v) else repr(v) for v in row] for row in table.to_numpy().tolist()]
    if sparse:
        rows = [[f"{at} {v}" for at, v in enumerate(row) if v != "0"] for row in rows]
    rows = [("{%s}" if sparse else "%s") % ",".join(row) for row in rows]
    path.write_text("\n".join(["@relation r", *lines, "@data", *rows]), "utf-8")


WRITERS = {
    "pandas.csv": lambda table, path: table.to_csv(path),
    "r.csv": lambda t, path: t.to_csv(path, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC),
    "europe.csv": lambda t, path: t.to_csv(path, sep=";", decimal=",", lineterminator="\r\n"),
    "semicolons.csv": lambda t, path: t.to_csv(path, sep=";", index=False, encoding="utf-8-sig"),
    "tabs.tsv": lambda table, path: table.to_csv(path, sep="\t", index=False, lineterminator="\r"),
    "dense.arff": to_arff,
    "sparse.arff": lambda table, path: to_arff(table, path, sparse=True),
    "book.xlsx": lambda table, path: table.to_excel(path),
    "table.parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("seed", range(4))
def test_order_and_format_do_not_change_what_is_loaded(tmp_path, name, seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    shuffled = table.sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng)
    WRITERS[name](shuffled, tmp_path / name)
    data, metrics = load(tmp_path / name), ["loc", "ratio", "churn", "NA"]
    assert list(data.X) == [column for column in shuffled if column in metrics]
    np.testing.assert_array_equal(data.X[metrics], shuffled[metrics])
    assert (data.label, data.y.tolist()) == ("isDefective", (shuffled["bugs"] > 0).tolist())
    assert data.X.index.tolist() == shuffled["name"].tolist()


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at, length = rng.integers(len(content) + 1), rng.choice([0, 1, 1, 3, 40, len(content)])
        marks = [*b"\"',;\t\n\r {}%@\\?-.e9", rng.integers(256)]
        content[at : at + length] = bytes(rng.choice(marks, rng.integers(3)).tolist())
    return content


def outcome(path, **options):
    try:
        data = load(path, **options)
    except DataError as error:
        return str(error)
    assert set(data.y) <= {0, 1} and not np.isinf(data.X).any(axis=None)
    return data.sha256, data.X.index.tolist(), data.set_aside, data.notes


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_raises_only_data_error(tmp_path, name):
    rng, path = np.random.default_rng(0), tmp_path / name
    WRITERS[name](random_table(rng), path)
    content, refused = path.read_bytes(), 0
    for _ in range(100):
        path.write_bytes(damaged(content, rng))
        refused += isinstance(outcome(path), str)
    assert refused > 20
