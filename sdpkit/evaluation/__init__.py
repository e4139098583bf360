"""Experiments: the fold loop and its protocols, simulated testing, measures and statistics."""

from sdpkit.evaluation._bandits import evaluate_bandits
from sdpkit.evaluation._loop import Evaluation, evaluate
from sdpkit.evaluation._measures import (
    Redundancy,
    at_defect_rate,
    defective_before,
    measure,
    pooled,
)
from sdpkit.evaluation._protocol import OtherProjects, Protocol
from sdpkit.evaluation._splits import (
    AccumulatingFolds,
    Bootstrap,
    PercentageSplit,
    SizedFolds,
    StratifiedFolds,
    Together,
    copies_in_training,
    twins,
)
from sdpkit.evaluation._statistics import (
    CLIFF_LEVELS,
    cliffs_delta,
    friedman,
    posterior,
    scott_knott,
    versus,
    wilcoxon_p,
)
