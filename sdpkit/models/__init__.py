"""Classifiers, as scikit-learn estimators."""

from sdpkit.models.cutoff import TopLeftCutoff
from sdpkit.models.logistic import Logistic

__all__ = ["Logistic", "TopLeftCutoff"]
