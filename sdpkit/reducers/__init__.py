"""Feature reducers, as scikit-learn transformers."""

from sdpkit.reducers.cfs import CFS, MultiFilter
from sdpkit.reducers.consistency import Consistency
from sdpkit.reducers.pearson_cfs import PearsonCFS
from sdpkit.reducers.stepwise import Stepwise

__all__ = ["CFS", "Consistency", "MultiFilter", "PearsonCFS", "Stepwise"]
