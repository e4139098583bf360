"""Samplers, for imbalanced-learn's pipelines. They change training rows only."""

from sdpkit.samplers.resample import Resample
from sdpkit.samplers.smote import Smote, double_minority

__all__ = ["Resample", "Smote", "double_minority"]
