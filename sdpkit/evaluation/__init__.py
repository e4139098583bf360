"""Experiments: the fold loop and its protocols, simulated testing, measures and statistics."""

from sdpkit.evaluation._bandits import BanditEvaluation, evaluate_bandits
from sdpkit.evaluation._leaderboard import enter_bandit, score_releases
from sdpkit.evaluation._loop import Evaluation, evaluate
from sdpkit.evaluation._measures import at_defect_rate, measure
from sdpkit.evaluation._percentage import PercentageSplit
from sdpkit.evaluation._pooling import pooled
from sdpkit.evaluation._protocol import Protocol, StratifiedFolds
from sdpkit.evaluation._sized_folds import AccumulatingFolds, SizedFolds
from sdpkit.evaluation._statistics import compare_with, friedman, significant, versus, wilcoxon_p

__all__ = [
    "AccumulatingFolds",
    "BanditEvaluation",
    "Evaluation",
    "PercentageSplit",
    "Protocol",
    "SizedFolds",
    "StratifiedFolds",
    "at_defect_rate",
    "compare_with",
    "enter_bandit",
    "evaluate",
    "evaluate_bandits",
    "friedman",
    "measure",
    "pooled",
    "score_releases",
    "significant",
    "versus",
    "wilcoxon_p",
]
