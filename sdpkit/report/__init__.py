"""Tables, figures and claims: shown in a notebook, and saved for the report's pages."""

from sdpkit.report import plots
from sdpkit.report._claims import Check, Scores, mean_over, over_seeds, spread, standing
from sdpkit.report._printed import agreement, numbers
from sdpkit.report._report import Report
