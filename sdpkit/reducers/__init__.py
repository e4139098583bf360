"""Feature reducers, as scikit-learn transformers."""

from sdpkit._numerics.mic import mic_matrix
from sdpkit.reducers._autoencoder import Autoencoder
from sdpkit.reducers._genetic import GeneticSelector
from sdpkit.reducers._hfdra import FECAR, HFDRA, KPCA
from sdpkit.reducers._ranked import FCBF, ReliefF, TopIG, TopMIC
from sdpkit.reducers._stepwise import Stepwise
from sdpkit.reducers._subsets import CFS, Consistency, MultiFilter, PearsonCFS
