"""Learners that also use unlabelled rows, which are marked -1, and the means to test them."""

from sdpkit.semisupervised.cmn import CMN
from sdpkit.semisupervised.draws import DropUnlabelled, HideLabels, StratifiedDraws
from sdpkit.semisupervised.em import EMSemi
from sdpkit.semisupervised.embedding import PathEmbedding
from sdpkit.semisupervised.lds import LDS, GradientTSVM
from sdpkit.semisupervised.spreading import Spreading
from sdpkit.semisupervised.tsvm import TransductiveSVM

__all__ = [
    "CMN",
    "LDS",
    "DropUnlabelled",
    "EMSemi",
    "GradientTSVM",
    "HideLabels",
    "PathEmbedding",
    "Spreading",
    "StratifiedDraws",
    "TransductiveSVM",
]
