"""Classifiers, as scikit-learn estimators."""

from sdpkit.models._binned import BinnedForest, BoostedStumps
from sdpkit.models._dsf import DSF, Annotate, PickAnnotated
from sdpkit.models._instances import KStar, NearestNeighbour
from sdpkit.models._mlp import MLP
from sdpkit.models._one_metric import OneR, Size
from sdpkit.models._shallow import RBFNetwork, WeightedELM
from sdpkit.models._statistical import Logistic, LogOddsNB, NaiveBayes, TopLeftCutoff
from sdpkit.models._svm import KernelSVM, LinearSVM
from sdpkit.models._trees import C45, PART, RandomForest
