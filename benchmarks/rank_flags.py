"""How well `RiskRanker` flags at each cut-off, and on BANP's 14 pairs. It needs the public data.

The first table is the setting of Herbold, Trautsch and Grabowski (2018): each of 62 Jureczko sets
is predicted from the sets of all other projects.
"""

import tomllib

import pandas as pd

from sdpkit._files import kit_folder
from sdpkit.data import expand, load, load_pairs
from sdpkit.evaluation import measure
from sdpkit.ranking._releases import fit_releases
from sdpkit.ranking.model import RiskRanker

CUTOFFS = [-0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4]


def show(title: str, scored: list) -> None:
    results = {
        cut: pd.DataFrame(measure(y, score, score > cut) for y, score in scored).fillna(0)
        for cut in CUTOFFS
    }
    means = pd.concat(results).groupby(level=0).mean()[["auc", "binary_auc", "f1", "g", "mcc"]]
    print(f"{title} ({len(scored)}); the kit's cut-off is 0", means.round(3), sep="\n")


def main() -> None:
    model = RiskRanker(history=False, random_state=0)
    sets = [load(name) for name in expand(["jureczko"]) if "prop" not in name]
    sets = [each for each in sets if each.y.sum() >= 5]
    fitted = {
        project: fit_releases(model, [each for each in sets if each.project != project])
        for project in {each.project for each in sets}
    }
    show("Other projects", [(d.y, fitted[d.project].decision_function(d.X)) for d in sets])

    banp = tomllib.loads((kit_folder() / "published/banp.toml").read_text())["datasets"].values()
    model.set_params(history=True)
    scored = [
        (pair.test.y, model.fit(pair.learn.X, pair.learn.y).decision_function(pair.test.X))
        for pair in load_pairs(banp)
    ]
    show("BANP's pairs", scored)


if __name__ == "__main__":
    main()
