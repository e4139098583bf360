"""Feature reducers, as scikit-learn transformers."""

from sdpkit.reducers.consistency import Consistency
from sdpkit.reducers.pearson_cfs import PearsonCFS
from sdpkit.reducers.stepwise import Stepwise

__all__ = ["Consistency", "PearsonCFS", "Stepwise"]
