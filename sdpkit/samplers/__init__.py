"""Samplers, for imbalanced-learn's pipelines. They change training rows only."""

from sdpkit.samplers._rows import AtMost, Resample, ShuffleLabels, Smote, double_minority
