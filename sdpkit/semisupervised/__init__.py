"""Learners that also use unlabelled rows, which are marked -1, and the means to test them."""

from sdpkit.semisupervised._draws import DropUnlabelled, HideLabels, StratifiedDraws
from sdpkit.semisupervised._em import EMSemi
from sdpkit.semisupervised._graphs import CMN, Spreading
from sdpkit.semisupervised._lds import LDS, GradientTSVM, PathEmbedding
from sdpkit.semisupervised._tsvm import TransductiveSVM
