"""Learn the weights in sdpkit/ranking/_weights.py, and score them with each project left out.

python benchmarks/rank_weights.py             from the public tables, which it needs
python benchmarks/rank_weights.py REPO ...    from git repositories
"""

import sys
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from tqdm import tqdm

from sdpkit._files import kit_folder
from sdpkit.data import Dataset, expand, find_size, load, rank_auc
from sdpkit.evaluation import Together
from sdpkit.mining import mine
from sdpkit.ranking import _repository as repository
from sdpkit.ranking._assessment import Assessment
from sdpkit.ranking._releases import fit_releases
from sdpkit.ranking._weights import HISTORY, METRICS, REPOSITORY, UNLABELLED, learn
from sdpkit.ranking.model import RiskRanker, adapted, bulk, percentiles

PAIRS = tomllib.loads((kit_folder() / "published/banp.toml").read_text())["datasets"].values()
BANP = {test for _, test in PAIRS}
# Projects count alike within a corpus. The others have no releases, and so teach no history.
WORTH = {"jureczko": 1, "smartshark": 1, "others": 0.5}
OTHERS = ["aeeem", "relink", "softlab", "nasa-clean"]
PENALTY, PER_PROJECT = 0.0003, 6


@dataclass
class Task:
    corpus: str
    project: str
    setting: str
    test: str
    y: np.ndarray
    terms: pd.DataFrame
    steps: list
    rivals: dict[str, np.ndarray]


def task(corpus: str, setting: str, old: list[Dataset], new: Dataset) -> Task:
    model = fit_releases(RiskRanker(random_state=0), old)
    terms = model.terms(new.X).reindex(columns=[*METRICS, *HISTORY], fill_value=0.0)
    X, y = pd.concat([each.X for each in old]), pd.concat([each.y for each in old])
    ranks, size = percentiles(new.X.to_numpy()), find_size(X)
    linear = LogisticRegression(C=0.01, class_weight="balanced")
    linear.fit(np.vstack([percentiles(each.X.to_numpy()) for each in old]), y)
    unlabelled = ranks @ bulk(ranks, list(X), size)
    terms[[f"unlabelled {name}" for name in unlabelled]] = unlabelled.to_numpy()
    rivals = {
        "forest": RandomForestClassifier(random_state=0).fit(X, y).predict_proba(new.X)[:, 1],
        "logistic on percentiles": linear.decision_function(ranks),
    }
    if size:
        rivals["size"] = new.X[size].to_numpy()
    if corpus != "others":
        rivals["defective before"] = rivals["size"] + 1e9 * (terms["defective before"] > 0)
    project = new.project.removeprefix("ant-")  # SmartSHARK's ant-ivy is Jureczko's ivy
    return Task(corpus, project, setting, new.source, new.y.to_numpy(), terms, model.steps_, rivals)


def tasks() -> Iterator[Task]:
    for corpus, fewest in [("jureczko", 1), ("smartshark", 10)]:
        for project, members in groupby(map(load, expand([corpus])), lambda data: data.project):
            sets = list(members)
            enough = [np.bincount(each.y, minlength=2).min() >= fewest for each in sets]
            tests = [i for i in range(1, len(sets)) if enough[i - 1] and enough[i]]
            if project.startswith("prop") or not tests:  # the prop sets are different programs
                continue
            for place in np.unique(np.linspace(0, len(tests) - 1, PER_PROJECT).astype(int)):
                i = tests[place]
                yield task(corpus, "1 release", sets[i - 1 : i], sets[i])
                yield task(corpus, "up to 4", sets[max(i - 4, 0) : i], sets[i])
    for corpus in OTHERS:
        sets = [load(name) for name in expand([corpus])]
        sets = [each for each in sets if len(each.y) < 5000]
        yield from single_releases("", sets)
        if corpus == "aeeem":  # without its code metrics, which include size
            code = list(sets[0].X.filter(regex="^ck_"))
            yield from single_releases(", process", [load(each.source, drop=code) for each in sets])


def single_releases(kind: str, sets: list[Dataset]) -> Iterator[Task]:
    sets = [replace(each, X=each.X.reset_index(drop=True)) for each in sets]
    folds = Together(StratifiedKFold(3, shuffle=True, random_state=0))
    for data, other in zip(sets, [*sets[1:], sets[0]], strict=True):
        for train, test in folds.split(data.X, data.y):
            yield task("others", f"3-fold{kind}", [data.take(train)], data.take(test))
        shared = data.X.columns.intersection(other.X.columns)
        old, new = (replace(each, X=each.X[shared]) for each in (other, data))
        yield task("others", f"other project{kind}", [old], new)


def learnt(given: list[Task], names: list[str]) -> pd.Series:
    table = pd.DataFrame([(each.corpus, each.project) for each in given], columns=["c", "p"])
    shares = table.groupby(["c", "p"]).transform("size") * table.groupby("c")["p"].transform(
        "nunique"
    )
    worth = list(table["c"].map(WORTH) / shares)
    return learn(dict.fromkeys(names, 0.0), PENALTY, [(t.terms, t.y) for t in given], worth)


def from_tables(every: list[Task]) -> None:
    names, alone = [*METRICS, *HISTORY], [f"unlabelled {name}" for name in UNLABELLED.index]
    print(pd.concat([learnt(every, names), learnt(every, alone)]).round(2).to_string())
    rows = []
    for project in tqdm(dict.fromkeys(each.project for each in every), "Projects left out"):
        others = [each for each in every if each.project != project]
        priors = {"sdpkit, left out": learnt(others, names), "sdpkit, shipped": METRICS | HISTORY}
        bare = learnt(others, alone)
        for each in (each for each in every if each.project == project):
            scores = each.rivals | {"sdpkit, no labels": each.terms[alone] @ bare}
            scores |= {k: each.terms[names] @ adapted(v, each.steps) for k, v in priors.items()}
            subsets = {"all": each.y >= 0}
            if each.corpus != "others":
                subsets["not before"] = each.terms["defective before"].to_numpy() <= 0
            for order, score in scores.items():
                for subset, kept in subsets.items():
                    auc = rank_auc(score[kept & (each.y == 1)], score[kept & (each.y == 0)])
                    rows.append((each.corpus, each.setting, subset, project, order, auc))
                    if each.setting == "1 release" and each.test in BANP:
                        rows.append(("jureczko", "BANP's, less prop", subset, project, order, auc))
    table = pd.DataFrame(rows, columns=["corpus", "setting", "modules", "project", "order", "auc"])
    means = table.groupby(list(table)[:-1], sort=False)["auc"].mean().unstack("order")
    print(means.groupby(level=[0, 1, 2]).mean().to_string(float_format="%.3f", na_rep=""))


def from_repositories(paths: list[str]) -> None:
    mined = {path: mine(path, last=1000, n_jobs=None).tables.values() for path in paths}
    tables = {
        path: [t for t in each if min((t["bugs"] > 0).sum(), (t["bugs"] == 0).sum()) >= 5]
        for path, each in mined.items()
    }

    def weights(given: list[str]) -> pd.Series:
        sets = [(repository.terms(t), t["bugs"]) for p in given for t in tables[p]]
        worth = [1 / len(tables[path]) / len(given) for path in given for _ in tables[path]]
        return learn(dict.fromkeys(REPOSITORY, 0.0), 0.01, sets, worth)

    print(weights(paths).round(2).to_string())
    results = {}
    for path in paths:
        trials = repository.backtest(tables[path], weights([p for p in paths if p != path]))
        measures = Assessment(pd.DataFrame(), [], trials, "").trust(False, 0.2)["measures"]
        results[f"{path} ({len(trials)})"] = pd.DataFrame(measures).stack()
    table = pd.DataFrame(results).T
    table.loc["mean"] = table.mean()
    for name in ("auc", "recall@20%modules"):
        print(name, table[name].to_string(float_format="%.4f"), sep="\n")


if __name__ == "__main__":
    from_repositories(sys.argv[1:]) if sys.argv[1:] else from_tables(list(tasks()))
