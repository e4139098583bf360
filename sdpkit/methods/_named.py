"""Every method that `compare` knows by name, with what it is and whose settings it has."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier

from sdpkit import models, reducers, semisupervised
from sdpkit.errors import UsageError, did_you_mean
from sdpkit.methods import _baselines as baselines
from sdpkit.methods._baselines import Transfer, camargo_cruz, turhan, watanabe
from sdpkit.models import Size, TopLeftCutoff
from sdpkit.ranking import RiskRanker
from sdpkit.samplers import AtMost, Resample, Smote

PAPERS, GUESSED, OURS, NONE = "the paper's", "our reading of the paper", "the kit's", "none"
BANDIT, ARMS = "BANP bandit", ["BANP C1", "BANP C2", "BANP A1", "BANP A2"]


class Entry(NamedTuple):
    """What a method is, whose settings it has, its steps, and whether it learns from a sample."""

    about: str
    settings: str
    steps: dict[str, Any]
    slow: bool = False


def _arm(about: str, selector: Any) -> Entry:
    steps = {"select": selector, "model": TopLeftCutoff()}
    return Entry(f"Logistic regression on metrics chosen by {about}", GUESSED, steps, slow=True)


def _alone(about: str, settings: str, model: Any, slow: bool = False) -> Entry:
    return Entry(about, settings, {"model": model}, slow)


def _semi(about: str, model: Any) -> Entry:
    return _alone(f"{about}; it also sees the test rows, unlabelled", GUESSED, model, slow=True)


METHODS = {
    "BANP C1": _arm("correlation", reducers.PearsonCFS(signed=True)),
    "BANP C2": _arm("consistency", reducers.Consistency(label_bins=5)),
    "BANP A1": _arm("stepwise AIC", reducers.Stepwise(criterion="aic")),
    "BANP A2": _arm("stepwise BIC", reducers.Stepwise(criterion="bic")),
    BANDIT: Entry("Switches among BANP's four models during simulated testing", GUESSED, {}),
    "HFDRA+SVM": Entry(
        "Kernel components of clusters of metrics, SMOTE and an SVM",
        GUESSED,
        {"reduce": reducers.HFDRA(), "balance": Smote(), "model": models.KernelSVM(scale=None)},
        slow=True,
    ),
    "DSF": _alone("Picks one of three forests for each module", GUESSED, models.DSF(), slow=True),
    "MLP-FS-ROS": Entry(
        "A vote on the metrics, balanced classes and a neural network",
        PAPERS,
        {
            "select": reducers.MultiFilter(random_state=None),
            "balance": Resample(None),
            "model": models.MLP((10, 10), learning_rate=0.1, momentum=0.3, random_state=None),
        },
        slow=True,
    ),
    "LDS": _semi("Low-density separation", semisupervised.LDS(C=1, scale="minmax")),
    "transductive SVM": _semi("A linear SVM", semisupervised.TransductiveSVM(scale="standard")),
    "CMN": _semi("Spreads labels over a graph", semisupervised.CMN(n_neighbors=None, width=0.1)),
    "EM-SEMI": _semi(
        "A Gaussian for each class",
        semisupervised.EMSemi(covariance="full", ridge=1e-6, scale="standard"),
    ),
    "size, largest first": _alone("By lines of code, also called ManualDown", NONE, Size()),
    "size, smallest first": _alone("The reverse, or ManualUp", NONE, Size(largest_first=False)),
    "ONE": _alone("Largest first, but the very largest last", PAPERS, baselines.ONE()),
    "CLA": _alone("By the number of metrics above their median", PAPERS, baselines.CLA()),
    "defective before": _alone(
        "The last release's defective modules first, then by size",
        NONE,
        baselines.DefectiveBefore(),
    ),
    "logistic on percentiles": _alone(
        "Penalised logistic regression on percentiles", OURS, baselines.PercentileLogistic()
    ),
    "naive Bayes": _alone("Gaussian naive Bayes", "Weka's", models.NaiveBayes()),
    "random forest": _alone("100 trees", "scikit-learn's", RandomForestClassifier(), slow=True),
    "tuned forest": _alone(
        "100 trees, tuned on the training rows", OURS, baselines.TunedForest(), slow=True
    ),
    "random order": _alone(
        "Flags by the toss of a coin", NONE, DummyClassifier(strategy="uniform")
    ),
    "CamargoCruz09-NB": _alone("Shifts to the target's medians", PAPERS, Transfer(camargo_cruz)),
    "Turhan09-NB": _alone("Learns from rows near the target's", PAPERS, Transfer(turhan)),
    "Watanabe08-NB": _alone("Scales to the target's means", PAPERS, Transfer(watanabe)),
    "sdpkit": _alone("The model of sdpkit rank", OURS, RiskRanker()),
    "sdpkit without names": _alone("The same, with no history", OURS, RiskRanker(history=False)),
    "sdpkit --lines": _alone("The same risk, per line of code", OURS, baselines.RiskPerLine()),
}


def method(name: str, *, size_metric: str | None = None, most_rows: int = 5000) -> Pipeline:
    """Return a new pipeline of one of `METHODS`. A slow one learns from `most_rows` at most."""
    entry = _entry(name)
    if not entry.steps:
        raise UsageError(f"{name} is no classifier. Name it among the rivals of sdpkit.compare.")
    sample = [("at_most", AtMost(most_rows))] * entry.slow
    pipeline = clone(Pipeline([*sample, *entry.steps.items()]))
    sized = pipeline[-1].get_params().keys() & {"metric", "size_metric"}
    pipeline[-1].set_params(**dict.fromkeys(sized, size_metric))
    return pipeline


def describe_methods(names: Iterable[str] = METHODS) -> pd.DataFrame:
    """Return what each of the named methods is, and whose settings it has."""
    rows = {name: _entry(name)[:2] for name in names}
    return pd.DataFrame(rows, ["what it is", "settings"]).T.rename_axis("method")


def _entry(name: str) -> Entry:
    if name not in METHODS:
        known = f"{did_you_mean(str(name), METHODS)} The kit has: {'; '.join(METHODS)}."
        raise UsageError(f"No method is named {name!r}.{known}")
    return METHODS[name]
