"""The papers' methods and the usual baselines, each ready to use and known by a name."""

from sdpkit.methods._baselines import (
    CLA,
    ONE,
    DefectiveBefore,
    PercentileLogistic,
    RiskPerLine,
    Transfer,
    TunedForest,
    camargo_cruz,
    turhan,
    watanabe,
)
from sdpkit.methods._named import ARMS, BANDIT, METHODS, describe_methods, method
