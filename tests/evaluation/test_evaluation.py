from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from threadpoolctl import threadpool_info, threadpool_limits

import sdpkit
from sdpkit import DataError, UsageError
from sdpkit._jobs.pool import Job, run_jobs
from sdpkit.data import DEMO_PAIRS, Dataset, load_all, load_pairs
from sdpkit.evaluation import (
    AccumulatingFolds,
    Evaluation,
    OtherProjects,
    Protocol,
    SizedFolds,
    StratifiedFolds,
    evaluate,
    measure,
    pooled,
)
from sdpkit.ranking import RiskRanker

THREE = {"three": Protocol(StratifiedFolds(3))}


@pytest.fixture(scope="module")
def data():
    return sdpkit.load("synthetic/alder-1")


def smote_forest():
    return Pipeline([("smote", SMOTE()), ("forest", RandomForestClassifier(30))])


def scaled(model, **options):
    return Pipeline([("scale", StandardScaler(**options)), ("model", model)])


def test_shuffled_labels_score_chance_unless_smote_is_declared_before_the_split():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.random((500, 20))), pd.Series(rng.permutation(np.arange(500) < 75) * 1)
    folds = StratifiedFolds(5)
    protocols = {"leak-free": Protocol(folds), "leaky": Protocol(folds, fit_on_all_rows=["smote"])}
    result = evaluate({"forest": smote_forest()}, [Dataset("noise", "", X, y, "", {})], protocols)
    auc = result.scores.groupby("protocol")["auc"].mean()
    assert auc["leak-free"] == pytest.approx(0.5, abs=0.1)
    assert auc["leaky"] > 0.9
    rows = result.predictions.groupby("protocol")["row"]
    assert sorted(rows.get_group("leak-free")) == list(range(500))
    assert sorted(rows.get_group("leaky")) == [-1] * 350 + list(range(500))


def test_it_equals_scikit_learns_cross_validation(data):
    method = Pipeline([("smote", SMOTE(random_state=1)), *scaled(LogisticRegression()).steps])
    folds = StratifiedKFold(4, shuffle=True, random_state=2)
    ours = evaluate({"m": method}, [data], {"p": Protocol(folds)}).scores["auc"]
    np.testing.assert_allclose(
        ours, cross_val_score(method, data.X, data.y, cv=folds, scoring="roc_auc")
    )


def test_only_declared_steps_see_test_rows():
    (pair,) = load_pairs(DEMO_PAIRS[:1])
    protocols = {"default": Protocol(), "leaky": Protocol(fit_on_all_rows=["scale"])}
    record = {"seen": "scale.n_samples_seen_", "learnt": "model.class_count_"}
    result = evaluate({"m": scaled(GaussianNB())}, [pair], protocols, record=record)
    assert result.scores["seen"].tolist() == [220, 220 + len(pair.test.y)]
    assert result.scores["learnt"].map(sum).tolist() == [220, 220]
    assert (result.predictions["actual"] == pair.test.y.to_numpy()[result.predictions["row"]]).all()


def test_copied_rows_are_traced_to_their_originals(data):
    method = Pipeline([("copy", RandomOverSampler()), ("model", GaussianNB())])
    rows = evaluate({"m": method}, [data], {"p": Protocol(fit_on_all_rows=["copy"])}).predictions
    assert rows["row"].duplicated().any()
    assert (rows["actual"] == data.y.to_numpy()[rows["row"]]).all()


def test_a_transductive_fit_sees_test_rows_without_their_labels(data):
    protocols = {"p": Protocol(StratifiedFolds(2), transductive=True)}
    method = SelfTrainingClassifier(GaussianNB())
    result = evaluate({"m": method}, [data], protocols, record={"when": "model.labeled_iter_"})
    for when in result.scores["when"]:
        assert (len(when), (when == 0).sum()) == (220, 110)
    assert result.predictions["actual"].sum() == data.y.sum()


def test_leave_one_out_has_no_fold_auc_but_a_pooled_one():
    small = sdpkit.load("synthetic/cedar-1")
    methods = {"nb": GaussianNB(), "knn": KNeighborsClassifier()}
    result = evaluate(methods, [small], {"p": Protocol(LeaveOneOut())})
    assert result.scores["auc"].isna().all()
    auc = pooled(result.predictions)["auc"]
    for name, method in methods.items():
        theirs = cross_val_predict(
            method, small.X, small.y, cv=LeaveOneOut(), method="predict_proba"
        )
        rows = result.predictions.query("method == @name")
        assert rows["fold"].tolist() == rows["row"].tolist() == list(range(70))
        np.testing.assert_allclose(rows["score"], theirs[:, 1])
        expected = metrics.roc_auc_score(small.y, theirs[:, 1])
        assert auc["cedar-1", name, "p", 0] == pytest.approx(expected)


def test_the_numbers_depend_on_the_seed_and_nothing_else(data):
    protocols = {"p": Protocol(StratifiedFolds(2), repeats=2)}

    def run(methods, sets, **options):
        rows = evaluate(methods, sets, protocols, cache=False, **options).predictions
        return rows.query("dataset == 'alder-1' and method == 'm'").reset_index(drop=True)

    alone = run({"m": smote_forest()}, [data])
    crowd = {"other": GaussianNB(), "m": smote_forest()}, [sdpkit.load("synthetic/elm-1"), data]
    pd.testing.assert_frame_equal(run(*crowd, n_jobs=2), alone, check_exact=True)
    assert not run({"m": smote_forest()}, [data], seed=7).equals(alone)
    assert alone.groupby("repeat")["row"].agg(tuple).nunique() == 2


def test_a_step_that_works_in_place_harms_no_other_method(data):
    alone = evaluate({"plain": GaussianNB()}, [data], THREE, cache=False).predictions
    methods = {"first": scaled(GaussianNB(), copy=False), "plain": GaussianNB()}
    both = evaluate(methods, [data], THREE, cache=False).predictions
    assert both.query("method == 'plain'")["score"].tolist() == alone["score"].tolist()


def test_methods_share_equal_leading_steps(data, monkeypatch):
    fits, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda *a: fits.append(1) or fit(*a))
    methods = {"a": scaled(GaussianNB()), "b": scaled(LogisticRegression())}
    evaluate(methods, [data], THREE, cache=False)
    assert len(fits) == 3


def test_different_functions_are_not_shared(data):
    methods = {
        name: Pipeline([("change", FunctionTransformer(change)), ("model", GaussianNB())])
        for name, change in {"a": lambda X: X, "b": lambda X: np.log1p(X)}.items()
    }
    assert evaluate(methods, [data], THREE).scores.groupby("method")["auc"].mean().nunique() == 2


def test_warnings_come_back_with_the_scores(data):
    scores = evaluate({"m": LogisticRegression(max_iter=1)}, [data], THREE).scores
    assert scores["warnings"].str.contains("model: lbfgs failed to converge").all()
    (sentence,) = Evaluation(scores, scores).warnings()
    assert sentence.startswith("m warned in 3 of 3 fits. model: lbfgs failed to converge")


@pytest.mark.parametrize(
    ("protocol", "cause"),
    [
        (Protocol(fit_on_all_rows=["smot"]), "No method has a step named 'smot'"),
        (Protocol(fit_on_all_rows=["smote", "forest"]), "must come first"),
        (Protocol(fit_on_all_rows=["smote"]), "cannot be resampled first"),
        (Protocol(LeaveOneOut()), "split by release"),
    ],
)
def test_a_protocol_that_cannot_be_meant_is_refused(protocol, cause):
    with pytest.raises(UsageError, match=cause):
        evaluate({"m": smote_forest()}, load_pairs(DEMO_PAIRS[:1]), {"p": protocol})


def test_a_rare_class_lowers_the_folds_or_is_named(data):
    def with_defects(count):
        return [replace(data, y=pd.Series(np.arange(220) < count).astype(int))]

    assert len(evaluate({"m": GaussianNB()}, with_defects(4)).scores) == 4
    with pytest.raises(DataError, match=r"alder-1.*1 defective and 219 clean"):
        evaluate({"m": GaussianNB()}, with_defects(1))


@pytest.mark.parametrize("seed", range(5))
def test_the_measures_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    actual = rng.integers(0, 2, 60)
    score = rng.integers(0, 5, 60) + actual
    ours, predicted = measure(actual, score, score > 2), score > 2
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(actual, score))
    assert ours["binary_auc"] == pytest.approx(metrics.roc_auc_score(actual, predicted))
    assert ours["f1"] == pytest.approx(metrics.f1_score(actual, predicted))
    assert ours["mcc"] == pytest.approx(metrics.matthews_corrcoef(actual, predicted))
    rates = [metrics.recall_score(actual, predicted, pos_label=label) for label in (0, 1)]
    assert ours["g"] == pytest.approx(2 * np.prod(rates) / sum(rates))
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(actual, predicted))


def test_undefined_measures_are_nan():
    nothing_flagged = measure([0, 1], [0.1, 0.2], [0, 0])
    assert np.isnan([nothing_flagged["f1"], nothing_flagged["mcc"]]).all()
    assert measure([0, 1], [0.1, 0.2], [1, 0])["f1"] == 0


def test_randomness_that_no_parameter_reaches_is_seeded_too(data):
    search = GridSearchCV(GaussianNB(), {}, cv=StratifiedKFold(2, shuffle=True), scoring="roc_auc")
    options = {"record": {"inner": "model.best_score_"}, "cache": False}
    callers = np.random.get_state()[1].copy()
    first = evaluate({"m": search}, [data], THREE, **options).scores["inner"]
    assert (np.random.get_state()[1] == callers).all()
    np.random.random(1000)
    assert evaluate({"m": search}, [data], THREE, **options).scores["inner"].equals(first)


def test_a_job_runs_on_one_thread():
    def threads(shared, items):
        return [{pool["num_threads"] for pool in threadpool_info()}]

    with threadpool_limits(2):
        assert run_jobs(threads, [Job(0, [0])], n_jobs=1, cache=False, label="") == [[{1}]]


@pytest.mark.parametrize(
    ("protocol", "record", "cause"),
    [
        (Protocol(transductive=True), {}, "reads -1 as unlabelled"),
        (Protocol(SimpleNamespace(split=lambda X, y: [(np.arange(99), [98])])), {}, "in both"),
        (Protocol(), {"auc": "model.classes_"}, "already have a column 'auc'"),
    ],
)
def test_what_would_give_wrong_scores_is_refused(data, protocol, record, cause):
    with pytest.raises(UsageError, match=cause):
        evaluate({"m": GaussianNB()}, [data], {"p": protocol}, record=record)


def test_a_protocols_settings_reach_only_its_own_runs():
    data = [sdpkit.load("synthetic/cedar-1")]
    protocols = {"own": Protocol(settings={"model__n_neighbors": 2}), "plain": Protocol()}
    methods = {"kNN": KNeighborsClassifier()}
    scores = evaluate(methods, data, protocols, record={"k": "model.n_neighbors"}).scores
    assert scores.groupby("protocol")["k"].max().to_dict() == {"own": 2, "plain": 5}
    with pytest.raises(sdpkit.UsageError, match="No method has a step named 'knn'"):
        evaluate(methods, data, {"typo": Protocol(settings={"knn__n_neighbors": 2})})


def test_calls_on_the_test_rows_join_the_predictions(data):
    methods = {"asked": GaussianNB(), "not": Pipeline([("other", GaussianNB())])}
    per_row = {"class": "model.predict", "p": "model.predict_proba"}
    rows = evaluate(methods, [data], THREE, per_row=per_row).predictions
    asked, others = rows.query("method == 'asked'"), rows.query("method == 'not'")
    assert (asked["class"] == asked["predicted"]).all() and (asked["p_1"] == asked["score"]).all()
    assert others[["class", "p_0", "p_1"]].isna().all(axis=None)
    assert "class" not in evaluate(methods, [data], THREE).predictions


def test_each_methods_calls_keep_their_type(data):
    class Tagged(GaussianNB):
        def tag(self, X):
            return np.full(len(X), 7 if self.priors is None else "even")

    methods = {"number": Tagged(), "word": Tagged(priors=[0.5, 0.5])}
    rows = evaluate(methods, [data], THREE, per_row={"tag": "model.tag"}, cache=False).predictions
    assert set(zip(rows["method"], rows["tag"], strict=True)) == {("number", 7), ("word", "even")}


@pytest.mark.parametrize(
    ("per_row", "cause"),
    [
        ({"score": "model.predict"}, "already have a column 'score'"),
        ({"z": "scale.transform"}, "No method ends in a step named 'scale'"),
        ({"z": "model.__eq__"}, "a result for each test row"),
    ],
)
def test_a_call_that_cannot_join_the_predictions_is_refused(data, per_row, cause):
    with pytest.raises(UsageError, match=cause):
        evaluate({"m": scaled(GaussianNB())}, [data], THREE, per_row=per_row)


def test_protocols_share_the_steps_that_they_fit_on_all_rows(data, monkeypatch):
    fits, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda *a: fits.append(1) or fit(*a))
    protocols = {str(n): Protocol(StratifiedFolds(n), fit_on_all_rows=["scale"]) for n in (2, 3)}
    protocols["own"] = replace(protocols["2"], settings={"scale__with_mean": False})
    record = {"centred": "scale.with_mean"}
    result = evaluate({"m": scaled(GaussianNB())}, [data], protocols, record=record, cache=False)
    assert len(fits) == 2
    assert result.scores["centred"].tolist() == [True] * 5 + [False] * 2


def test_training_on_test_rows_must_be_declared(data):
    method, protocol = {"m": KNeighborsClassifier(1)}, Protocol(AccumulatingFolds(3))
    with pytest.raises(UsageError, match="in both"):
        evaluate(method, [data], {"p": protocol})
    scores = evaluate(method, [data], {"p": replace(protocol, train_on_test_rows=True)}).scores
    assert (scores["accuracy"] == 1).tolist() == [False, True, True]


def test_sized_folds_follow_the_number_of_rows_and_keep_both_classes_in_training():
    def tested(y, **options):
        return [test.tolist() for _, test in SizedFolds(**options).split(np.c_[y], y)]

    assert tested(np.arange(100) % 2) == [[row] for row in range(100)]
    assert len(tested(np.arange(101) % 2)) == 10
    assert tested(np.arange(110) % 2, in_order=True) == np.arange(110).reshape(10, 11).tolist()
    sorted_by_label = (np.arange(110) < 4) * 1
    assert [sorted_by_label[f].sum() for f in tested(sorted_by_label, in_order=True)] == [1] * 4


def test_unlabelled_rows_are_never_scored_as_clean():
    (pair,) = load_pairs(DEMO_PAIRS[:1])
    hidden = replace(pair, test=sdpkit.load(pair.test.source, label=False))
    with pytest.raises(DataError, match="unlabelled rows"):
        evaluate({"NB": GaussianNB()}, [hidden])


def test_a_pairs_modules_keep_their_names():
    (pair,) = load_pairs(DEMO_PAIRS[:1])
    model = RiskRanker(random_state=0)
    direct = model.fit(pair.learn.X, pair.learn.y).decision_function(pair.test.X)
    assert direct.tolist() != model.decision_function(pair.test.X.reset_index(drop=True)).tolist()
    assert evaluate({"ours": model}, [pair]).predictions["score"].tolist() == direct.tolist()


def test_a_copy_of_the_label_stops_the_run_before_any_fit(data):
    copied = data.X.assign(fixes=data.y, bug=data.y)
    with pytest.raises(DataError, match=r"fixes.*--drop.*--keep"):
        evaluate({"m": GaussianNB()}, [sdpkit.load(copied)])
    kept = evaluate({"m": GaussianNB()}, [sdpkit.load(copied, keep="fixes")], THREE)
    assert kept.scores["auc"].min() == 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (VotingClassifier([("nb", GaussianNB())]), "'mine' cannot rank modules"),
        (GaussianNB, "'mine' must be an estimator"),
        (LogisticRegression(C=-1), "'mine' failed on alder-1, in 'model': InvalidParameterError"),
    ],
)
def test_a_method_that_cannot_run_is_named_in_one_line(data, model, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        evaluate({"sound": GaussianNB(), "mine": model}, [data], THREE)
    assert len("\n".join(raised.value._render_traceback_()).splitlines()) == 1


def test_missing_scores_are_refused(data):
    class Silent(GaussianNB):
        def predict_proba(self, X):
            return super().predict_proba(X) * np.nan

    with pytest.raises(DataError, match=r"'m' failed .* no NaN"):
        evaluate({"m": Silent()}, [data], THREE)


def test_a_model_that_is_already_fitted_is_not_fitted_again(data):
    fitted = GaussianNB().fit(data.X, data.y)
    rows = evaluate({"m": FrozenEstimator(fitted)}, [data], THREE).predictions.sort_values("row")
    np.testing.assert_allclose(rows["score"], fitted.predict_proba(data.X)[:, 1])


def test_equal_work_under_two_protocols_is_done_once_without_the_cache(data, monkeypatch):
    fits, fit = [], GaussianNB.fit
    monkeypatch.setattr(GaussianNB, "fit", lambda *a: fits.append(1) or fit(*a))
    protocols = {
        "a": Protocol(StratifiedFolds(3)),
        "b": Protocol(StratifiedFolds(3), split_twins=True),
    }
    assert len(evaluate({"m": GaussianNB()}, [data], protocols, cache=False).scores) == 6
    assert len(fits) == 3


def test_other_projects_are_learnt_once_for_all_releases_of_the_target():
    class Told(GaussianNB):
        def fit(self, X, y, release=None):
            self.seen_ = np.bincount(release).tolist(), list(X.index[:2]), id(self)
            return super().fit(X, y)

    sets = load_all([f"synthetic/{name}" for name in ["cedar-1", "cedar-2", "elm-1", "larch-1"]])
    sizes = [len(each.y) for each in sets]
    result = evaluate({"m": Told()}, [OtherProjects(sets)], record={"seen": "model.seen_"})
    first, second, elm, _ = result.scores["seen"]
    assert first == second and first[0] == [0, 0, *sizes[2:]]
    assert elm[:2] == ([*sizes[:2], 0, sizes[3]], [0, 1])  # and no module names
    for each in sets:
        rows = result.predictions.query("dataset == @each.name")
        assert rows["actual"].tolist() == each.y.iloc[rows["row"]].tolist() == each.y.tolist()
