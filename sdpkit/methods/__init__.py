"""The papers' methods and the usual baselines, each ready to use and known by a name."""

from sdpkit.methods._baselines import (
    CLA,
    ONE,
    DefectiveBefore,
    PercentileLogistic,
    RiskPerLine,
    TunedForest,
)
from sdpkit.methods._named import ARMS, BANDIT, METHODS, describe_methods, method
from sdpkit.methods._steps import AtMost, ShuffleLabels
from sdpkit.methods._transfer import Transfer, camargo_cruz, turhan, watanabe
