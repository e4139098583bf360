"""Classifiers, as scikit-learn estimators."""

from sdpkit.models._binned_forest import BinnedForest
from sdpkit.models._cutoff import TopLeftCutoff
from sdpkit.models._dsf import DSF
from sdpkit.models._dsf_unnested import Annotate, PickAnnotated
from sdpkit.models._elm import WeightedELM
from sdpkit.models._gaussian import LogOddsNB
from sdpkit.models._kstar import KStar
from sdpkit.models._linear_svm import LinearSVM
from sdpkit.models._logistic import Logistic
from sdpkit.models._mlp import MLP
from sdpkit.models._naive_bayes import NaiveBayes
from sdpkit.models._neighbour import NearestNeighbour
from sdpkit.models._one_rule import OneR
from sdpkit.models._rbf import RBFNetwork
from sdpkit.models._size import Size
from sdpkit.models._stumps import BoostedStumps
from sdpkit.models._svm import KernelSVM
from sdpkit.models._trees import C45, PART, RandomForest

__all__ = [
    "C45",
    "DSF",
    "MLP",
    "PART",
    "Annotate",
    "BinnedForest",
    "BoostedStumps",
    "KStar",
    "KernelSVM",
    "LinearSVM",
    "LogOddsNB",
    "Logistic",
    "NaiveBayes",
    "NearestNeighbour",
    "OneR",
    "PickAnnotated",
    "RBFNetwork",
    "RandomForest",
    "Size",
    "TopLeftCutoff",
    "WeightedELM",
]
