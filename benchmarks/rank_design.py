"""The comparison on which the recipe of `sdpkit rank` was chosen. It needs the public data.

No test release of BANP's 14 pairs takes part. With --report it scores those pairs instead.
"""

import argparse
import tomllib
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from sdpkit._files import PACKAGE
from sdpkit.data import find_size, load, load_pairs
from sdpkit.evaluation import measure
from sdpkit.evaluation.effort import per_line, recall_within
from sdpkit.ranking._trust import estimate_trust
from sdpkit.ranking.model import CUTOFF, RiskRanker, percentiles

RELEASES = {
    "ant": "1.3 1.4 1.5 1.6",
    "camel": "1.0 1.2 1.4",
    "forrest": "0.6 0.7",
    "ivy": "1.1 1.4",
    "jedit": "3.2 4.0 4.1 4.2",
    "log4j": "1.0 1.1",
    "lucene": "2.0 2.2",
    "poi": "1.5 2.0 2.5",
    "prop": "1 2 3 4 5",
    "synapse": "1.0 1.1",
    "velocity": "1.4 1.5",
    "xalan": "2.4 2.5 2.6",
    "xerces": "init 1.2 1.3",
}
CORPORA = {
    "aeeem": "EQ JDT LC ML PDE",
    "relink": "Apache Safe Zxing",
    "softlab": "ar1 ar3 ar4 ar5 ar6",
    "nasa-clean": "CM1 KC1 KC3 MC1 MC2 MW1 PC1 PC2 PC3 PC4 PC5",
}
BANP = tomllib.loads((PACKAGE / "published" / "banp.toml").read_text())["datasets"].values()
Table = tuple[pd.DataFrame, pd.Series]


def histories() -> Iterator[list[Table]]:
    for project, versions in RELEASES.items():
        names = [f"jureczko/{project}-{version}" for version in versions.split()]
        assert not {test for _, test in BANP} & set(names)
        yield [(data.X, data.y) for data in map(load, names)]


def design_tasks() -> Iterator[tuple[str, Table, Table]]:
    for releases in histories():
        yield from (("next release", *pair) for pair in pairwise(releases))
    for corpus, names in CORPORA.items():
        tables = [(data.X, data.y) for data in (load(f"{corpus}/{n}") for n in names.split())]
        yield from corpus_tasks("", tables)
        if corpus == "aeeem":  # without its code metrics, which include size
            yield from corpus_tasks(
                ", process", [(X.filter(regex="^(?!ck_)"), y) for X, y in tables]
            )


def corpus_tasks(kind: str, tables: list[Table]) -> Iterator[tuple[str, Table, Table]]:
    for i, (X, y) in enumerate(tables):
        for split in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
            yield f"3-fold{kind}", *((X.iloc[rows], y.iloc[rows]) for rows in split)
        for other, labels in (tables * 2)[i + 1 : i + 3]:
            shared = X.columns.intersection(other.columns)
            yield f"other project{kind}", (X[shared], y), (other[shared], labels)


def compare(learn: Table, test: Table) -> dict[tuple[str, str], float]:
    (X, y), (new, actual) = learn, test
    model = RiskRanker(random_state=0).fit(X, y)
    ranks, new_ranks = percentiles(X.to_numpy()), percentiles(new.to_numpy())
    linear = LogisticRegression(C=0.01, class_weight="balanced").fit(ranks, y)
    forest = RandomForestClassifier(random_state=0).fit(X, y)
    ours, unnamed = (model.decision_function(Z) for Z in (new, new.reset_index(drop=True)))
    scores = {
        "default forest": forest.predict_proba(new)[:, 1],
        "logistic on percentiles": linear.decision_function(new_ranks),
        "extra trees on percentiles": model.trees_.predict_proba(new_ranks)[:, 1],
        "sdpkit without names": unnamed,
        "sdpkit": ours,
    }
    orders = {}
    if size := find_size(X):
        parts = [new[size], scores["logistic on percentiles"], scores["default forest"]]
        scores |= {"size": new[size], "rank average of three": sum(map(rankdata, parts))}
        orders = {
            "smallest first": -new[size],
            "risk": ours,
            "risk per line": per_line(model.risk(new), new[size]),
        }
    share = model.predict(X.reset_index(drop=True)).mean()
    flags = {f"log-odds above {cut}": ours + CUTOFF > cut for cut in (0, 0.1, 0.2, 0.3)} | {
        "top 40%": ours > np.quantile(ours, 0.6),
        "share flagged when learning": ours > np.quantile(ours, 1 - share),
        "sdpkit without names": unnamed > 0,
        "sdpkit": ours > 0,
    }
    return (
        {("AUC", k): measure(actual, v, actual)["auc"] for k, v in scores.items()}
        | {("0/1 AUC", k): measure(actual, v, v)["binary_auc"] for k, v in flags.items()}
        | {
            ("recall@20%loc", k): recall_within(actual, v, 0.2, new[size])
            for k, v in orders.items()
        }
    )


def pooling() -> Iterator[dict[str, float]]:
    """Yield the AUC on each third or later release, from the latest before it and from all."""
    for releases in histories():
        for i, (new, actual) in enumerate(releases[2:], 2):
            X, y = (pd.concat(part) for part in zip(*releases[:i], strict=True))
            release = np.repeat(range(i), [len(y) for _, y in releases[:i]])
            fits = {"latest": releases[i - 1], "all": (X, y, release)}
            scores = {k: RiskRanker(random_state=0).fit(*v).risk(new) for k, v in fits.items()}
            yield {k: measure(actual, v, actual)["auc"] for k, v in scores.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", action="store_true")
    if parser.parse_args().report:
        pairs = load_pairs(BANP)
        rows = {p.name: compare((p.learn.X, p.learn.y), (p.test.X, p.test.y)) for p in pairs}
        table = pd.DataFrame(rows)
        table.insert(0, "mean", table.mean(axis=1))
        model = RiskRanker(random_state=0)
        trust = [estimate_trust(model, [pair.learn], None, False, 0.2) for pair in pairs]
        promised = np.mean([each["measures"]["sdpkit"]["auc"] for each in trust])
        print(f"AUC by cross-validation on the learning releases: {promised:.3f}")
    else:
        kinds, rows = zip(*((k, compare(*task)) for k, *task in design_tasks()), strict=True)
        groups = pd.DataFrame(rows, index=kinds).groupby(level=0, sort=False)
        table = groups.mean().T.rename(columns=lambda kind: f"{kind} ({groups.size()[kind]})")
        table.index = pd.MultiIndex.from_tuples(table.index)
        pooled = pd.DataFrame(pooling())
        print(f"AUC on {len(pooled)} releases, learning from:", pooled.mean().round(3).to_dict())
    print(table.to_string(float_format="%.3f", na_rep=""))


if __name__ == "__main__":
    main()
