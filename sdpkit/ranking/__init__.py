"""Which modules to test first: the kit's own model, and the tool built on it."""

from sdpkit.ranking.model import RiskRanker
from sdpkit.ranking.tool import rank

__all__ = ["RiskRanker", "rank"]
