"""Classifiers, as scikit-learn estimators."""

from sdpkit.models.binned_forest import BinnedForest
from sdpkit.models.cutoff import TopLeftCutoff
from sdpkit.models.dsf import DSF
from sdpkit.models.elm import WeightedELM
from sdpkit.models.gaussian import LogOddsNB
from sdpkit.models.kstar import KStar
from sdpkit.models.linear_svm import LinearSVM
from sdpkit.models.logistic import Logistic
from sdpkit.models.mlp import MLP
from sdpkit.models.naive_bayes import NaiveBayes
from sdpkit.models.neighbour import NearestNeighbour
from sdpkit.models.one_rule import OneR
from sdpkit.models.random_forest import RandomForest
from sdpkit.models.rbf import RBFNetwork
from sdpkit.models.size import Size
from sdpkit.models.stumps import BoostedStumps
from sdpkit.models.svm import KernelSVM
from sdpkit.models.trees import C45, PART

__all__ = [
    "C45",
    "DSF",
    "MLP",
    "PART",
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
    "RBFNetwork",
    "RandomForest",
    "Size",
    "TopLeftCutoff",
    "WeightedELM",
]
