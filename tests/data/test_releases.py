"""Counts, projects, folders, stacked tables, and bugs in a file of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sdpkit import DataError, UsageError, load
from sdpkit.cli import main
from sdpkit.data import Dataset, clean, expand, load_all, load_pairs, make_releases
from sdpkit.data._experiment import load_each

FIELD = Path(__file__).parents[1] / "inputs/field"
RELEASES = make_releases(30, releases=3, defect_rate=0.4)
FIRST = RELEASES[0]


def stack(versions=("1.9", "1.10", "2.0"), **more):
    return pd.concat(t.assign(version=v, **more) for t, v in zip(RELEASES, versions, strict=True))


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(table, name):
        Path(name).parent.mkdir(exist_ok=True)
        table.to_csv(name, index=False)
        return name

    return write


def test_counts_come_from_the_label_or_a_column_that_agrees_with_it():
    bugs, flag = FIRST["bug"], FIRST["bug"] > 0
    assert bugs.max() > 1
    for table in (FIRST, FIRST.assign(bug=flag, RealBugCount=bugs), FIRST.assign(faulty=flag)):
        assert load(table).counts.tolist() == bugs.tolist()
    for table, options in [
        (
            FIRST.assign(bug=flag, bug_severity=3 * flag, bug_count=bugs[::-1].array),
            {"label": "bug"},
        ),
        (FIRST.assign(bug=flag + 1), {"positive": 2}),
    ]:
        assert load(table, **options).counts.tolist() == flag.tolist()


@pytest.mark.parametrize("table", [FIRST, FIRST.drop(columns="name"), stack()], ids=range(3))
def test_counts_follow_their_rows_and_are_never_stale(table):
    data, bugs = load(pd.concat([table, table.head(3)], ignore_index=True)), table["bug"].to_numpy()
    assert clean(data).counts.tolist() == bugs.tolist()
    assert data.take([9, 2, 5]).counts.tolist() == bugs[[9, 2, 5]].tolist()
    assert replace(data, X=data.X.iloc[:, :3]).counts.equals(data.counts)
    for y in (1 - data.y, data.y.sort_values().reset_index(drop=True)):
        assert replace(data, y=y).counts.tolist() == y.tolist()


def test_counts_are_found_again_by_name():
    data = load(FIRST)
    assert replace(data, X=data.X[::-2], y=data.y[::-2]).counts.equals(data.counts[::-2])
    built = Dataset("mine", "here", data.X, data.y, "bug", {})
    assert (built.counts.tolist(), built.project) == (data.y.tolist(), "mine")


@pytest.mark.parametrize(
    ("file", "project"),
    {
        "billing-2.1.csv": "billing",
        "billing_v3.csv": "billing",
        "scrapy-2024-07-01.csv": "scrapy",
        "flask-1.0rc1.csv": "flask",
        "commons-lang3-3.1.csv": "commons-lang3",
        "eclipse2.1.csv": "eclipse",
        "kc1.csv": "kc1",
        "team-1-shop.csv": "team-1-shop",
        "shop/v1.csv": "shop",
        "shop/2.1.csv": "shop",
    }.items(),
)
def test_a_files_project_is_its_name_less_the_version(save, file, project):
    assert load(save(FIRST, file)).project == project


def test_other_sources_have_projects_too():
    sources = ["synthetic/elm-2", f"{FIELD.parent}/two_tabs.xlsx#r2.1", FIRST, RELEASES[1]]
    assert [d.project for d in load_all(sources)] == ["elm", "two_tabs", "frame 3", "frame 4"]


def test_pairs_that_share_a_release_share_a_project(save):
    a, b, c = RELEASES
    other = make_releases(30, defect_rate=0.4, seed=1)
    pairs = load_pairs([[a, b], other, [c, save(a, "copy.csv")], [b, c]])
    assert pd.factorize(pd.Series([pair.project for pair in pairs]))[0].tolist() == [0, 1, 0, 0]


def test_a_corpus_stands_for_its_sets_in_order(save):
    sets = expand(["jureczko"])
    assert (len(sets), len(expand(["smartshark"]))) == (71, 395)
    assert [s[16:] for s in sets if "xerces" in s] == ["init", "1.2", "1.3", "1.4"]
    assert expand([save(FIRST, "jureczko")]) == ["jureczko"]


@pytest.mark.slow
def test_a_corpus_gives_the_sets_and_pairs_that_can_be_used(public):
    public()
    assert set(expand(["jureczko"])) - {d.source for d in load_all(["jureczko"])} == {
        "jureczko/forrest-0.6"
    }
    pairs = load_pairs(["jureczko"])
    assert (len(pairs), len({pair.project for pair in pairs})) == (33, 13)


def test_a_folder_stands_for_its_tables_in_the_order_of_versions(save):
    names = ["app/app-1.9rc1.csv", "app/app-1.9.csv.gz", "app/app-1.10.csv"]
    for table, name in zip(RELEASES, names, strict=True):
        save(table, name)
    for other in ("README.md", ".hidden.csv", "~$app.xlsx"):
        Path("app", other).touch()
    assert expand(["app"]) == names
    assert [p.name for p in load_pairs(["app"])] == ["app-1.9rc1 to app-1.9", "app"]
    data = load_all(["app"], files={"app": {"drop": "cbo"}, "app-1.10.csv": {"drop": "loc"}})
    assert [("cbo" in d.X, "loc" in d.X) for d in data] == [(False, True)] * 2 + [(True, False)]
    with pytest.raises(DataError, match="several tables"):
        load("app")


@pytest.mark.parametrize(
    "table",
    [
        stack().reset_index(drop=True),
        stack().drop(columns="version"),
        stack().drop(columns="version").rename(columns={"name": "Klasse"}),
        stack().drop(columns="version").set_index("name").rename_axis(None),
        stack().assign(id=range(len(stack()))),
        stack().assign(name=stack()["name"].str[9:].astype(int)).rename(columns={"name": "id"}),
        stack().assign(name=stack()["name"].str[9:].astype(int)).rename(columns={"name": "file"}),
        stack()
        .drop(columns="version")
        .assign(id=stack()["name"].str[9:].astype(int))
        .drop(columns="name")
        .set_index("id"),
    ],
    ids=range(8),
)
def test_a_stacked_table_keeps_its_names_and_says_so(table):
    data = load(table)
    assert pd.factorize(data.X.index)[0].tolist() == pd.factorize(stack()["name"])[0].tolist()
    assert data.named_by is not None and "repeat" in data.notes[-1]
    assert data.X.shape[1] == 20


def test_a_column_of_kinds_or_authors_names_no_module():
    table = stack().drop(columns=["name", "version"]).reset_index(drop=True)
    table = table.assign(file_type=[*"abc", *"a" * (len(table) - 3)], author=table.index // 3)
    assert (
        load(table.astype({"author": str}).assign(author=lambda t: "u" + t["author"])).named_by
        is None
    )


def test_the_keys_of_joined_frames_name_no_module():
    assert (
        load(pd.concat([t.drop(columns="name") for t in RELEASES], keys=[*"abc"])).named_by is None
    )


def test_a_stacked_table_is_split_in_the_order_of_its_releases(save):
    table = stack()[::-1]
    totals = pd.DataFrame([{"name": "Total", **table.sum(numeric_only=True)}])
    file = save(pd.concat([table, totals]), "shop.csv")
    parts = load_all([file], split="release")
    assert [d.name for d in parts] == ["shop 1.9", "shop 1.10", "shop 2.0"]
    assert [d.sha256 for d in parts] == [load(t[::-1]).sha256 for t in RELEASES]
    assert {d.project for d in parts} == {"shop"}
    assert load("shop.csv#1.10").sha256 == parts[1].sha256
    read = {"files": {file: {"split": "version"}}}
    assert [d.source for d in load_each(expand([file], **read), read)[0]] == [
        d.source for d in parts
    ]
    for source in (file, [file], table):
        assert [len(pair.test.y) for pair in load_pairs([source])] == [*map(len, RELEASES[1:])]
    with pytest.raises(DataError, match=r"no part '1\.1', only 1\.9, 1\.10, 2\.0"):
        load("shop.csv#1.1")
    with pytest.raises(UsageError, match="one part"):
        load(file, split="release")


@pytest.mark.parametrize(
    "names", [["oak", "elm", "ash"], ["30.11.2030", "01.02.2031", "15.01.2032"]]
)
def test_releases_that_are_no_versions_keep_the_tables_order(names):
    assert [d.name[8:] for d in load_all([stack(names)], split="version")] == names


def test_two_projects_never_share_a_part_or_a_pair(save):
    file = save(pd.concat([stack(project="mill"), stack(project="forge").assign(noc=1)]), "t.csv")
    pairs = load_pairs([file])
    assert [pair.project for pair in pairs] == ["forge", "forge", "mill", "mill"]
    assert pairs[2].test.source == "t.csv#mill-1.10"
    assert len(load("t.csv#mill-1.10").y) == len(RELEASES[1])
    assert [d.project for d in load_all([file], split="project")] == ["forge", "mill"]


def test_a_table_that_cannot_be_split_says_why(save):
    with pytest.raises(DataError, match=r"no column is named 'release'.*\[learning, test\] pairs"):
        load_pairs([save(FIRST, "a.csv"), save(RELEASES[1], "b.csv")])
    with pytest.raises(DataError, match="'version' is blank in line 32"):
        load_all([save(stack(["1", "", "2"]), "c.csv")], split="release")


def test_bugs_are_joined_to_metrics_by_name(capsys):
    metrics, bugs = str(FIELD / "apart_metrics.csv"), FIELD / "apart_bugs.csv"
    data, whole = load(metrics, labels=bugs), load(FIELD / "packed.csv.gz")
    assert (data.sha256, data.counts.tolist()) == (whole.sha256, whole.counts.tolist())
    assert main(["data", metrics, "--labels", str(bugs)]) == 0
    assert "11 defective" in capsys.readouterr().out


def test_a_join_never_guesses(save):
    metrics = FIRST.drop(columns="bug")
    bugs = FIRST[["name", "bug"]].rename(columns={"name": "Path"}).assign(commits=7)
    bugs["bug"] *= 3
    some = save(bugs[bugs["bug"] > 0], "some.csv")
    with pytest.raises(DataError, match="unlabelled"):
        load(metrics, labels=some)
    assert load(metrics, labels=some, unlabelled="clean").sha256 == load(FIRST).sha256
    assert "lacks: app.Class0" in load(metrics[1:], labels=save(bugs, "all.csv")).notes[-1]
    with pytest.raises(DataError, match=r"'app\.Class0' names two rows"):
        load(metrics, labels=save(pd.concat([bugs, bugs]), "twice.csv"))
    with pytest.raises(DataError, match="no module of its file of labels"):
        load(metrics, labels=save(bugs.assign(Path="src/" + bugs["Path"]), "other.csv"))


def test_a_stacked_table_is_joined_release_by_release(save):
    bugs = stack()[["version", "name", "bug"]].sample(frac=1, random_state=0)
    data = load(save(stack().drop(columns="bug"), "m.csv"), labels=save(bugs, "b.csv"))
    np.testing.assert_array_equal(data.counts, stack()["bug"])
