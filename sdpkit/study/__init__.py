"""Compare methods of your own with the papers' and the usual baselines, in one call."""

from sdpkit.study._compare import compare, release_pairs
from sdpkit.study._study import MEASURES, Study
