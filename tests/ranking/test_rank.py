import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import sdpkit
from sdpkit import DataError, UsageError, cli, rank
from sdpkit.cli._rank import HEADER
from sdpkit.data import make_releases
from sdpkit.evaluation import measure


@pytest.fixture(scope="module")
def tables():
    """Three releases, the last of 100 modules."""
    old, new = make_releases(150, seed=1)
    return make_releases(150, seed=2)[0], old, new.head(100)


@pytest.fixture
def command(tables, tmp_path, monkeypatch, capsys):
    """Run `sdpkit rank` in a folder that holds v0.csv, v1.csv and v2.csv; return its output."""
    monkeypatch.chdir(tmp_path)
    for number, table in enumerate(tables):
        table.to_csv(f"v{number}.csv", index=False)

    def run(line):
        options = cli._parser().parse_args(["rank", *line.split()])
        options.command(options)
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module")
def ranking(tables):
    return rank(*tables[1:])


def test_the_list_is_best_first_and_indexed_by_position(tables, ranking):
    new = tables[2].iloc[ranking.index]
    assert ranking["module"].tolist() == new["name"].tolist()
    assert ranking["rank"].tolist() == list(range(1, 101))
    assert ranking["score"].is_monotonic_decreasing
    assert ranking["flagged"].is_monotonic_decreasing and 20 < ranking["flagged"].sum() < 60
    assert ranking["cumulative_size"].tolist() == new["loc"].cumsum().tolist()
    assert f"high loc ({new['loc'].iloc[0]:.0f})" in ranking["reasons"].iloc[0]
    assert measure(new["bug"] > 0, ranking["score"], ranking["flagged"])["auc"] > 0.7


@pytest.mark.parametrize("labels", ["absent", "flipped", "blank", "loaded"])
def test_labels_in_the_new_release_change_nothing(tables, ranking, labels):
    new = tables[2]
    new = {
        "absent": new.drop(columns="bug"),
        "flipped": new.assign(bug=new["bug"] == 0),
        "blank": new.assign(bug=np.nan),
        "loaded": sdpkit.load(new),
    }[labels]
    other = rank(tables[1], new)
    pd.testing.assert_frame_equal(other, ranking)
    assert other.attrs == ranking.attrs


@pytest.mark.slow
def test_a_label_of_another_name_is_no_metric_of_the_new_release(tables, ranking):
    old, new = (table.rename(columns={"bug": "outcome"}) for table in tables[1:])
    new = new.assign(outcome=[1] * 99 + ["pending"])
    for table in (new, new.drop(columns="outcome")):
        pd.testing.assert_frame_equal(rank(old, table, label="outcome"), ranking)


def test_columns_are_matched_by_name(tables, ranking):
    other = rank(tables[1], tables[2].iloc[:, ::-1].assign(churn=range(100)))
    pd.testing.assert_frame_equal(other, ranking)
    assert any("Not used" in note and "churn" in note for note in other.attrs["notes"])
    with pytest.raises(DataError, match=r"lacks.*rfc"):
        rank(tables[1], tables[2].drop(columns="rfc"))


def test_a_metric_that_a_release_lacks_can_be_dropped_from_all(tables):
    old, new = [tables[0].drop(columns="rfc").assign(age=1), tables[1]], tables[2].head(5)
    with pytest.raises(DataError, match=r"lacks.*rfc.*option drop"):
        rank(old, new)
    other = rank(old, new.assign(coverage=[1, 2, 3, "n/a", np.inf]), drop="rfc")
    assert "lacks them: age, coverage." in " ".join(other.attrs["notes"])
    with pytest.raises(DataError, match="more than one column is named 'rfc'"):
        rank(tables[1], pd.concat([new, new["rfc"]], axis=1))


def test_a_small_release_is_read_like_the_earlier_one(tables):
    old, new = (t.rename(columns={"name": "class", "lcom": "lines_changed"}) for t in tables[1:])
    new = new.head(1).assign(project_name="app", lines_changed=2020)  # alone, that would be a year
    assert rank(old, new)["module"].tolist() == new["class"].tolist()


def test_names_that_mostly_repeat_are_still_shown(tables):
    old, new = (table.assign(name=table["name"].str[:10]) for table in tables[1:])
    assert rank(old, new).sort_index()["module"].tolist() == new["name"].tolist()


@pytest.mark.parametrize("extra", [{}, {"bug": 1}, {"name": "Total", "loc": 1e6}])
def test_a_row_that_is_no_module_does_not_shift_a_frames_positions(tables, ranking, extra):
    other = rank(tables[1], pd.concat([pd.DataFrame([extra]), tables[2]], ignore_index=True))
    pd.testing.assert_frame_equal(other, ranking.set_axis(ranking.index + 1))


@pytest.mark.parametrize("share", [1, 0.5])
@pytest.mark.parametrize("where", [0, 1])
def test_a_whole_or_partial_copy_of_the_label_stops_it(tables, share, where):
    *old, new = (table.assign(severity=np.arange(len(table)) % 3) for table in tables)
    old[where]["severity"] = old[where]["bug"] * (np.random.default_rng(0).random(150) < share)
    with pytest.raises(DataError, match=r"'severity'.*--drop.*--keep"):
        rank(old, new)


def test_a_single_table_is_ranked_without_its_labels_and_says_so(tables, command):
    alone, new = rank(tables[2]), tables[2]
    pd.testing.assert_frame_equal(alone, rank(new.drop(columns="bug")))
    assert measure(new["bug"][alone.index] > 0, alone["score"], alone["flagged"])["auc"] > 0.7
    assert alone["reasons"].iloc[0].startswith("high loc") and not alone.attrs["trust"]["measures"]
    text = command("v2.csv --lines 20%")
    assert "weights learnt from other projects" in text and "is unknown" in text


@pytest.mark.slow
def test_a_folder_and_a_stacked_table_stand_for_their_releases(tables, command, tmp_path):
    stack = pd.concat(dict(zip(["1.9", "1.10", "2.0"], tables, strict=True)), names=["release"])
    stack = stack.reset_index(level=0).reset_index(drop=True)
    listed = rank(tables[:2], tables[2])
    for other in [
        rank(tmp_path),
        rank(stack, split="release"),
        rank(stack[:300], tables[2], split="release"),
    ]:
        pd.testing.assert_frame_equal(other, listed)
    # Neither the new release nor a later one is learnt from.
    pd.testing.assert_frame_equal(rank(".", tmp_path / "v1.csv"), rank(*tables[:2]))
    (tmp_path / "v2.csv").rename("zoo-1.csv")
    with pytest.raises(DataError, match="several projects"):
        rank(tmp_path)


def test_size_in_other_words_and_names_in_two_columns(tables, ranking):
    def saved(table):
        names = table.pop("name").str.rpartition(".")
        return table.assign(Package=names[0], Class=names[2]).rename(columns={"loc": "lines_code"})

    other = rank(saved(tables[1].copy()), saved(tables[2].copy()))
    assert set(other["module"]) == set(ranking["module"])
    assert "Size: lines_code" in " ".join(other.attrs["notes"])
    assert "largest first" in other.attrs["trust"]["measures"]


def test_a_budget_for_everything(tables, ranking):
    assert rank(*tables[1:], modules="100%").attrs["trust"] == ranking.attrs["trust"]
    with pytest.raises(UsageError, match="give 1 or 100%"):
        rank(*tables[1:], modules=1.0)


def test_the_order_of_the_earlier_release_changes_nothing(tables):
    shuffled = tables[0].sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    plain, other = rank(tables[0], tables[2]), rank(shuffled, tables[2])
    pd.testing.assert_frame_equal(plain, other)
    assert plain.attrs["trust"] == other.attrs["trust"]


def test_ties_do_not_follow_the_file(tables):
    new = tables[2].iloc[[0] * 7].assign(name=list("dgacfbe"))
    assert rank(tables[1], new)["module"].tolist() == list("abcdefg")


@pytest.mark.parametrize(("budget", "count"), [(7, 7), ("29%", 29), (0.07, 7), (1, 1), (500, 100)])
def test_a_budget_in_modules_flags_the_top(tables, ranking, budget, count):
    other = rank(*tables[1:], modules=budget)
    assert other.index[other["flagged"]].tolist() == ranking.index[:count].tolist()


def test_a_budget_in_lines_orders_by_risk_per_line(tables, ranking):
    other = rank(*tables[1:], lines=3000)
    assert other["flagged"].tolist() == (other["cumulative_size"] <= 3000).tolist()
    np.testing.assert_allclose(
        (other["score"] * other["size"].clip(1))[ranking.index], ranking["score"]
    )
    assert other["reasons"].iloc[0].startswith("low loc")
    bugs = tables[2]["bug"] > 0
    by_risk = ranking.index[ranking["cumulative_size"] <= 3000]
    assert bugs[other.index[other["flagged"]]].sum() > bugs[by_risk].sum()


@pytest.mark.parametrize("budget", [0, -3, 2.5, "0%", "120%", "nan", "inf", "many", "", True])
def test_a_bad_budget_is_refused(tables, budget):
    with pytest.raises(UsageError, match="A budget in lines is"):
        rank(*tables[1:], lines=budget)


def test_trust_is_what_ranking_the_earlier_release_would_have_given(tables):
    trust = rank(tables[:2], tables[2], modules=10).attrs["trust"]
    earlier = rank(tables[0], tables[1]).sort_index()
    actual = tables[1]["bug"] > 0
    assert (trust["optimistic"], trust["defective"]) == (False, actual.sum())
    for order, score in {"sdpkit": earlier["score"], "largest first": earlier["size"]}.items():
        assert trust["measures"][order]["auc"] == measure(actual, score, actual)["auc"]
    known = earlier["module"].isin(tables[0]["name"][tables[0]["bug"] > 0])
    before = measure(actual, 1e6 * known + earlier["size"], actual)["auc"]
    assert trust["measures"]["defective before"]["auc"] == pytest.approx(before)
    found = actual[earlier["rank"] <= 15].sum() / actual.sum()
    assert trust["measures"]["sdpkit"]["recall@10%modules"] == pytest.approx(found)


def test_cross_validation_finds_nothing_in_noise(tables):
    old = make_releases(600, seed=3)[0].assign(bug=np.random.default_rng(0).random(600) < 0.3)
    trust = rank(old, tables[2]).attrs["trust"]
    assert trust["optimistic"]
    assert trust["measures"]["sdpkit"]["auc"] == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("repeated", ["names", "metrics"])
def test_cross_validation_keeps_twins_on_one_side(tables, repeated):
    rng = np.random.default_rng(0)
    one = pd.DataFrame(rng.random((200, 6)), columns=["loc", *"abcde"])
    old = pd.concat([one.assign(name="m" + one.index.astype(str), bug=rng.random(200) < 0.4)] * 8)
    if repeated == "names":
        old["loc"] += rng.random(1600) / 1000
    else:
        old["name"] = [f"m{row}" for row in range(1600)]
    trust = rank(old.reset_index(drop=True), one).attrs["trust"]
    assert trust["measures"]["sdpkit"]["auc"] == pytest.approx(0.5, abs=0.1)


def test_releases_that_teach_nothing(tables):
    clean = tables[0].assign(bug=0)
    assert rank([clean, tables[1]], tables[2]).attrs["trust"]["optimistic"]
    with pytest.raises(DataError, match="0 modules are defective and 150 clean"):
        rank(clean, tables[2])
    with pytest.raises(DataError, match="no labels"):
        rank(sdpkit.load(tables[0], label=False), tables[2])
    with pytest.raises(DataError, match="same data"):
        rank([tables[1], tables[1]], tables[2])
    with pytest.raises(UsageError, match="at least one"):
        rank([], tables[2])


def test_the_command_prints_the_top_and_writes_the_list(command, ranking):
    text = command("v1.csv v2.csv --top 3 --out out/list.csv")
    assert [name in text for name in ranking["module"][:4]] == [True, True, True, False]
    assert "optimistic" in text and "largest first" in text
    written = pd.read_csv("out/list.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(
        written, ranking.assign(row=ranking.index + 1).reset_index(drop=True)
    )
    text = command("v0.csv v1.csv v2.csv --lines 10% --no-history --out out/list.csv")
    assert "On recall@10%loc" in text and "optimistic" not in text and "History" not in text
    text = command("synthetic/alder-1 synthetic/alder-1")
    assert "recalls its known defects" in text and "label=False" not in text


def test_the_loaders_options_reach_each_file(command, tables, ranking):
    old = tables[1].assign(bug=np.where(tables[1]["bug"], 2, 1), severity=tables[1]["bug"])
    pd.concat([old, old.head(1).assign(name="open", bug=None)]).to_csv("v1.csv", index=False)
    tables[2].to_csv("v2.csv", index=False, encoding="utf-16")
    options = "--positive 2 --unlabelled keep --drop severity --for v2.csv --encoding utf-16"
    assert "unlabelled rows kept: 1" in command(f"v1.csv v2.csv --out list.csv {options}")
    assert pd.read_csv("list.csv")["module"].tolist() == ranking["module"].tolist()


def test_with_no_names_and_no_size(command, tables):
    for number in (1, 2):
        table = tables[number].drop(columns="name").rename(columns={"loc": "length"})
        table.to_csv(f"v{number}.csv", index=False)
    text = command("v1.csv v2.csv")
    assert "row " in text and "random order" in text and "total size" not in text
    with pytest.raises(DataError, match="--size-metric"):
        command("v1.csv v2.csv --lines 500")
    assert "total size" in command("v1.csv v2.csv --lines 500 --size-metric length")


@pytest.mark.parametrize(("defective", "says"), [(1, "is unknown"), (2, "rests on 2 defective")])
def test_few_defects_and_one_module_with_gaps(command, tables, defective, says):
    tables[1].head(8).assign(bug=np.arange(8) < defective).to_csv("v1.csv", index=False)
    tables[2].head(1).assign(loc=np.nan).to_csv("v2.csv", index=False)
    assert says in command("v1.csv v2.csv")


def test_names_stay_text(command, tables):
    names = ["=SUM(A1)", "two\nlines", "\x1b[2Jred", 'a,"b"']
    tables[2].head(4).assign(name=names).to_csv("v2.csv", index=False)
    text = command("v1.csv v2.csv --out list.csv")
    assert r"two\nlines" in text and "\x1b" not in text
    assert set(pd.read_csv("list.csv")["module"]) == {"'=SUM(A1)", *names[1:]}


@pytest.mark.parametrize(
    "out", ["v1.csv", "./v2.csv", "link.csv", "v0.csv", ".", "notes.csv", "a.xlsx"]
)
def test_only_an_earlier_list_is_overwritten(command, tmp_path, out):
    (tmp_path / "link.csv").symlink_to("v2.csv")
    (tmp_path / "notes.csv").write_bytes(HEADER.replace(b"\n", b",tested by\n"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UsageError, match=r"not an earlier list|written as CSV"):
        command(f"v1.csv v2.csv --out {out}")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_rerun_keeps_an_edited_list_and_quietly_replaces_another(command, tmp_path):
    command("v2.csv --out list.csv")
    assert "edited" not in command("v1.csv --out list.csv") and len([*tmp_path.iterdir()]) == 4
    rows = (tmp_path / "list.csv").read_bytes().splitlines()
    edited = b"\xef\xbb\xbf" + b"\r\n".join(rows[:-1]).replace(b",", b";")  # as Excel saves it
    (tmp_path / "list.csv").write_bytes(edited)
    assert "kept as list.edited-1.csv" in command("v1.csv --out list.csv")
    assert (tmp_path / "list.edited-1.csv").read_bytes() == edited
    assert (tmp_path / "list.csv").read_bytes().splitlines() == rows


@pytest.mark.slow
def test_a_leading_tilde_that_names_no_user_is_part_of_the_name(command, tmp_path):
    (tmp_path / "v1.csv").rename(tmp_path / "~v1.csv")
    for _ in range(2):  # the second time, the list is there
        command("~v1.csv v2.csv --out ~order.csv")
    assert (tmp_path / "~order.csv").read_bytes().startswith(HEADER)


@pytest.mark.parametrize(
    "options", ["--top 0", "--seed -1", "--modules 5 --lines 5", "--exclude x"]
)
def test_bad_options_are_refused(command, options):
    with pytest.raises(UsageError, match=r"must be|not both|no option for tables"):
        command(f"v1.csv v2.csv {options}")


def test_the_command_imports_nothing_heavy():
    code = "import sys, sdpkit.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
