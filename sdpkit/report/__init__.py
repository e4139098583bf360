"""Tables, figures and claims: shown in a notebook, and saved for the report's pages."""

from sdpkit.report import plots
from sdpkit.report._claims import Check, spread, standing
from sdpkit.report._printed import agreement, mean_over, numbers, over_seeds
from sdpkit.report._report import Report
from sdpkit.report._scores import Scores
