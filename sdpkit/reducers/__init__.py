"""Feature reducers, as scikit-learn transformers."""

from sdpkit.numerics.mic import mic_matrix
from sdpkit.reducers.autoencoder import Autoencoder
from sdpkit.reducers.cfs import CFS, MultiFilter
from sdpkit.reducers.consistency import Consistency
from sdpkit.reducers.fcbf import FCBF
from sdpkit.reducers.fecar import FECAR
from sdpkit.reducers.genetic import GeneticSelector
from sdpkit.reducers.hfdra import HFDRA
from sdpkit.reducers.kpca import KPCA
from sdpkit.reducers.pearson_cfs import PearsonCFS
from sdpkit.reducers.ranked import TopIG, TopMIC
from sdpkit.reducers.relieff import ReliefF
from sdpkit.reducers.stepwise import Stepwise

__all__ = [
    "CFS",
    "FCBF",
    "FECAR",
    "HFDRA",
    "KPCA",
    "Autoencoder",
    "Consistency",
    "GeneticSelector",
    "MultiFilter",
    "PearsonCFS",
    "ReliefF",
    "Stepwise",
    "TopIG",
    "TopMIC",
    "mic_matrix",
]
