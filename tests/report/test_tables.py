import matplotlib.pyplot as plt
import pandas as pd
import pytest

from sdpkit._files import kit_folder
from sdpkit._output.text import to_csv
from sdpkit.report import _tables as tables
from sdpkit.report import mean_over, over_seeds, plots
from sdpkit.report._printed import Paper

ANT = {"ant": ["jureczko/ant-1.6", "jureczko/ant-1.7"]}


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
    values, text = tables.side_by_side(cells, ["dataset"], ["method"], 3, False)
    assert values["differs from print"].item() == {"match": ""}.get(status, f"C1 rerun {shown[-1]}")
    assert cells["status"].item() == status
    assert text.loc["ant", "C1"].to_dict() == {"printed": "0.76", "rerun": shown}
    assert ("<mark>" in tables.to_html(text)) == (status == "miss")


def test_two_protocols_stand_beside_one_printed_number():
    cells = pd.concat(
        [compare(value=0.76)[1], compare(value=0.6)[1].assign(protocol="leak-free", status="")]
    )
    values, _ = tables.side_by_side(cells, ["dataset"], ["method"], 3, False)
    assert values.loc["ant"].to_dict() == {
        "C1 printed": 0.76,
        "C1 as published": 0.76,
        "C1 leak-free": 0.6,
        "differs from print": "",
    }


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"sources": {"ant": ["jureczko/ant-1.5", "jureczko/ant-1.6"]}}, "Not the paper's data."),
        ({"settings": {"repeats": 5}}, "repeats is 5 (paper: 40)"),
        ({"sources": {"mine": ["a.csv"]}, "settings": {"repeats": 5}}, "data or settings: repeats"),
        (
            {"table": "table5", "dataset": "all", "measure": "mean_auc"},
            "this run has 1 of its 14 sets.",
        ),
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
    figure = plots.dots(cells.assign(method="a", printed="0.7", source="printed"), "method", "AUC")
    heights = {line.get_label(): line.get_ydata()[0] for line in figure.axes[0].lines}
    plt.close(figure)
    assert heights["printed"] == heights["as published"] == -heights["leak-free"]
    assert 0 < heights["leak-free"] < 1 / 3


def test_names_stay_text():
    name = "=<b>$5_%&"
    table = pd.DataFrame({name: [name], "n": [-1.5]}, pd.Index([name], name=name))
    text = tables.as_text(table, 1)
    assert "<b>" not in tables.to_html(text)
    assert tables.to_html(text).count("&lt;b&gt;") == 3
    assert tables.to_latex(text, name).count(r"=\textless{}b\textgreater{}\$5\_\%\&") == 5
    assert to_csv(table).decode() == f"'{name},'{name},n\n'{name},'{name},-1.5\n"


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
    _, text = tables.side_by_side(
        paper.compare(pd.DataFrame([cell])), ["dataset"], ["method"], 3, False
    )
    assert text.iloc[0, 1] == shown


def test_the_highest_cells_are_bold():
    text = pd.DataFrame({"a": ["0.5†", "–", "0.5", "-0.7"]})
    bold = tables.highest(text)
    assert bold["a"].tolist() == [True, False, True, False]
    assert tables.to_html(text, bold).count("<b>") == 2
    assert tables.to_latex(text, "", bold).count(r"\textbf{0.5") == 2


def test_a_wide_table_is_cut_between_its_groups_and_loses_no_column():
    columns = pd.MultiIndex.from_product([[f"method {n}" for n in range(8)], ["printed", "rerun"]])
    text = tables.as_text(pd.DataFrame([range(16)], ["a row"], columns) / 1.0, 3)
    parts = tables.to_html(text).split("<table")[1:]
    assert len(parts) == 2 and all(
        part.count('colspan="2"') == 4 and "a row" in part for part in parts
    )


def test_a_small_p_is_not_shown_as_zero():
    text = tables.as_text(pd.DataFrame({"p_holm": [1e-9, 0.02], "difference": 1e-9}), 3)
    assert text.to_numpy().tolist() == [["< 0.001", "0.000"], ["0.020", "0.000"]]


def test_the_numbers_that_we_derived_follow_from_the_printed_cells():
    def printed(name, query):
        cells = pd.read_csv(kit_folder() / f"published/{name}.csv", na_values="?").fillna(0)
        return cells.query(query).groupby("method")["printed"].mean(), cells["printed"].iloc[-1]

    mean, lead = printed("banp", "table == 'table5' and measure == 'mean_auc'")
    assert lead == round(mean["B"] - mean[["C1", "C2", "A1", "A2", "L"]].max(), 4)
    mean, lead = printed("multifilter-mlp", "measure == 'f_measure'")
    assert lead == round(mean["MLP-FS-ROS"] - mean.drop(["MLP-FS", "MLP-FS-ROS"]).max(), 3)
    mean, lead = printed("semi-supervised", "dataset in ['kc1', 'pc1']")
    assert lead == round(mean["LDS"] - mean["SVM"], 3)
    mean, lead = printed("cross-project", "table == 'means' and measure == 'auc'")
    assert lead == round(mean["CamargoCruz09-NB"] - mean["ALL-NB"], 3)
