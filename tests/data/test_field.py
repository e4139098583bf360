"""The kinds of table that public sources give, and files past the limits."""

import bz2
import csv
import gzip
import lzma
import re
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sdpkit import DataError, load
from sdpkit.data import explain, find_size, load_like, load_pairs
from sdpkit.data._readers.table import LIMITS

FIELD = Path(__file__).parents[1] / "inputs/field"
EXPECTED = pd.read_csv(FIELD / "expected.csv", keep_default_na=False)
BASE = pd.read_csv(FIELD / "packed.csv.gz")
CLEAN = load(BASE).sha256


@pytest.mark.parametrize("case", list(EXPECTED.itertuples()), ids=list(EXPECTED["file"]))
def test_a_file_gives_its_expected_result(case):
    if case.outcome == "error":
        with pytest.raises(DataError, match=f"{case.file}: .*{case.must_mention}"):
            load(FIELD / case.file)
    else:
        data = load(FIELD / case.file)
        assert (*data.X.shape, data.y.sum()) == tuple(map(int, case[3:6]))
        assert data.label == case.label_column
        assert case.must_mention in explain(data) and len(explain(data)) < 3000
        np.testing.assert_array_equal(data.X.iloc[:10, :6], BASE.iloc[:10, 1:7])


def test_a_long_cell_leaves_the_csv_modules_limit_alone():
    before = csv.field_size_limit()
    load(FIELD / "long_cell.csv")
    assert csv.field_size_limit() == before


# Columns


@pytest.mark.parametrize("name", ["MILL-{}", "issue_{}", "#{}", "b{}", "{}", "Crash in {}"])
def test_a_column_for_each_bug_is_set_aside_under_any_name(name):
    table = pd.read_csv(FIELD / "column_per_bug.csv", sep=";").assign(is_test=BASE.index % 2)
    marks = "abcdefgh" if name.startswith("Crash") else range(210, 218)
    table.columns = [*table.columns[:8], *map(name.format, marks), "is_test"]
    assert list(load(table).X) == [*BASE.columns[1:7], "is_test"]
    assert table.columns[8] in load(table, keep=table.columns[8]).X


def test_rare_flags_that_meet_only_defective_rows_by_chance_stay():
    flags = pd.DataFrame(np.random.default_rng(0).random((40, 300)) < 0.04).add_prefix("rule_")
    assert load(BASE.join(flags)).X.shape == (40, 306)


def test_history_is_a_metric_and_the_future_is_not():
    past = ["past_bugs", "bugs_before", "recent_bugfixes", "past_fixes", "PrevDefects"]
    future = ["bugs_before_next_release", "bugs_after", "future_bugs"]
    assert list(load(BASE.assign(**dict.fromkeys(past + future, BASE["cbo"]))).X)[6:] == past


def test_bugs_that_are_a_volume_over_3000_are_halsteads_estimate():
    table = pd.read_csv(FIELD / "short_halstead.csv").rename(columns={"hbug": "bugs"})
    data = load(table)
    assert (data.label, list(data.X)[-1]) == ("bug", "bugs")


@pytest.mark.parametrize("name", ["lines_code", "SM_file_lloc", "NumLines", "file_loc", "nLines"])
def test_size_is_found_under_other_names(name):
    assert find_size(["lines_blank", "AvgLine", name, "loc_added"]) == name


@pytest.mark.parametrize("parent", ["parent_hashes", "parents", "ParentCommit", "prev_commit"])
def test_a_parents_hash_never_names_a_commit(parent):
    table = pd.read_csv(FIELD / "parent_hashes.csv").set_axis(
        [parent, "sha", *BASE][:2] + [*BASE][1:], axis=1
    )
    assert load(table).X.index.tolist() == table["sha"].tolist()
    assert load(table.drop(columns="sha")).named_by is None


def test_a_package_and_a_class_name_a_module_together():
    data = load(FIELD / "package_and_class.tsv")
    assert data.X.index.is_unique and data.X.index[1] == "mill.io.AmberBarge"
    one = pd.read_csv(FIELD / "package_and_class.tsv", sep="\t").head(1)
    assert load_like(one, data, label=False).X.index.tolist() == [BASE["module"][0]]


def test_drop_takes_a_pattern_and_keep_wins_over_it():
    data = load(FIELD / "wide.csv", drop="SM_*", keep="SM_class_m0_sum")
    assert list(data.X)[6:] == ["SM_class_m0_sum"] and len(explain(data)) < 3000
    with pytest.raises(DataError, match=r"no column is named 'XY_\*'"):
        load(BASE, drop="XY_*")
    assert "loc [a]" not in load(BASE.rename(columns={"loc": "loc [a]"}), drop="loc [a]").X


def test_headers_that_differ_only_in_case_are_matched():
    new = BASE[::2].rename(columns=str.upper)
    (pair,) = load_pairs([[BASE, new]], label="bug")
    for data in (pair.test, load_like(new, load(BASE), label=False)):
        pd.testing.assert_frame_equal(data.X, load(BASE).X[::2])


# Formats


def arff(tmp_path, kind, rows):
    head = f"@relation r\n@attribute loc real\n@attribute kind {kind}\n@attribute bug {{no,yes}}"
    (tmp_path / "a.arff").write_text("\n".join([head, "@data", *rows]))
    return tmp_path / "a.arff"


def test_a_nominal_attribute_is_no_amount(tmp_path):
    path = arff(tmp_path, "{1,2,3}", ["5,1,no", "7,3,yes"])
    assert "nominal" in load(path).set_aside["kind"]
    assert load(path, keep="kind").X["kind"].tolist() == [1, 3]
    assert "kind" in load(arff(tmp_path, "{0,1}", ["5,1,no", "7,0,yes"])).X


@pytest.mark.parametrize("row", ["7\t2,yes", "7,\t2\tyes", "7,2,yes {3}", "{0 7,1 2,2 yes}, {.5}"])
def test_arff_rows_may_mix_separators_and_end_in_a_weight(tmp_path, row):
    data = load(arff(tmp_path, "real", ["5,1,no", row]))
    assert (data.X.to_numpy().tolist(), data.y.tolist()) == ([[5, 1], [7, 2]], [0, 1])


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zip"])
def test_a_compressed_file_is_read_and_a_cut_one_refused(tmp_path, packing):
    BASE.to_csv(path := tmp_path / f"mill-2.1.csv.{packing}")
    data = load(path)
    assert (data.sha256, data.name, data.project) == (CLEAN, "mill-2.1", "mill")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(DataError, match="damaged"):
        load(path)


def test_an_archive_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(FIELD / "row_weights.arff", "data/a.arff")
        archive.writestr("__MACOSX/data/._a.arff", "")
    assert load(tmp_path / "a.zip").sha256 == CLEAN
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", "")
    with pytest.raises(DataError, match="2 files"):
        load(tmp_path / "a.zip")


def workbook(tmp_path, cells=None, *edits):
    """Save `BASE` with some more cells, and with replacements in its XML."""
    BASE.to_excel(path := tmp_path / "a.xlsx", index=False)
    book = openpyxl.load_workbook(path)
    for place, value in (cells or {}).items():
        book.active[place] = value
    book.save(path)
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for name, xml in parts.items():
            for edit in edits:
                xml = re.sub(*edit, xml)
            new.writestr(name, xml)
    return path


def stored(value):
    return r"</f><v ?/>|</f><v></v>", f"</f><v>{value}</v>"


@pytest.mark.parametrize("edits", [[], [stored(0)]], ids=["no value", "a writer's 0"])
@pytest.mark.parametrize(("place", "column"), [("B2", "loc"), ("H2", "bug")])
def test_a_formula_with_no_stored_value_is_refused(tmp_path, place, column, edits):
    with pytest.raises(DataError, match=f"'{column}' has a formula with no stored value in row 2"):
        load(workbook(tmp_path, {place: "=31*2"}, *edits), unlabelled="clean")


def test_other_formulas_are_no_obstacle(tmp_path):
    assert load(workbook(tmp_path, {"B2": "=31*2"}, stored(62))).sha256 == CLEAN
    assert load(workbook(tmp_path, {"A42": "Total", "B42": "=SUM(B2:B41)"})).sha256 == CLEAN
    assert load(workbook(tmp_path, {"I1": "x", "I2": "=B2"}), drop="x").sha256 == CLEAN
    by_excel = [stored(0), (' fullCalcOnLoad="1"', "")]
    assert load(workbook(tmp_path, {"H2": "=1-1"}, *by_excel)).sha256 == CLEAN


def test_a_strict_workbook_is_read(tmp_path):
    names = r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    assert load(workbook(tmp_path, {}, (names, r"purl.oclc.org/ooxml/\1/"))).sha256 == CLEAN


@pytest.mark.parametrize("place", ["XFD7", "XFD1", "XFD900"])
def test_a_stray_cell_far_away_costs_nothing(tmp_path, place):
    path = workbook(tmp_path, {place: "x"})
    load(path)  # which imports what it needs
    tracemalloc.start()
    data, (_, peak) = load(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert data.X.iloc[:, :6].equals(load(BASE).X) and peak < 8e6


# Limits


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.arff", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize(("unit", "limit"), [("rows", 30), ("columns", 5), ("cells", 200)])
def test_a_table_past_a_limit_is_refused_by_its_name(tmp_path, monkeypatch, name, unit, limit):
    path = FIELD / "row_weights.arff" if name == "a.arff" else tmp_path / name
    if name != "a.arff":
        {"a.xlsx": BASE.to_excel, "a.parquet": BASE.to_parquet}.get(name, BASE.to_csv)(path)
    monkeypatch.setitem(LIMITS, unit, limit)
    with pytest.raises(DataError, match=f"limit of {limit} {unit}"):
        load(path)


@pytest.mark.parametrize(("kind", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_the_limit_on_bytes_counts_the_unpacked_file(tmp_path, monkeypatch, kind, module):
    content = b"loc,bug\n" + b"1,0\n" * 500
    (path := tmp_path / f"a.csv.{kind}").write_bytes(module.compress(content))
    monkeypatch.setitem(LIMITS, "bytes", len(content))
    assert len(load(path).y) == 500
    monkeypatch.setitem(LIMITS, "bytes", len(content) - 1)
    with pytest.raises(DataError, match="limit of 2,007 bytes"):
        load(path)


@pytest.mark.parametrize(("attributes", "unit"), [(50_000, "columns"), (10_000, "cells")])
def test_a_small_sparse_file_of_a_huge_table_is_refused(tmp_path, attributes, unit):
    lines = [*(f"@attribute a{n} real" for n in range(attributes)), "@data", *["{1 1}"] * 20_000]
    (tmp_path / "a.arff").write_text("\n".join(lines))
    with pytest.raises(DataError, match=f"limit of {LIMITS[unit]:,} {unit}"):
        load(tmp_path / "a.arff")
