"""Run a study: choose the data and the rivals, put all through the fold loop, and measure them."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from imblearn.pipeline import Pipeline

from sdpkit.bandit import simulate
from sdpkit.data import Dataset, Pair, catalogue, find_size, load_all, releases
from sdpkit.data._experiment import join_projects, pair_up
from sdpkit.errors import DataError, UsageError
from sdpkit.evaluation import Bootstrap, Evaluation, OtherProjects, Protocol, evaluate, pooled
from sdpkit.evaluation._protocol import named_steps
from sdpkit.methods import ARMS, BANDIT, method
from sdpkit.preprocessing import imputer
from sdpkit.study._study import FLAGS, MEASURES, Study

SETTINGS = WITHIN, NEXT, FOR_OTHERS = "within-release", "next-release", "other-project"
FEWEST = 10  # modules of each class, in a release that is taken from a corpus
USUAL = ["BANP A1", "HFDRA+SVM", "DSF", "MLP-FS-ROS", "LDS", "sdpkit", "CLA", "naive Bayes"]
USUAL += ["logistic on percentiles", "random forest", "tuned forest"]
BY_SIZE = ["size, largest first", "size, smallest first", "ONE"]
TRANSFER = ["CamargoCruz09-NB", "Turhan09-NB", "Watanabe08-NB"]


def compare(
    methods: Mapping[str, Any],
    data: Any,
    setting: str = NEXT,
    rivals: Sequence[str] | None = None,
    *,
    repeats: int = 10,
    orders: int = 40,
    most_rows: int = 5000,
    size_metric: str | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    cache: bool = True,
    **read: Any,
) -> Study:
    """Run `methods` beside rivals on the same rows, and return the study of the first of them.

    `methods` are scikit-learn classifiers by name, for which missing values are filled. `data` is a
    corpus such as "smartshark", a folder, or a list of names, paths, frames or pairs, with each
    project's oldest first. `rivals` are names from `sdpkit.methods.METHODS`; slow ones learn from
    `most_rows` rows. `repeats` counts the bootstrap samples of a release, and `orders` those in
    which the bandit tests. `read` holds options of `sdpkit.load`.
    """
    sets, notes = select(data, setting, read)
    tables = [part for each in sets for part in releases(each)]
    rivals = _usual(sets, setting, size_metric) if rivals is None else rivals
    if isinstance(rivals, str) or not isinstance(methods, Mapping):
        raise UsageError('compare takes methods by name, as {"mine": model}, and a list of rivals.')
    if taken := methods.keys() & {*rivals, *ARMS * (BANDIT in rivals)}:
        raise UsageError(f"{min(taken)!r} is the name of a rival. Give your method another name.")
    needed = dict.fromkeys(arm for name in rivals for arm in (ARMS if name == BANDIT else [name]))
    known = {name: method(name, size_metric=size_metric, most_rows=most_rows) for name in needed}
    entrants = {**methods, **known}
    if any(table.X.isna().to_numpy().any() for table in tables):
        fill = ("fill gaps", imputer())
        entrants = {name: Pipeline([fill, *named_steps(model)]) for name, model in entrants.items()}
    fitted = _fit(entrants, sets, setting, repeats, seed=seed, n_jobs=n_jobs, cache=cache)

    predictions = fitted.predictions
    if BANDIT in rivals:
        predictions = pd.concat([predictions, _bandit(predictions, orders, seed)])
    by_fold = pooled(predictions, sets, by=["dataset", "method", "fold"], size_metric=size_metric)
    names = pd.MultiIndex.from_product([[d.name for d in sets], [*methods, *dict.fromkeys(rivals)]])
    scores = _measures(by_fold).reindex(names.set_names(["dataset", "method"]))
    scores = scores.join(fitted.scores.groupby(scores.index.names)["seconds"].sum()).reset_index()
    scores.insert(1, "project", scores["dataset"].map({each.name: each.project for each in sets}))
    fits = fitted.scores.reindex(columns=["method", "sampled"])
    if len(sampled := fits["method"][fits["sampled"] == 1].unique()):
        notes.append(
            f"To save time, these learnt from a sample where there were over {most_rows:,} rows: "
            f"{', '.join(sampled)}."
        )
    return Study(scores, setting, sets, [*notes, *fitted.warnings()], seed)


def _usual(sets: Sequence[Any], setting: str, size_metric: str | None) -> list[str]:
    tables = [part for each in sets for part in releases(each)]
    sized = all((size_metric or find_size(table.X)) in table.X for table in tables)
    named = isinstance(sets[0], Pair) and all(table.named_by is not None for table in tables)
    history = ["defective before"] * (sized and named)
    return [*USUAL, *BY_SIZE * sized, *history, *TRANSFER * (setting == FOR_OTHERS)]


def _fit(
    methods: Mapping[str, Any], sets: list[Any], setting: str, repeats: int, **options: Any
) -> Evaluation:
    """Evaluate the methods. A semi-supervised one also sees the test rows, without their labels."""
    data = [OtherProjects(sets)] if setting == FOR_OTHERS else sets
    protocol = partial(Protocol, Bootstrap(repeats) if setting == WITHIN else None)
    kinds: dict[bool, dict[str, Any]] = {} if methods else {False: {}}
    for name, model in methods.items():
        module = type(named_steps(model)[-1][1]).__module__
        semi = module.startswith(("sdpkit.semisupervised", "sklearn.semi_supervised"))
        kinds.setdefault(semi, {})[name] = model
    runs = []
    for semi, own in kinds.items():
        samples = any(step == "at_most" for model in own.values() for step, _ in named_steps(model))
        record = {"sampled": "at_most.sampled_"} if samples else None
        protocols = {setting: protocol(transductive=semi)}
        runs.append(evaluate(own, data, protocols, record=record, **options))
    scores, predictions = zip(*((run.scores, run.predictions) for run in runs), strict=True)
    return Evaluation(*(pd.concat(each, ignore_index=True) for each in (scores, predictions)))


def _bandit(predictions: pd.DataFrame, orders: int, seed: int) -> pd.DataFrame:
    """Return the flags that BANP acts on while each fold is tested, in all its orders together."""
    parts, arms = [], predictions[predictions["method"].isin(ARMS)]
    for (dataset, fold), rows in arms.groupby(["dataset", "fold"]):
        votes = rows.pivot(index=["row", "actual"], columns="method", values="predicted")[ARMS]
        tested = votes.index.to_frame(index=False).assign(dataset=dataset, method=BANDIT, fold=fold)
        run = simulate(votes.to_numpy(), tested["actual"], repeats=orders, seed=seed)
        flags = run.flagged.ravel().astype(int)
        parts.append(tested.take(run.module.ravel()).assign(score=flags, predicted=flags))
    return pd.concat(parts)


def _measures(by_fold: pd.DataFrame) -> pd.DataFrame:
    """Average the folds. Where both classes are tested, an undefined F1 or MCC counts as 0."""
    table = by_fold.filter([f"{name}{part}" for part in ("", "_new") for name in MEASURES])
    for column in table:
        name, new, _ = column.partition("_new")
        if name in ("f1", "mcc", "g"):
            table[column] = table[column].fillna(0).where(by_fold[f"binary_auc{new}"].notna())
        elif name not in FLAGS:  # the bandit has flags, and no order
            table[column] = table[column].mask(table.index.isin([BANDIT], level="method"))
    return table.groupby(["dataset", "method"], sort=False).mean()


def release_pairs(corpus: str) -> pd.DataFrame:
    """Return each `project`'s `learn` and `test` releases that have ten modules of each class."""
    sets = _corpus(corpus).dropna(subset="order").sort_values(["project", "order"]).reset_index()
    following = sets.groupby("project")[["name", "usable"]].shift(-1)
    pairs = sets.assign(learn=sets["name"], test=following["name"])
    return pairs.loc[sets["usable"] & following["usable"].eq(True), ["project", "learn", "test"]]


def select(data: Any, setting: str, read: Mapping[str, Any]) -> tuple[list[Any], list[str]]:
    """Return the loaded data sets or pairs, and a sentence on any that a corpus leaves out."""
    if setting not in SETTINGS:
        raise UsageError(f"setting must be one of {', '.join(SETTINGS)}, got {setting!r}.")
    notes = []
    if isinstance(data, str) and not os.path.exists(data) and len(known := _corpus(data)):  # noqa: PTH110
        notes = [
            f"The study uses the {known['usable'].sum()} of {data}'s {len(known)} releases that "
            f"have {FEWEST} defective and {FEWEST} clean modules."
        ]
        pairs = release_pairs(data)[["learn", "test"]].to_numpy().tolist()
        data = pairs if setting == NEXT else list(known.index[known["usable"]])
    data = data.values() if isinstance(data, Mapping) else data
    given = [data] if isinstance(data, str | os.PathLike | pd.DataFrame | Dataset) else list(data)
    if setting == NEXT:
        return pair_up(given, read), notes
    if any(isinstance(each, list | tuple | Pair) for each in given):
        raise UsageError(f"Pairs of releases are for the setting {NEXT}. Give a flat list.")
    sets = load_all(given, **read)
    if setting == FOR_OTHERS:
        widest = max(sets, key=lambda each: each.X.shape[1])
        sets = join_projects([each.matched_to(widest) for each in sets])
        if len(projects := {each.project for each in sets}) < 2:
            raise DataError(
                f"{FOR_OTHERS} needs two projects or more, got {sorted(projects)}. Tables that "
                'share most rows or module names are one. Part a stacked one by split="project".'
            )
    return sets, notes


def _corpus(name: str) -> pd.DataFrame:
    sets = catalogue()
    sets = sets[sets.index.str.startswith(f"{name}/")]
    clean = sets["rows"] - sets["defective"]
    return sets.assign(usable=(sets["defective"] >= FEWEST) & (clean >= FEWEST))
