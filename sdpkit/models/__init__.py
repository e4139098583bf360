"""Classifiers, as scikit-learn estimators."""

from sdpkit.models.cutoff import TopLeftCutoff
from sdpkit.models.kstar import KStar
from sdpkit.models.logistic import Logistic
from sdpkit.models.mlp import MLP
from sdpkit.models.naive_bayes import NaiveBayes
from sdpkit.models.neighbour import NearestNeighbour
from sdpkit.models.one_rule import OneR
from sdpkit.models.rbf import RBFNetwork
from sdpkit.models.trees import C45, PART
from sdpkit.models.wrapped import LinearSVM, RandomForest

__all__ = [
    "C45",
    "MLP",
    "PART",
    "KStar",
    "LinearSVM",
    "Logistic",
    "NaiveBayes",
    "NearestNeighbour",
    "OneR",
    "RBFNetwork",
    "RandomForest",
    "TopLeftCutoff",
]
