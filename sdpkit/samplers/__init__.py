"""Samplers, for imbalanced-learn's pipelines. They change training rows only."""

from sdpkit.samplers._resample import Resample
from sdpkit.samplers._smote import Smote, double_minority

__all__ = ["Resample", "Smote", "double_minority"]
