from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sdpkit
from sdpkit import DataError, UsageError
from sdpkit.data import DEMO_DATASETS, DEMO_PAIRS, load_all, make_releases
from sdpkit.methods import ARMS, BANDIT
from sdpkit.study import release_pairs

SETTINGS = ["within-release", "next-release", "other-project"]
RELEASES = [name for pair in DEMO_PAIRS for name in pair]
SIZE = "size, largest first"


def compare(data=RELEASES, setting="next-release", rivals=(), methods=None, **options):
    options = {"n_jobs": 1, "repeats": 3} | options
    return sdpkit.compare(methods or {"mine": GaussianNB()}, data, setting, rivals, **options)


@pytest.mark.parametrize("setting", SETTINGS)
def test_shuffled_labels_give_chance_and_true_ones_do_not(setting):
    rng = np.random.default_rng(0)
    shuffled = [
        replace(d, y=d.y.sample(frac=1, random_state=rng).set_axis(d.y.index))
        for d in load_all(RELEASES)
    ]
    rivals = ["logistic on percentiles", "Turhan09-NB", SIZE]
    assert compare(shuffled, setting, rivals).means()["auc"].between(0.45, 0.55).all()
    assert (compare(RELEASES, setting, rivals).means()["auc"] > 0.6).all()


@pytest.mark.slow
@pytest.mark.parametrize("setting", SETTINGS)
def test_the_usual_rivals_get_every_measure(setting):
    scores = compare([*DEMO_PAIRS[2], *DEMO_PAIRS[5]], setting, None, repeats=1).scores
    assert scores[["auc", "mcc", "f1", "g", "popt", "ifa"]].notna().all(axis=None)
    assert not scores.duplicated(["dataset", "method"]).any()
    assert {"mine", "HFDRA+SVM", "DSF", "LDS", "ONE", "CLA", "tuned forest"} < set(scores["method"])
    assert (
        ("defective before" in set(scores["method"]))
        == ("auc_new" in scores)
        == (setting == "next-release")
    )
    assert ("Turhan09-NB" in set(scores["method"])) == (setting == "other-project")


def test_each_project_counts_once():
    a, b, c = make_releases(80, releases=3)
    study = compare([[a, c], [b, c], *DEMO_PAIRS[2:4]], rivals=[SIZE])
    assert (len(study.scores), len(study.table())) == (8, 3)
    assert study.versus().loc[SIZE, ["wins", "draws", "losses"]].sum() == 3
    assert "too few projects" in study.summary()
    assert len(compare([a, b, c]).scores) == 2 and len(compare([a, b, c]).table()) == 1


def test_the_tests_favour_the_focus_also_where_lower_is_better():
    study = compare(rivals=["size, smallest first"])
    for measure in "auc", "ifa":
        row = study.versus(measure).iloc[0]
        assert row["difference"] > 0 and row["better"] > 0.9
        assert study.groups(measure).to_dict() == {"mine": 1, "size, smallest first": 2}
    assert "significantly better than “size, smallest first”" in study.summary()
    assert study.check("mine", ["size, smallest first"]).outcomes.item() == 1


def test_the_bandit_has_measures_of_flags_alone():
    scores = compare(DEMO_PAIRS[2:3], rivals=[BANDIT, *ARMS]).scores.set_index("method")
    assert scores.loc[BANDIT, ["auc", "popt", "ifa", "auc_new"]].isna().all()
    assert scores.at[BANDIT, "binary_auc"] == pytest.approx(
        scores["binary_auc"][ARMS].mean(), abs=0.06
    )


def test_gaps_are_filled_and_samples_and_warnings_are_reported():
    old, new = (table.assign(cam=table["cam"].mask(table.index < 5)) for table in make_releases(90))
    study = compare(
        [old, new],
        rivals=["random forest"],
        methods={"mine": LogisticRegression(max_iter=1)},
        most_rows=50,
    )
    sample, warning = study.notes
    assert sample.endswith("over 50 rows: random forest.")
    assert warning.startswith("mine warned in 1 of 1 fits. model: lbfgs failed")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": DEMO_PAIRS[0], "setting": "other-project"}, "needs two projects or more"),
        ({"data": DEMO_DATASETS}, "need two releases of one project"),
        ({"data": DEMO_PAIRS, "setting": "within-release"}, "Give a flat list"),
        ({"setting": "next release"}, "setting must be one of"),
        ({"rivals": ["forest"]}, "No method is named 'forest'"),
        ({"rivals": "LDS"}, "a list of rivals"),
        ({"methods": {"LDS": GaussianNB()}, "rivals": None}, "'LDS' is the name of a rival"),
        (
            {"methods": {"sdpkit": GaussianNB()}, "rivals": ["sdpkit"]},
            "'sdpkit' is the name of a rival",
        ),
        (
            {"methods": {"mine": make_pipeline(FunctionTransformer(np.sum), GaussianNB())}},
            "'mine' failed on",
        ),
    ],
)
def test_a_mistake_is_one_message(arguments, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        compare(**arguments)
    assert len(str(raised.value).splitlines()) == 1


@pytest.mark.parametrize("order", [1, -1])
def test_other_projects_must_have_the_same_metrics(order):
    tables = [make_releases(60)[0], make_releases(60, seed=1)[0].drop(columns="cam")]
    with pytest.raises(DataError, match=r"lacks metrics.*cam"):
        compare(tables[::order], "other-project")


def test_with_the_rivals_cached_a_new_method_costs_only_its_own_fits(empty_cache, monkeypatch):
    compare(rivals=["logistic on percentiles"])
    monkeypatch.setattr(
        LogisticRegression, "fit", lambda *_: pytest.fail("a rival was fitted again")
    )
    study = compare(
        rivals=["logistic on percentiles"], methods={"other": GaussianNB(var_smoothing=0.1)}
    )
    assert study.scores["auc"].count() == 12


def test_a_study_saves_tables_a_figure_and_a_page_and_prints_nothing(tmp_path, capfd):
    name = "<b>my_$model"
    page = compare(rivals=[SIZE, "CLA"], methods={name: GaussianNB()}).save(tmp_path / "study")
    assert capfd.readouterr() == ("", "")
    assert "&lt;b&gt;my_$model has a mean AUC" in (text := page.read_text()) and name not in text
    assert r"my\_\$model" in (page.parent / "tables/tests.tex").read_text()
    assert (page.parent / "figures/leads.pdf").exists()
    assert set(pd.read_csv(page.parent / "tables/groups.csv")["method"]) == {name, SIZE, "CLA"}


def test_smartshark_has_206_usable_pairs_in_28_projects():
    pairs = release_pairs("smartshark")
    assert (len(pairs), pairs["project"].nunique()) == (206, 28)
    assert pairs.iloc[0].tolist() == [
        "ant-ivy",
        "smartshark/ant-ivy-1.4.1",
        "smartshark/ant-ivy-2.0.0",
    ]


@pytest.mark.slow
def test_the_simple_orders_have_their_known_scores_on_smartshark(public):
    public()
    means = compare("smartshark", rivals=[SIZE, "defective before"]).means()
    np.testing.assert_allclose(
        means.loc[[SIZE, "defective before"], ["auc", "auc_new"]],
        [[0.823, 0.812], [0.915, 0.812]],
        atol=0.006,
    )


def write(folder, names, seed):
    folder.mkdir(exist_ok=True)
    for name, table in zip(names, make_releases(60, seed=seed), strict=True):
        table.assign(name=f"p{seed}." + table["name"]).to_csv(folder / f"{name}.csv", index=False)
    return folder


def test_releases_are_one_project_whatever_their_files_are_called(tmp_path):
    write(tmp_path, ["shop-1.0-metrics", "SHOP final"], 1)
    write(tmp_path, ["mail-1.0_bugs", "mail-1.1_bugs"], 2)
    assert len(compare(tmp_path, "other-project").table("auc")) == 2


def test_a_copy_of_the_training_rows_is_never_the_test():
    table = make_releases(60)[0].drop(columns="name")
    with pytest.raises(DataError, match="needs two projects"):
        compare([table, table.sample(frac=0.3, random_state=0)], "other-project")
    with pytest.raises(DataError, match="hold the same data"):
        compare([[table, table.sample(frac=1, random_state=0)]])


def test_no_pair_joins_two_projects_folders(tmp_path):
    folders = [write(tmp_path / f"p{n}", [f"metrics-{n}.0", f"metrics-{n}.1"], n) for n in (1, 2)]
    assert [pair.learn.name for pair in compare(folders).data] == ["metrics-1.0", "metrics-2.0"]


def test_a_stacked_table_and_tables_by_name_give_their_pairs():
    tables = dict(zip(["1.0", "1.1"], make_releases(60), strict=True))
    stacked = pd.concat(table.assign(release=f"v{name}") for name, table in tables.items())
    assert compare(stacked).scores["auc"].tolist() == compare(tables).scores["auc"].tolist()


def test_a_failure_keeps_a_cause_that_starts_on_a_new_line():
    search = GridSearchCV(LogisticRegression(), {"C": [-1]}, cv=2)
    with pytest.raises(UsageError, match="All the 2 fits failed"):
        compare(RELEASES[:2], methods={"mine": search})
