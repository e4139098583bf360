"""Tables, figures and claims: shown in a notebook, saved beside it, and made into pages."""

from sdpkit.report import diagrams, plots
from sdpkit.report._claims import Check, spread
from sdpkit.report._printed import agreement, mean_over, numbers, over_seeds
from sdpkit.report._report import Report

__all__ = [
    "Check",
    "Report",
    "agreement",
    "diagrams",
    "mean_over",
    "numbers",
    "over_seeds",
    "plots",
    "spread",
]
