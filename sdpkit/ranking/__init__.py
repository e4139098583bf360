"""Which modules to test first: the kit's own model, and the tool built on it."""

from sdpkit.ranking._tool import rank
from sdpkit.ranking.model import RiskRanker
