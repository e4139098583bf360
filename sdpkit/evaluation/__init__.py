"""Experiments: the fold loop and its protocols, simulated testing, measures and statistics."""

from sdpkit.evaluation.bandits import BanditEvaluation, evaluate_bandits
from sdpkit.evaluation.loop import Evaluation, evaluate
from sdpkit.evaluation.measures import at_defect_rate, measure
from sdpkit.evaluation.percentage import PercentageSplit
from sdpkit.evaluation.protocol import Protocol, StratifiedFolds
from sdpkit.evaluation.statistics import compare_with, significant, wilcoxon_p

__all__ = [
    "BanditEvaluation",
    "Evaluation",
    "PercentageSplit",
    "Protocol",
    "StratifiedFolds",
    "at_defect_rate",
    "compare_with",
    "evaluate",
    "evaluate_bandits",
    "measure",
    "significant",
    "wilcoxon_p",
]
