import json

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from sdpkit import UsageError
from sdpkit._output import results
from sdpkit._output.text import to_csv
from sdpkit._settings import parameters
from sdpkit.report import Check, mean_over, over_seeds, plots
from sdpkit.report import _tables as tables
from sdpkit.report._claims import judge
from sdpkit.report._printed import Paper

ANT = {"ant": ["jureczko/ant-1.6", "jureczko/ant-1.7"]}
RUN = {"format": 1, "versions": {"sdpkit": "0"}}


def compare(sources=ANT, settings=None, **cell):
    """Compare one value with Table 3's C1 on ant, which is printed as 0.76."""
    paper = Paper("banp")
    notice = paper.limit_to(sources, settings or {})
    keys = {"table": "table3", "dataset": "ant", "method": "C1", "measure": "auc"}
    cells = pd.DataFrame([keys | {"low": float("nan"), "high": float("nan")} | cell])
    return notice, paper.compare(cells.assign(protocol="as published"))


@pytest.mark.parametrize(
    ("cell", "status", "shown"),
    [
        ({"value": 0.755}, "match", "0.76"),
        ({"value": 0.7549}, "miss", "0.75†"),
        ({"value": float("nan")}, "miss", "–†"),
        ({"value": 0.74, "low": 0.73, "high": 0.756}, "noise", "0.74°"),
        ({"value": 0.74, "low": 0.73, "high": 0.754}, "miss", "0.74†"),
    ],
)
def test_a_value_is_shown_beside_the_printed_one(cell, status, shown):
    _, cells = compare(**cell)
    _, text = tables.side_by_side(cells, ["dataset"], ["method"], 3)
    assert cells["status"].item() == status
    assert text.loc["ant", "C1"].to_dict() == {"printed": "0.76", "rerun": shown}
    assert ("<mark>" in tables.to_html(text)) == (status == "miss")


def test_two_protocols_stand_beside_one_printed_number():
    cells = pd.concat([compare(value=0.76)[1], compare(value=0.6)[1].assign(protocol="leak-free")])
    values, _ = tables.side_by_side(cells, ["dataset"], ["method"], 3)
    assert values.loc["ant", "C1"].to_dict() == {
        "printed": 0.76,
        "as published": 0.76,
        "leak-free": 0.6,
    }


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"sources": {"ant": ["jureczko/ant-1.5", "jureczko/ant-1.6"]}}, "Not the paper's data."),
        ({"settings": {"repeats": 5}}, "repeats is 5 (paper: 40)"),
        ({"sources": {"mine": ["a.csv"]}, "settings": {"repeats": 5}}, "data or settings: repeats"),
        ({"table": "table5", "dataset": "all", "measure": "mean_auc"}, "1 of the paper's 14"),
    ],
)
def test_another_experiment_is_not_compared(change, said):
    notice, cells = compare(value=0.76, **change)
    assert said in notice
    assert cells[["printed", "status"]].values.tolist() == [["", ""]]


def test_over_seeds_shows_the_first_seed():
    index = pd.MultiIndex.from_product([["b", "a"], range(3, 204)], names=["dataset", "seed"])
    summary = over_seeds(pd.Series(range(402), index))
    assert summary.reset_index().values.tolist() == [["b", 0, 5, 195], ["a", 201, 206, 396]]
    assert mean_over("seed", pd.Series(range(402), index))["value"].tolist() == [100, 301]


@pytest.mark.parametrize(
    ("sources", "places"),
    [
        ({"kc1": ["nasa-promise/kc1"], "cm1": ["cm1.csv"], "a": ["a.csv"]}, [2, 4, 5]),
        ({"pc1": ["pc1.csv"], "a": ["a.csv"]}, [0, 1]),
    ],
)
def test_only_the_papers_sets_get_its_table_numbers(sources, places):
    assert Paper("semi-supervised").places(sources) == dict(zip(sources, places, strict=True))


def test_dots_stay_in_their_own_row():
    protocols = ["as published", "as described", "leak-free"]
    cells = pd.DataFrame({"protocol": protocols, "value": 0.7, "low": 0.6, "high": 0.8})
    figure = plots.dots(cells.assign(method="a", printed="0.7"), "method", "AUC")
    heights = {line.get_label(): line.get_ydata()[0] for line in figure.axes[0].lines}
    plt.close(figure)
    assert heights["printed"] == heights["as published"] == -heights["leak-free"]
    assert 0 < heights["leak-free"] < 1 / 3


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([True, [True, True, False]], "holds"),
        ([True, [True, False]], "partly"),
        ([True, None], "partly"),
        ([False, None], "fails"),
        ([None, pd.array([None, None], "boolean")], "untestable"),
    ],
)
def test_verdicts(outcomes, verdict):
    assert judge([Check("x", outcome) for outcome in outcomes])[0] == verdict


@pytest.mark.parametrize(
    ("main", "qualifier", "verdict"),
    [
        (True, True, "holds"),
        (True, False, "partly"),
        (False, True, "fails"),
        (None, True, "untestable"),
    ],
)
def test_a_qualifier_cannot_carry_a_claim(main, qualifier, verdict):
    assert judge([Check("x", main), Check("y", qualifier, qualifies=True)])[0] == verdict


def test_evidence_counts_what_was_repeated():
    draws = pd.Series([True, False, True]).rename_axis("draw")
    assert judge([Check("x", draws)])[1] == "x: true in 2 of 3 draws."


def test_names_stay_text():
    name = "=<b>$5_%&"
    table = pd.DataFrame({name: [name], "n": [-1.5]}, pd.Index([name], name=name))
    text = tables.as_text(table, 1)
    assert "<b>" not in tables.to_html(text)
    assert tables.to_html(text).count("&lt;b&gt;") == 3
    assert tables.to_latex(text, name).count(r"=\textless{}b\textgreater{}\$5\_\%\&") == 5
    assert to_csv(table).decode() == f"'{name},'{name},n\n'{name},'{name},-1.5\n"


def test_a_new_run_replaces_the_last_and_nothing_else(tmp_path):
    folder = tmp_path / "run"
    results.publish(folder, {"tables/old.csv": b"1", "cells.csv": b"1"}, RUN)
    for mine in (folder / "tables/mine.csv", tmp_path / "outside"):
        mine.write_text("mine")
    run = results.read_run(folder)
    (folder / "run.json").write_text(json.dumps(run | {"files": [*run["files"], "../outside"]}))
    results.publish(folder, {"cells.csv": b"2"}, RUN)
    left = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {"mine.csv", "outside", "cells.csv", "run.json"}


def test_a_write_that_fails_replaces_nothing(tmp_path):
    results.publish(tmp_path, {"cells.csv": b"1"}, RUN)
    with pytest.raises(OSError, match="cells"):
        results.publish(tmp_path, {"cells.csv": b"2", "cells.csv/impossible": b""}, RUN)
    assert (tmp_path / "cells.csv").read_bytes() == b"1"
    assert {path.name for path in tmp_path.iterdir()} == {"cells.csv", "run.json"}


@pytest.mark.parametrize("text", ["a, b", '["a", "b"]', '[["a", "b"]]', (("a", "b"),)])
def test_the_ways_to_give_a_pair(text):
    assert parameters.check({"pairs": text}) == {"pairs": [["a", "b"]]}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("pairs", value) for value in ["a", "a,b,c", "[", "[]", '[["a"]]', "[[1, 2]]", "a,"]),
        *(("seed", value) for value in ["x", "1.5", 1.5, True, -1, 2**32]),
        *(("overlook_positive", value) for value in ["20", "nan", True]),
        ("repeats", 0),
        ("demo", "no"),
        ("n_jobs", 0),
    ],
)
def test_a_wrong_parameter_is_named(name, value):
    with pytest.raises(UsageError, match=f"{name} must be"):
        parameters.check({name: value})


@pytest.mark.parametrize(
    ("method", "measure", "value", "protocol", "shown"),
    [
        ("RF", "accuracy", 89.7959, "as published", "89.795"),  # the paper cuts it off
        ("RF", "accuracy", 89.7949, "as published", "89.794†"),
        ("SVM", "mcc", float("nan"), "as published", "–"),  # printed as ?
        ("SVM", "mcc", 0.0, "as published", "0.000†"),
        ("NB", "mcc", 0.5, "leak-free", "0.500"),  # not meant to match
    ],
)
def test_cut_and_undefined_cells(method, measure, value, protocol, shown):
    paper = Paper("multifilter-mlp")
    paper.limit_to({"CM1": ["nasa-clean/CM1"]}, {})
    cell = {"table": "table3", "dataset": "CM1", "method": method, "measure": measure}
    cell |= {"value": value, "protocol": protocol, "low": float("nan"), "high": float("nan")}
    _, text = tables.side_by_side(paper.compare(pd.DataFrame([cell])), ["dataset"], ["method"], 3)
    assert text.iloc[0, 1] == shown


def test_the_highest_cells_are_bold():
    text = pd.DataFrame({"a": ["0.5†", "–", "0.5", "-0.7"]})
    bold = tables.highest(text)
    assert bold["a"].tolist() == [True, False, True, False]
    assert tables.to_html(text, bold).count("<b>") == 2
    assert tables.to_latex(text, "", bold).count(r"\textbf{0.5") == 2
