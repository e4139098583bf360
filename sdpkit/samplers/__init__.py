"""Samplers, for imbalanced-learn's pipelines. They change training rows only."""

from sdpkit.samplers._balance import Resample, Smote, double_minority
