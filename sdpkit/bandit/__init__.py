"""Bandits that choose, during testing, which model's predictions to follow (Tsunoda et al. 2022).

An arm is any column of 0/1 predictions. `simulate` tests a release whose defects are known, many
times over; `Campaign` guides real testing one module at a time. Both follow `rules`.
"""

from sdpkit.bandit._campaign import Advice, Campaign
from sdpkit.bandit._policies import (
    BANP,
    UCB,
    EpsilonGreedy,
    Policy,
    Thompson,
    forced_share,
    forcing_budget,
    positive_ratios,
)
from sdpkit.bandit._simulator import Overlooking, Simulation, simulate
